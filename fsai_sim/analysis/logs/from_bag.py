"""A log from a bag: the simulator's own, or any with odometry and steering commands."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import attrgetter
from pathlib import Path

import numpy as np

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.clock_repair import recording_times, steady_times
from fsai_sim.analysis.bags.storage import read_streams
from fsai_sim.analysis.fitting.log import INPUTS, Log, Series
from fsai_sim.analysis.logs.channels import fill_log
from fsai_sim.analysis.logs.names import Label
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Indices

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
    times, values = _read_fields(path, labels, notes)
    spans = [times[_topic(labels[channel])] for channel in INPUTS]
    first, last = max(each.min() for each in spans), min(each.max() for each in spans)
    rows = spans[0][(spans[0] >= first) & (spans[0] <= last)]
    if len(rows) < 2:
        raise InputError(f"{labels['vx'].name} and {labels['steer'].name} do not overlap in time")
    origin = float(rows.min())

    def read(channel: str) -> Series:
        name, topic = labels[channel].name, _topic(labels[channel])
        t = times[topic] - origin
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
    path: Path, labels: Mapping[str, Label], notes: list[str]
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Times by topic, and values by channel."""
    fields = defaultdict(list)
    for channel, label in labels.items():
        fields[_topic(label)].append((channel, label.name.partition(":")[2]))
    written_s, stamped = array("d"), array("d")
    numbers = {topic: array("q") for topic in fields}  # among all messages, as written
    values = {channel: array("d") for channel in labels}
    messages = Bag(path, "/").messages([topic[1:] for topic in fields], by_time=False)
    for count, (name, time, message) in enumerate(messages):
        if count >= MAX_MESSAGES:
            raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages on these topics")
        topic, stamp = f"/{name}", getattr(getattr(message, "header", None), "stamp", None)
        numbers[topic].append(count)
        written_s.append(time / 1e9)
        stamped.append(stamp.sec + stamp.nanosec / 1e9 if stamp else 0.0)
        for channel, field in fields[topic]:
            try:
                values[channel].append(attrgetter(field)(message))
            except (AttributeError, TypeError):
                raise InputError(f"{topic} has no number at {field}") from None
    for channel in INPUTS:
        if len(values[channel]) < 3:
            raise InputError(f"fewer than 3 messages on {_topic(labels[channel])}")
    reference, speeds = _topic(labels["vx"]), np.nan_to_num(values["vx"])[:, None]
    heard_s = recording_times(np.array(written_s), np.array(numbers[reference]), speeds)
    topics = {}
    for topic, own in numbers.items():
        table = np.column_stack([values[channel] for channel, _ in fields[topic]])
        topics[topic] = heard_s[own], np.take(stamped, own), np.nan_to_num(table)
    timed = _on_one_clock(topics, reference, notes)
    return {topic: times for topic, (_, times) in timed.items()}, {
        channel: np.take(values[channel], timed[_topic(label)][0])
        for channel, label in labels.items()
    }


def _on_one_clock(
    topics: Mapping[str, tuple[Floats, Floats, Floats]], reference: str, notes: list[str]
) -> dict[str, tuple[Indices, Floats]]:
    """From each topic's times of recording, stamps and values: its rows in order, and their times.

    Only the reference's clock is repaired, so that no repair shifts one topic against another.
    Another topic keeps its stamps if both are sound and agree, or else goes by its recording.
    """
    timed = {}
    for topic in dict.fromkeys([reference, *topics]):
        rows = np.argsort(topics[topic][0], kind="stable")
        heard, stamps, values = (each[rows] for each in topics[topic])
        own = None
        if topic == reference or len(set(stamps)) > 3:
            with prefix_errors(topic):
                own = steady_times(heard, stamps, values, are_places=False)
            notes += [f"{topic}: {note}" for note in own.notes]
        if own and topic == reference:
            clock, known, steady = own, heard[own.rows], own.stamps_s[0] + own.times_s
            timed[topic] = rows[own.rows], steady
            known, by_heard = np.sort(known), np.argsort(known, kind="stable")
            lateness, repair = known - steady[by_heard], (steady - own.stamps_s)[by_heard]
            continue
        times = np.maximum.accumulate(heard - np.interp(heard, known, lateness))
        if own:
            repaired = own.stamps_s + np.interp(heard[own.rows], known, repair)
            if abs(offset := np.median(repaired - times[own.rows])) < _SAME_CLOCK_S:
                is_sound = all(np.ptp(each.stamps_s - each.times_s) < 1e-3 for each in (own, clock))
                rows, times = (rows[own.rows], own.stamps_s) if is_sound else (rows, times + offset)
        timed[topic] = rows, times
    return timed
