"""The PointCloud2 messages of a bag."""

from collections.abc import Iterator
from pathlib import Path

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.drives.bag_topics import candidates_in
from fsai_sim.analysis.drives.candidates import full_name
from fsai_sim.analysis.drives.cloud_messages import points_of
from fsai_sim.analysis.drives.fields import stamp_of
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats


def read_clouds(
    path: Path, topic: str | None = None, extras: tuple[str, ...] = ()
) -> Iterator[tuple[float, Floats]]:
    """Each cloud's stamp in seconds, and its finite points. Errors name the bag."""
    bag, has_points = Bag(path, namespace="/"), False
    name = _choose_topic(bag, topic)[1:]
    for number, (_, _, message) in enumerate(bag.messages([name]), 1):
        with prefix_errors(f"{path}: cloud {number} of /{name}"):
            points = points_of(message, extras)
        has_points |= len(points) > 0
        yield stamp_of(message), points
    if not has_points:
        raise InputError(f"{path}: /{name} has no cloud with any points")


def _choose_topic(bag: Bag, asked: str | None) -> str:
    found = candidates_in(bag, "--topic")
    topics = found.of_type("PointCloud2")
    with prefix_errors(bag.path):
        if not topics:
            raise InputError(
                bag.warnings[0] if bag.warnings else "the bag has no PointCloud2 topic"
            )
        if asked is None:
            return str(found.only("cloud", found.fitting("cloud") or topics))
        if (topic := full_name(asked.removeprefix("cloud="))) not in topics:
            raise InputError(f"no clouds on {asked}; choose --topic from {', '.join(topics)}")
    return topic
