"""The car's motion and commands, in messages of any team's or simulator's."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.analysis.drives.fields import innermost, values_at
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Pose

Vector = tuple[float, float, float]
_FSDS_LOCK = math.radians(-25)  # its steering is a share of this, and positive to the right
_PACSIM_GEAR_RATIO, _PACSIM_STEERING_RATIO = 12.23, 0.23  # of its own car
_WHEELS = "fl", "fr", "rl", "rr"
_SIDES = {"front": "f", "rear": "r", "back": "r", "left": "l", "right": "r"}


class Twist(NamedTuple):
    linear: Vector
    angular: Vector


class WheelReading(NamedTuple):
    rpm: tuple[float, ...]  # front left, front right, rear left, rear right
    steering_angle: float | None = None


def pose_in(message: Any, field: str = "") -> Any:
    """The geometry_msgs/Pose."""
    pose = innermost(_one(message, field), "pose")
    if not (hasattr(pose, "position") and hasattr(pose, "orientation")):
        raise InputError("it holds no pose with a position and an orientation")
    return pose


def from_above(pose: Any) -> Pose:
    q = pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return Pose(pose.position.x, pose.position.y, yaw)


def twist_beside_pose(message: Any, field: str = "") -> Twist:
    """Zero where there is none."""
    holder = _one(message, field)
    return twist_in(holder) if hasattr(holder, "twist") else Twist((0, 0, 0), (0, 0, 0))


def twist_in(message: Any, field: str = "") -> Twist:
    """A plain number is a speed in m/s."""
    twist = innermost(_one(message, field), "twist", "vector")
    if hasattr(twist, "linear"):
        return Twist(_vector(twist.linear), _vector(twist.angular))
    return Twist(_vector(twist) if hasattr(twist, "z") else (_number(twist), 0, 0), (0, 0, 0))


def imu_in(message: Any, field: str = "") -> tuple[Vector | None, Vector]:
    """Its acceleration, if it has one, and its angular velocity. A plain number is a yaw rate."""
    imu = _one(message, field)
    if not hasattr(imu, "angular_velocity"):
        return None, (0, 0, _number(imu))
    acceleration = _vector(imu.linear_acceleration)
    return acceleration if any(acceleration) else None, _vector(imu.angular_velocity)


def wheels_in(message: Any, field: str = "") -> WheelReading | None:
    """None for joints that are not wheels. Fields give one, two (left, right) or four rpm."""
    if field:
        found = [each for path in field.split(",") for each in values_at(message, path.strip())]
        rpm = [_number(each) for value in found for each in np.ravel(value)]
        if len(rpm) not in (1, 2, 4):
            raise InputError(f"{field} has {len(rpm)} numbers, and not one, two or four")
        return WheelReading(tuple(rpm * (4 // len(rpm))))
    if hasattr(message, "rpm"):
        return WheelReading(tuple(map(float, message.rpm)), message.steering_angle)
    if hasattr(own := innermost(message, "speeds"), "lf_speed"):
        return WheelReading((own.lf_speed, own.rf_speed, own.lb_speed, own.rb_speed), own.steering)
    if hasattr(message, "fl_rpm"):
        steering = -(message.fl_steering_angle + message.fr_steering_angle) / 2
        return WheelReading(tuple(getattr(message, f"{w}_rpm") for w in _WHEELS), steering)
    if hasattr(message, "fl"):
        return WheelReading(tuple(getattr(message, w) / _PACSIM_GEAR_RATIO for w in _WHEELS))
    if hasattr(message, "effort"):
        return _joints(message)
    raise InputError("name the fields that hold its wheels' rpm, as in TOPIC:fl,fr,rl,rr")


def steering_in(message: Any, field: str = "") -> float:
    """Of the road wheels, in radians to the left."""
    if not field and type(message).__name__.endswith("StampedScalar"):
        return float(message.value * _PACSIM_STEERING_RATIO)
    return _number(innermost(_one(message, field), "drive", "steering_angle"))


def command_in(message: Any, field: str = "") -> dict[str, float]:
    """By the names of telemetry's columns. A plain number is a steering angle."""
    command = innermost(_one(message, field), "drive")
    is_fsds = hasattr(command, "steering") and hasattr(command, "throttle")
    steering = _FSDS_LOCK * command.steering if is_fsds else steering_in(command)
    names = {"throttle": "throttle", "brake": "brake", "vx_cmd": "speed", "ax_cmd": "acceleration"}
    others = {key: getattr(command, name) for key, name in names.items() if hasattr(command, name)}
    return {"steer_cmd": steering, **others}


def _joints(joints: Any) -> WheelReading | None:
    rpm, angles = {}, []
    for index, name in enumerate(joints.name):
        if "steer" in name.lower():
            angles += list(joints.position[index : index + 1])
        elif (wheel := _wheel_named(name)) and index < len(joints.velocity):
            rpm[wheel] = float(joints.velocity[index]) * 60 / math.tau
    if not (axle := next((end for end in "rf" if {f"{end}l", f"{end}r"} <= rpm.keys()), None)):
        return None
    speeds = tuple(rpm.get(wheel, rpm[axle + wheel[1]]) for wheel in _WHEELS)
    return WheelReading(speeds, float(np.mean(angles)) if angles else None)


def _wheel_named(joint: str) -> str | None:
    """Such as `left_rear_wheel_joint` or `wheel_RL`."""
    words = re.findall("front|rear|back|left|right", joint.lower())
    ends = [_SIDES[word] for word in words if word not in ("left", "right")] or ["r"]
    if sides := [_SIDES[word] for word in words if word in ("left", "right")]:
        return ends[0] + sides[0]
    short = {"lf": "fl", "rf": "fr", "lr": "rl", "lb": "rl", "rb": "rr"}
    words = [short.get(word, word) for word in re.findall("[a-z]+", joint.lower())]
    return next((word for word in words if word in _WHEELS), None)


def _one(message: Any, field: str) -> Any:
    if len(values := values_at(message, field)) != 1:
        raise InputError(f"{field} must name one value, and not a list")
    return values[0]


def _vector(vector: Any) -> Vector:
    return vector.x, vector.y, vector.z


def _number(value: Any) -> float:
    number = value if isinstance(value, np.number) else innermost(value, "data", "value")
    if not isinstance(number, int | float | np.number):
        raise InputError("name the field that holds its number, as in TOPIC:FIELD")
    return float(number)
