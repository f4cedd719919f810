"""What must be known of a bag before it is read through."""

import itertools
from typing import Any

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.drives.candidates import FLAG, Candidates, full_name
from fsai_sim.analysis.drives.topics import TF_TOPICS
from fsai_sim.analysis.drives.transforms import Frames

_FIRST_TRANSFORMS = 200


def candidates_in(bag: Bag, flag: str = FLAG, within: str | None = None) -> Candidates:
    """A namespace to look `within` leaves out the other topics, but for TF's."""

    def first_message(topic: str) -> Any:
        messages = bag.messages([topic.removeprefix(bag.namespace)], by_time=False)
        return next((message for _, _, message in messages), None)

    prefix = full_name(within or "").rstrip("/") + "/"
    types = {bag.namespace + name: kind for name, kind in bag.types().items()}
    types = {name: types[name] for name in types if name.startswith(prefix) or name in TF_TOPICS}
    return Candidates(types, first_message, flag, is_recorded=True)


def first_transforms(bag: Bag, found: Candidates) -> Frames:
    """A recorder may hear of the mounts after the first frames."""
    frames, topics = Frames(), found.of_type("TFMessage tfMessage")
    for ending, most in zip(TF_TOPICS, (_FIRST_TRANSFORMS, None), strict=True):
        names = [topic.removeprefix(bag.namespace) for topic in topics if topic.endswith(ending)]
        first = list(itertools.islice(bag.messages(names, by_time=False), most))
        for _, _, message in first[::-1] if most else first:  # of what moves, the earliest stays
            frames.add(message)
    return frames


def is_set_back(bag: Bag, topic: str) -> bool:
    """Whether the recorder's clock was, so that its times do not give the messages' order."""
    times = (time for _, (_, time, _) in bag.records([topic.lstrip("/")], by_time=False))
    return any(after < before - 5e8 for before, after in itertools.pairwise(times))
