"""A bag's topics, as the choice between them needs them."""

from typing import Any

from fsai_sim.analysis.bags.bag import Bag


def first_message(bag: Bag, topic: str) -> Any:
    """`topic` is named in full. None if it has none that can be read."""
    name = topic.removeprefix(bag.namespace)
    return next((message for _, _, message in bag.messages([name], by_time=False)), None)


def full_types(bag: Bag) -> dict[str, str]:
    return {bag.namespace + name: kind for name, kind in bag.types().items()}
