"""Which topic and field of a bag holds each channel of a log."""

from collections.abc import Collection, Mapping

from fsai_sim.analysis.drives.candidates import Candidates, TopicChoice, full_name
from fsai_sim.analysis.logs.names import Label
from fsai_sim.support.errors import InputError

_TWIST = {"vx": "linear.x", "vy": "linear.y", "yaw_rate": "angular.z"}
_PEDALS = {"throttle": "throttle", "brake": "brake"}
_IMU = "sensor_msgs/msg/Imu"
# Where each type has each channel, in order of preference.
_FIELDS = {
    "fsai_sim/msg/VehicleState": {name: name for name in (*_TWIST, "ax", "ay", *_PEDALS)}
    | {"steer": "steer_cmd"},
    _IMU: {
        "yaw_rate": "angular_velocity.z",
        "ax": "linear_acceleration.x",
        "ay": "linear_acceleration.y",
    },
    "nav_msgs/msg/Odometry": {name: f"twist.twist.{path}" for name, path in _TWIST.items()},
    "geometry_msgs/msg/TwistWithCovarianceStamped": {
        name: f"twist.twist.{path}" for name, path in _TWIST.items()
    },
    "geometry_msgs/msg/TwistStamped": {name: f"twist.{path}" for name, path in _TWIST.items()},
    "eufs_msgs/msg/CarState": {name: f"twist.twist.{path}" for name, path in _TWIST.items()},
    "fsai_sim/msg/DriveCommand": {"steer": "steering_angle", **_PEDALS},
    "ackermann_msgs/msg/AckermannDriveStamped": {"steer": "drive.steering_angle"},
    "ackermann_msgs/msg/AckermannDrive": {"steer": "steering_angle"},
    "fsai_sim/msg/WheelSpeeds": {"steer": "steering_angle"},
    "eufs_msgs/msg/WheelSpeedsStamped": {"steer": "speeds.steering"},
}
# The roles that may give each channel, and the channel that a role's plain number is.
_ROLES = {
    **dict.fromkeys(("vx", "vy"), ("twist", "odom")),
    "yaw_rate": ("imu", "twist", "odom"),
    **dict.fromkeys(("ax", "ay"), ("imu",)),
    "steer": ("command", "steering", "wheels"),
    **dict.fromkeys(_PEDALS, ("command",)),
}
_NUMBERS = {"twist": "vx", "imu": "yaw_rate", "steering": "steer", "command": "steer"}


def choose_labels(
    found: Candidates,
    choices: Mapping[str, Label],
    roles: Mapping[str, TopicChoice],
    wanted: Collection[str],
    needed: Collection[str],
) -> tuple[dict[str, Label], list[str]]:
    """With a note for each channel that is left out."""
    for role, choice in roles.items():
        if not any(role in each for each in _ROLES.values()):
            raise InputError(f"--topic {role}=: a fit reads no {role}")
        found.checked(role, choice)
    labels: dict[str, Label] = {}
    notes = []
    for channel in wanted:
        try:
            labels[channel] = (
                _locate(channel, choices[channel], found)
                if channel in choices
                else _choose(channel, roles, found)
            )
        except InputError as error:
            if channel in needed:
                raise
            if any(channel in _FIELDS.get(kind, ()) for kind in found.types.values()):
                notes.append(f"{channel} is left out: {error}")
    return labels, notes


def _locate(channel: str, choice: Label, found: Candidates) -> Label:
    """A label whose name is TOPIC:FIELD."""
    topic, _, field = choice.name.partition(":")
    if (kind := found.types.get(topic := full_name(topic))) is None:
        raise InputError(f"no topic {topic} for {channel}; it has {', '.join(found.types)}")
    field = field or _FIELDS.get(kind, {}).get(channel, "data" * kind.startswith("std_msgs/"))
    if not field:
        raise InputError(f"name the field of {kind}: --column {channel}={topic}:FIELD")
    return choice._replace(name=f"{topic}:{field}")


def _by_role(channel: str, roles: Mapping[str, TopicChoice], found: Candidates) -> Label | None:
    for role in (role for role in _ROLES[channel] if roles.get(role, ("",))[0]):
        topic, field = roles[role]
        has_channel = not field and channel in _FIELDS.get(found.types[topic], ())
        is_number = field or found.types[topic] not in _FIELDS
        if has_channel or (is_number and channel == _NUMBERS.get(role)):
            return _locate(channel, Label(str(roles[role])), found)
    return None


def _choose(channel: str, roles: Mapping[str, TopicChoice], found: Candidates) -> Label:
    """A topic that was given a role comes first, except that a gyro still gives the yaw rate."""
    named = _by_role(channel, roles, found)
    refused = [topic for role in roles if not roles[role].topic for topic in found.fitting(role)]
    for kind, fields in _FIELDS.items():
        if channel not in fields or (named and (kind != _IMU or "imu" in roles)):
            continue
        topics = [t for t in found.types if found.types[t] == kind and t not in refused]
        if len(topics := found.likeliest("odom", topics)) > 1:
            if named:
                break
            raise InputError(f"choose with --column {channel}=TOPIC, of {', '.join(topics)}")
        if topics:
            return Label(f"{topics[0]}:{fields[channel]}")
    if named:
        return named
    raise InputError(f"no topic for {channel}; name one with --column {channel}=TOPIC:FIELD")
