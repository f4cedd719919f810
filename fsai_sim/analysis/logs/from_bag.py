"""A log from a bag: the simulator's own, or any with odometry and steering commands."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import attrgetter
from pathlib import Path

import numpy as np

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.storage import read_streams
from fsai_sim.analysis.fitting.log import INPUTS, Log, Series
from fsai_sim.analysis.logs.channels import fill_log
from fsai_sim.analysis.logs.names import Label
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats

MAX_MESSAGES = 2_000_000
_TWIST = {"vx": "linear.x", "vy": "linear.y", "yaw_rate": "angular.z"}
_PEDALS = {"throttle": "throttle", "brake": "brake"}
# Where each type has each channel, in order of preference.
_FIELDS = {
    "fsai_sim/msg/VehicleState": {name: name for name in (*_TWIST, "ax", "ay", *_PEDALS)}
    | {"steer": "steer_cmd"},
    "sensor_msgs/msg/Imu": {
        "yaw_rate": "angular_velocity.z",
        "ax": "linear_acceleration.x",
        "ay": "linear_acceleration.y",
    },
    "nav_msgs/msg/Odometry": {name: f"twist.twist.{path}" for name, path in _TWIST.items()},
    "geometry_msgs/msg/TwistWithCovarianceStamped": {
        name: f"twist.twist.{path}" for name, path in _TWIST.items()
    },
    "geometry_msgs/msg/TwistStamped": {name: f"twist.{path}" for name, path in _TWIST.items()},
    "fsai_sim/msg/DriveCommand": {"steer": "steering_angle", **_PEDALS},
    "ackermann_msgs/msg/AckermannDriveStamped": {"steer": "drive.steering_angle"},
    "ackermann_msgs/msg/AckermannDrive": {"steer": "steering_angle"},
    "fsai_sim/msg/WheelSpeeds": {"steer": "steering_angle"},
}
_COMMANDS = "DriveCommand", "AckermannDriveStamped", "AckermannDrive"
_SAME_CLOCK_S = 5.0


def read_bag(
    path: Path, choices: Mapping[str, Label], wanted: Collection[str], needed: Collection[str]
) -> Log:
    if "t" in choices:
        raise InputError("a bag's time is that of its messages; --column t is for CSV files")
    types = _topic_types(path)
    labels: dict[str, Label] = {}
    notes = []
    for channel in wanted:
        try:
            labels[channel] = _locate(channel, choices.get(channel), types)
        except InputError as error:
            if channel in needed:
                raise
            if any(channel in _FIELDS.get(kind, ()) for kind in types.values()):
                notes.append(f"{channel} is left out: {error}")
    times, values = _read_fields(path, labels)
    for channel in INPUTS:
        if not len(values[channel]):
            raise InputError(f"no message on {_topic(labels[channel])}")
    spans = [times[_topic(labels[channel])] for channel in INPUTS]
    first, last = max(each.min() for each in spans), min(each.max() for each in spans)
    rows = spans[0][(spans[0] >= first) & (spans[0] <= last)]
    if len(rows) < 2:
        raise InputError(f"{labels['vx'].name} and {labels['steer'].name} do not overlap in time")
    origin = float(rows.min())

    def read(channel: str) -> Series:
        name, topic = labels[channel].name, _topic(labels[channel])
        t = times[topic] - origin
        for index in np.flatnonzero(np.diff(t) < 0)[:1]:
            raise InputError(f"time goes back on {topic}, {t[index]:.2f} s into the log")
        for index in np.flatnonzero(~np.isfinite(values[channel]))[:1]:
            raise InputError(f"{name} is NaN or infinite, {t[index]:.2f} s into the log")
        return Series(t, values[channel], name, types[topic].endswith(_COMMANDS))

    return fill_log(Log(rows - origin, origin, {}, notes), labels, needed, read)


def _topic(label: Label) -> str:
    return label.name.partition(":")[0]


def _topic_types(path: Path) -> dict[str, str]:
    streams = read_streams(path, lambda warning: None)  # the second reading gives the warnings
    return {"/" + stream.topic.lstrip("/"): stream.type for stream in sorted(streams)}


def _locate(channel: str, choice: Label | None, types: Mapping[str, str]) -> Label:
    """A label whose name is TOPIC:FIELD."""
    if choice:
        topic, _, field = choice.name.partition(":")
        topic = "/" + topic.strip("/")
        if topic not in types:
            raise InputError(f"no topic {topic} for {channel}; it has {', '.join(sorted(types))}")
        is_bare = types[topic].startswith("std_msgs/")
        field = field or _FIELDS.get(types[topic], {}).get(channel, "data" * is_bare)
        if not field:
            raise InputError(f"name the field of {types[topic]}: --column {channel}={topic}:FIELD")
        return choice._replace(name=f"{topic}:{field}")
    for kind, fields in _FIELDS.items():
        topics = sorted(topic for topic in types if types[topic] == kind and channel in fields)
        topics = [topic for topic in topics if topic == "/odom"] or topics
        if len(topics) > 1:
            raise InputError(f"choose with --column {channel}=TOPIC, of {', '.join(topics)}")
        if topics:
            return Label(f"{topics[0]}:{fields[channel]}")
    raise InputError(f"no topic for {channel}; name one with --column {channel}=TOPIC:FIELD")


def _read_fields(
    path: Path, labels: Mapping[str, Label]
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Times by topic, and values by channel."""
    fields = defaultdict(list)
    for channel, label in labels.items():
        fields[_topic(label)].append((channel, label.name.partition(":")[2]))
    recorded, stamped = ({topic: array("d") for topic in fields} for _ in range(2))
    values = {channel: array("d") for channel in labels}
    messages = Bag(path, "/").messages([topic[1:] for topic in fields])
    for count, (name, time, message) in enumerate(messages):
        if count >= MAX_MESSAGES:
            raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages on these topics")
        topic, stamp = f"/{name}", getattr(getattr(message, "header", None), "stamp", None)
        recorded[topic].append(time / 1e9)
        stamped[topic].append(stamp.sec + stamp.nanosec / 1e9 if stamp else 0.0)
        for channel, field in fields[topic]:
            try:
                values[channel].append(attrgetter(field)(message))
            except (AttributeError, TypeError):
                raise InputError(f"{topic} has no number at {field}") from None
    times = {
        topic: _on_one_clock(topic, _topic(labels["vx"]), recorded, stamped) for topic in fields
    }
    return times, {channel: np.array(each) for channel, each in values.items()}


def _on_one_clock(
    topic: str,
    reference: str,
    recorded: Mapping[str, "array[float]"],
    stamped: Mapping[str, "array[float]"],
) -> Floats:
    """Its stamps, if they are by the reference's clock; otherwise when it was recorded."""
    arrivals, stamps = np.array(recorded[topic]), np.array(stamped[topic])
    if not len(stamps) or len(set(stamped[reference])) < 2:
        return arrivals
    known, lateness = recorded[reference], np.subtract(recorded[reference], stamped[reference])
    by_arrival = arrivals - np.interp(arrivals, known, lateness)
    is_stamped = np.ptp(stamps) and abs(np.median(stamps - by_arrival)) < _SAME_CLOCK_S
    return stamps if is_stamped else np.maximum.accumulate(by_arrival)
