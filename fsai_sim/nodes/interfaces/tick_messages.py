"""The messages that are sent many times a second, as light ones."""

from functools import lru_cache
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseArray, PoseStamped, TransformStamped
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import Odometry as OdometryMessage
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu as ImuMessage
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from fsai_sim import msg
from fsai_sim.analysis.bags.decoding import NANOSECONDS_PER_TICK
from fsai_sim.inputs.readings import DetectedCones, Imu, Odometry, Rays, Wheels
from fsai_sim.inputs.sensor_settings import MotionSettings
from fsai_sim.nodes.interfaces import messages
from fsai_sim.nodes.interfaces.light_messages import Light, light, serialise
from fsai_sim.nodes.interfaces.messages import BASE_LINK, IMU_LINK, MAP, ODOM, RAYS_LINK
from fsai_sim.sim.car.vcu import Vcu
from fsai_sim.sim.referee.status import RaceStatus
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.parameters import GRAVITY
from fsai_sim.vehicle.state import CarState

_PLANAR = np.arange(36).reshape(6, 6)[np.ix_([0, 1, 5], [0, 1, 5])].ravel()  # x, y and yaw
_NO_DRIFT = np.zeros((3, 3))
_Point, _Pose = light(Point), light(PoseMessage)
_POSE_BYTES = 7 * 8


@lru_cache(16)
def _header(now: int, frame: str) -> Any:
    seconds, ticks = divmod(now, TICKS_PER_SECOND)
    return light(Header)(light(Time)(seconds, ticks * NANOSECONDS_PER_TICK), frame)


def _doubles(values: Any) -> Floats:
    return np.array(values, float).ravel()


def _cone_array(head: Any, positions: Floats, colours: Any) -> Any:
    x, y = map(_doubles, positions.T)
    return light(msg.ConeArray)(header=head, x=x, y=y, colour=np.array(colours, np.uint8))


def to_rclpy(message: Any) -> Any:
    """No part of a light message can go into one of rclpy's. Those pass unchanged."""
    if isinstance(message, Light):
        return deserialize_message(serialise(message), message.rclpy_class)
    return message


def clock_message(now: int) -> Any:
    return light(Clock)(_header(now, MAP).stamp)


def state_message(car: CarState, now: int, command_source: str) -> Any:
    fields = car._asdict() | {"vcu_state": int(car.vcu_state), "fault": int(car.fault)}
    del fields["extra"]
    return light(msg.VehicleState)(
        header=_header(now, MAP), command_source=command_source, **fields
    )


def model_state_message(state: Any, extra: tuple[float, ...]) -> Any:
    return light(msg.ModelState)(state.header, state, _doubles(extra))


def vehicle_status_message(
    vcu: Vcu, brake: float, now: int, active: str, senders: list[str]
) -> Any:
    return light(msg.VehicleStatus)(
        header=_header(now, BASE_LINK),
        state=int(vcu.state),
        mission=int(vcu.mission),
        mission_status=int(vcu.mission_status),
        fault=int(vcu.fault),
        brake_percent=100 * brake,
        command_source=active,
        command_sources=senders,
    )


def race_status_message(status: RaceStatus, now: int) -> Any:
    message = light(msg.RaceStatus)(_header(now, MAP), **status._asdict())
    message.phase = int(status.phase)
    message.lap_times_s = _doubles(status.lap_times_s)
    message.hit_cones = np.array(status.hit_cones, np.uint32)
    return message


def odometry_message(odometry: Odometry, now: int, frame: str) -> Any:
    message = light(OdometryMessage)(header=_header(now, frame), child_frame_id=BASE_LINK)
    pose, twist = message.pose.pose, message.twist.twist
    pose.position.x, pose.position.y, yaw = odometry.pose
    messages.set_yaw(pose.orientation, yaw)
    twist.linear.x, twist.linear.y, twist.angular.z = odometry[1:]
    return message


def noisy_odometry_message(
    odometry: Odometry, now: int, noise: MotionSettings, drift: Floats = _NO_DRIFT
) -> Any:
    """`drift` is the covariance of x, y and yaw."""
    message = odometry_message(odometry, now, ODOM)
    pose, twist = message.pose.covariance, message.twist.covariance
    pose[_PLANAR] = drift.ravel()
    twist[0] = noise.wheel_noise_mps**2 / 2 + (noise.wheel_scale_error * odometry.vx) ** 2
    twist[7] = noise.wheel_noise_mps**2 + (noise.wheel_scale_error * odometry.vy) ** 2
    twist[35] = noise.gyro_noise_rad_per_s**2 + noise.gyro_bias_rad_per_s**2
    pose[::7] += messages.LEAST_VARIANCE
    twist[::7] += messages.LEAST_VARIANCE
    return message


def imu_message(imu: Imu, now: int, noise: MotionSettings) -> Any:
    message = light(ImuMessage)(header=_header(now, IMU_LINK))
    felt = message.linear_acceleration
    felt.x, felt.y, felt.z = imu.ax, imu.ay, GRAVITY
    message.angular_velocity.z = imu.yaw_rate
    message.orientation_covariance[0] = -1.0  # by convention: there is no orientation
    message.angular_velocity_covariance[::4] = noise.gyro_noise_rad_per_s**2
    message.linear_acceleration_covariance[::4] = noise.accelerometer_noise_mps2**2
    return message


def set_heading(imu: Any, yaw: float, variance: float) -> Any:
    messages.set_yaw(imu.orientation, yaw)
    least = messages.LEAST_VARIANCE
    imu.orientation_covariance[::4] = least, least, variance + least
    return imu


def wheels_message(wheels: Wheels, now: int) -> Any:
    message = light(msg.WheelSpeeds)(
        header=_header(now, BASE_LINK), steering_angle=wheels.steering_angle
    )
    message.rpm[:], message.pulse_counts[:] = wheels.rpm, wheels.pulse_counts
    return message


def detections_message(cones: DetectedCones, origin: int) -> Any:
    head = _header(origin + cones.tick, BASE_LINK)
    message = _cone_array(head, cones.positions, cones.colours)
    message.covariance = _doubles(cones.covariances.reshape(-1, 4)[:, [0, 1, 3]])
    return message


def rays_message(rays: Rays, origin: int) -> Any:
    head = _header(origin + rays.tick, RAYS_LINK)
    return light(msg.Rays)(header=head, angles=_doubles(rays.angles), ranges=_doubles(rays.ranges))


def command_message(command: Command, now: int, sender: str) -> Any:
    return light(msg.DriveCommand)(header=_header(now, sender), **command._asdict())


def wheel_command_message(command: Command, now: int, sender: str) -> Any:
    return light(msg.WheelCommand)(
        header=_header(now, sender),
        steering_angle=command.steering_angle,
        wheel_torques_nm=np.array(command.wheel_torques_nm),
        brake=command.brake,
    )


def request_message(request: MissionRequest, now: int, sender: str) -> Any:
    return light(msg.MissionRequest)(header=_header(now, sender), **request._asdict())


def trajectory_message(
    points: Floats, speeds: Floats, rows: list[Floats], now: int, frame: str
) -> Any:
    (x, y), (left, right) = map(_doubles, points.T), map(_doubles, rows or ((), ()))
    head = _header(now, frame)
    return light(msg.Trajectory)(
        header=head, x=x, y=y, speed=_doubles(speeds), left=left, right=right
    )


def targets_message(points: Floats, now: int) -> Any:
    return light(PoseArray)(
        header=_header(now, BASE_LINK), poses=[_Pose(_Point(x, y)) for x, y in points.tolist()]
    )


def mapped_message(cones: Cones, now: int) -> Any:
    return _cone_array(_header(now, MAP), cones.positions, cones.colours)


def tf_message(now: int, *links: tuple[str, str, Pose]) -> Any:
    """Each link is a parent, a child and its pose."""
    transform = light(TransformStamped)
    placed = [messages.placed(transform(_header(now, a), b), pose) for a, b, pose in links]
    return light(TFMessage)(placed)


def path_message(points: Floats, now: int, frame: str = BASE_LINK) -> bytes:
    """Serialised. Each pose after the first has the same bytes, but for its x and y."""
    head = _header(now, frame)
    poses = [light(PoseStamped)(head, _Pose(_Point(x, y))) for x, y in points[:2].tolist()]
    none, one, two = (serialise(light(Path)(head, poses[:count])) for count in range(3))
    if len(points) <= 2:
        return two
    rows = np.tile(np.frombuffer(two[len(one) :], np.uint8), (len(points) - 1, 1))
    rows[:, -_POSE_BYTES : 16 - _POSE_BYTES] = np.array(points[1:], "<f8", order="C").view(np.uint8)
    return none[:-4] + len(points).to_bytes(4, "little") + one[len(none) :] + rows.tobytes()
