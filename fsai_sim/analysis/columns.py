"""A bag's topics as columns of arrays."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.support.errors import InputError

Columns = dict[str, NDArray[Any]]
_PLAIN = float, int, str, np.ndarray


def load_bag(
    path: str | Path, topics: Collection[str] | None = None, namespace: str | None = None
) -> dict[str, Columns]:
    """For each topic, an array for each field, such as `pose.pose.position.x`, and `time_s`.

    A field that is itself an array gives a row a message; where their lengths differ, an array of
    arrays. By default, every topic but RViz's markers, clouds and images.
    """
    bag, tables = Bag(path, namespace), dict[str, dict[str, list[Any]]]()
    for topic, time, message in bag.messages(topics):
        if topic not in tables:
            tables[topic] = {column: [] for column in ("time_s", *bag.columns_of(topic))}
        row = {"time_s": time / 1e9, **fields_of(message)}
        for column, values in tables[topic].items():
            values.append(row.get(column, ()))
    require_topics(bag, topics, tables)
    return {
        topic: {column: _stacked(values) for column, values in table.items()}
        for topic, table in tables.items()
    }


def require_topics(bag: Bag, topics: Collection[str] | None, found: Collection[str]) -> None:
    cause = "".join(f"; {warning}" for warning in bag.warnings[-1:])
    if missing := [topic for topic in topics or () if topic not in found]:
        raise InputError(f"the bag has no message on {', '.join(missing)}{cause}")
    if not found:
        raise InputError(f"the bag holds no messages{cause}")


def fields_of(message: Any, prefix: str = "") -> dict[str, Any]:
    """By dotted name, but for those within an empty array."""
    flat: dict[str, Any] = {}
    for name, value in vars(message).items():
        if isinstance(value, _PLAIN):
            if name != "__msgtype__":
                flat[prefix + name] = value
        elif not isinstance(value, list):
            flat |= fields_of(value, f"{prefix}{name}.")
        elif value and not isinstance(value[0], _PLAIN):
            items = [fields_of(item, f"{prefix}{name}.") for item in value]
            flat |= {key: [item.get(key, []) for item in items] for key in set().union(*items)}
        else:
            flat[prefix + name] = value
    return flat


def _stacked(values: list[Any]) -> NDArray[Any]:
    try:
        return np.array(values)
    except ValueError:
        ragged = np.empty(len(values), object)
        for index, value in enumerate(values):
            ragged[index] = _stacked(list(value))
        return ragged
