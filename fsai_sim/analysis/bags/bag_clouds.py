"""The PointCloud2 messages of a bag."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats
from fsai_sim.support.pcd import check_layout, finite_points

_CLOUD = "sensor_msgs/msg/PointCloud2"
_NUMBER_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))  # PointField's


def read_clouds(path: Path, topic: str | None = None) -> Iterator[tuple[float, Floats]]:
    """Each cloud's stamp in seconds, and its finite points. Errors name the bag."""
    bag, has_points = Bag(path, namespace="/"), False
    types = bag.types()
    with prefix_errors(path):
        name = _choose_topic(types, topic, bag.warnings)
    for number, (_, _, message) in enumerate(bag.messages([name]), 1):
        with prefix_errors(f"{path}: cloud {number} of /{name}"):
            points = points_of(message)
        has_points |= len(points) > 0
        yield message.header.stamp.sec + message.header.stamp.nanosec / 1e9, points
    if not has_points:
        raise InputError(f"{path}: /{name} has no cloud with any points")


def _choose_topic(types: dict[str, str], asked: str | None, damage: list[str]) -> str:
    found = {name for name, kind in types.items() if kind == _CLOUD}
    if not found:
        raise InputError(damage[0] if damage else "the bag has no PointCloud2 topic")
    choices = ", ".join(f"/{name}" for name in sorted(found))
    if asked is None:
        if len(found) > 1:
            raise InputError(f"several topics have clouds; choose with --topic from {choices}")
        return found.pop()
    if asked.strip("/") not in found:
        raise InputError(f"no clouds on {asked}; choose with --topic from {choices}")
    return asked.strip("/")


def points_of(cloud: Any) -> Floats:
    return finite_points(table_of(cloud))


def table_of(cloud: Any, extras: tuple[str, ...] = ()) -> NDArray[Any]:
    """A record for each point: x, y, z, and those of the `extras` that it has."""
    if not cloud.height * cloud.width:
        return np.zeros(0, [(axis, "f4") for axis in "xyz"])
    fields = {field.name: field for field in cloud.fields}
    check_layout(list(fields), cloud.height * cloud.width)
    row_bytes = cloud.width * cloud.point_step
    row_step = max(cloud.row_step, row_bytes)  # some drivers leave it at zero
    if len(cloud.data) < (needed := (cloud.height - 1) * row_step + row_bytes):
        raise InputError(f"cut short: it has {len(cloud.data):,} of its points' {needed:,} bytes")
    order = ">" if cloud.is_bigendian else "<"
    names = [*"xyz", *(name for name in extras if name in fields)]
    try:
        layout = np.dtype(
            {
                "names": names,
                "formats": [order + _NUMBER_TYPES[fields[name].datatype] for name in names],
                "offsets": [fields[name].offset for name in names],
                "itemsize": cloud.point_step,
            }
        )
    except (KeyError, ValueError):
        raise InputError("the types and offsets of its fields do not fit its point_step") from None
    shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
    return np.ndarray(shape, layout, cloud.data, strides=strides)
