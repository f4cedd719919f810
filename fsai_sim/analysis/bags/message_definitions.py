"""Definitions of messages, also for bags that carry none: those of Humble and before."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from fsai_sim.support.resources import SHARE

_IDL_HEADING = re.compile(r"^=+\s*\nIDL: .*$", re.MULTILINE)  # before each file of a definition
_IDL_INCLUDE = re.compile(r"^\s*#.*$", re.MULTILINE)  # rosbags reads no preprocessor lines
_HEADER = "std_msgs/Header header"
_CONE_LISTS = "blue", "yellow", "orange", "big_orange", "unknown_color"
# What a report reads of other simulators and of real cars, as fields between semicolons.
_WELL_KNOWN = {
    "ackermann_msgs/msg/AckermannDrive": ";".join(
        f"float32 {name}"
        for name in ("steering_angle", "steering_angle_velocity", "speed", "acceleration", "jerk")
    ),
    "ackermann_msgs/msg/AckermannDriveStamped": f"{_HEADER};AckermannDrive drive",
    "eufs_msgs/msg/ConeWithCovariance": "geometry_msgs/Point point;float64[4] covariance",
    "eufs_msgs/msg/ConeArrayWithCovariance": ";".join(
        [_HEADER, *(f"ConeWithCovariance[] {name}_cones" for name in _CONE_LISTS)]
    ),
    "eufs_msgs/msg/ConeArray": ";".join(
        [_HEADER, *(f"geometry_msgs/Point[] {name}_cones" for name in _CONE_LISTS)]
    ),
    "eufs_msgs/msg/CarState": f"{_HEADER};string child_frame_id;"
    "geometry_msgs/PoseWithCovariance pose;geometry_msgs/TwistWithCovariance twist;"
    "geometry_msgs/Vector3 linear_acceleration;float64[9] linear_acceleration_covariance;"
    "float64 slip_angle;float64 state_of_charge",
    "fs_msgs/msg/Cone": "geometry_msgs/Point location;uint8 color",
    "fs_msgs/msg/Track": "Cone[] track",
    "fs_msgs/msg/ControlCommand": f"{_HEADER};float64 throttle;float64 steering;float64 brake",
}
# Parsing is slow, and topics share their definitions.
_parse_idl, _parse_msg = cache(get_types_from_idl), cache(get_types_from_msg)


def learn_type(types: Typestore, kind: str, definition: str = "", encoding: str = "") -> None:
    """Adds it and those within it, or raises KeyError."""
    if definition and encoding == "ros2idl":
        files = filter(str.strip, _IDL_HEADING.split(_IDL_INCLUDE.sub("", definition)))
        found = {name: each for text in files for name, each in _parse_idl(text).items()}
    elif definition and encoding in ("ros2msg", "ros1msg"):
        found = _parse_msg(definition, kind)
    elif kind not in _standard():
        found = get_types_from_msg(_text_of(kind), kind)
    else:
        found = {kind: _standard()[kind]}
    for _, field in (field for _, fields in found.values() for field in fields):
        inner: Any = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
        if inner[0] == Nodetype.NAME and not (inner[1] in found or inner[1] in types.fielddefs):
            learn_type(types, inner[1])
    types.register({n: each for n, each in found.items() if types.fielddefs.get(n) != each})


@cache
def _standard() -> Any:
    return get_typestore(Stores.ROS2_JAZZY).fielddefs


def _text_of(kind: str) -> str:
    """A team's own fork of a package comes first."""
    for file in _installed(kind):
        if file.is_file():
            return file.read_text("utf-8", errors="replace")
    return _WELL_KNOWN[kind].replace(";", "\n")


def _installed(kind: str) -> Iterator[Path]:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", f"{kind}.msg")
    if kind.startswith("fsai_sim/"):
        yield SHARE / f"{kind.partition('/')[2]}.msg"
