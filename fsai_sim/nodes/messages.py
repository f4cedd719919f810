"""The core's values as ROS messages. `fsai_sim.race.decoding` is the way back."""

import json
import math
from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseArray, PoseStamped, Quaternion, TransformStamped
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import Odometry as OdometryMessage
from nav_msgs.msg import Path
from sensor_msgs.msg import Imu as ImuMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, String

from fsai_sim import msg
from fsai_sim.controllers.protocol import Explanation
from fsai_sim.race.config import RunConfig
from fsai_sim.race.decoding import FIRST_ORIGIN, NANOSECONDS_PER_TICK
from fsai_sim.race.status import RaceStatus
from fsai_sim.sensors.readings import DetectedCones, Imu, Odometry, Rays, Wheels
from fsai_sim.sensors.settings import LidarSettings, MotionSettings
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.settings import FORMAT, to_tree
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.parameters import GRAVITY
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu import Vcu

MAP, ODOM, BASE_LINK = "map", "odom", "base_link"
START = "start"
IMU_LINK, LIDAR_LINK, RAYS_LINK = "imu_link", "lidar_link", "rays_link"
_PLANAR = np.arange(36).reshape(6, 6)[np.ix_([0, 1, 5], [0, 1, 5])].ravel()  # x, y and yaw
LEAST_VARIANCE = 1e-9  # so that a filter can invert the matrix


def stamp(now: int) -> Time:
    seconds, ticks = divmod(now, TICKS_PER_SECOND)
    return Time(sec=seconds, nanosec=ticks * NANOSECONDS_PER_TICK)


def header(now: int, frame: str) -> Header:
    return Header(stamp=stamp(now), frame_id=frame)


def _doubles(values: Any) -> "array[float]":
    return array("d", np.asarray(values, float).tobytes())


def _turn(quaternion: Quaternion, yaw: float) -> None:
    quaternion.z, quaternion.w = math.sin(yaw / 2), math.cos(yaw / 2)


def pose_message(x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> PoseMessage:
    message = PoseMessage(position=Point(x=float(x), y=float(y), z=float(z)))
    _turn(message.orientation, yaw)
    return message


def config_message(config: RunConfig) -> String:
    return String(data=json.dumps({"format": FORMAT, **to_tree(config)}))


def _cone_array(head: Header, positions: Floats, colours: Any) -> Any:
    x, y = positions.T
    return msg.ConeArray(
        header=head, x=_doubles(x), y=_doubles(y), colour=array("B", colours.tobytes())
    )


def track_message(track: Track) -> Any:
    head = header(FIRST_ORIGIN, MAP)
    return msg.Track(
        header=head,
        name=track.name,
        event=track.event,
        cones=_cone_array(head, track.cones.positions, track.cones.colours),
        closed=track.lane.closed,
        left=_doubles(track.lane.left),
        right=_doubles(track.lane.right),
        edges=_doubles(track.edges),
        start_x=float(track.start.x),
        start_y=float(track.start.y),
        start_yaw=float(track.start.yaw),
        start_station=float(track.start_station),
        timing_stations=_doubles(track.timing_stations),
    )


def state_message(car: CarState, now: int, command_source: str) -> Any:
    fields = car._asdict() | {"vcu_state": int(car.vcu_state), "fault": int(car.fault)}
    del fields["extra"]
    return msg.VehicleState(header=header(now, MAP), command_source=command_source, **fields)


def vehicle_status_message(
    vcu: Vcu, brake: float, now: int, active: str, senders: list[str]
) -> Any:
    return msg.VehicleStatus(
        header=header(now, BASE_LINK),
        state=int(vcu.state),
        mission=int(vcu.mission),
        mission_status=int(vcu.mission_status),
        fault=int(vcu.fault),
        brake_percent=100 * brake,
        command_source=active,
        command_sources=senders,
    )


def race_status_message(status: RaceStatus, now: int) -> Any:
    return msg.RaceStatus(
        header=header(now, MAP), **status._asdict() | {"phase": int(status.phase)}
    )


def odometry_message(odometry: Odometry, now: int, frame: str) -> OdometryMessage:
    message = OdometryMessage(header=header(now, frame), child_frame_id=BASE_LINK)
    pose, twist = message.pose.pose, message.twist.twist
    pose.position.x, pose.position.y, yaw = odometry.pose
    _turn(pose.orientation, yaw)
    twist.linear.x, twist.linear.y, twist.angular.z = odometry[1:]
    return message


def noisy_odometry_message(
    odometry: Odometry, now: int, noise: MotionSettings, drift: Floats
) -> OdometryMessage:
    """`drift` is the covariance of x, y and yaw."""
    message = odometry_message(odometry, now, ODOM)
    pose, twist = message.pose.covariance, message.twist.covariance
    pose[_PLANAR] = drift.ravel()
    twist[0] = noise.wheel_noise_mps**2 / 2 + (noise.wheel_scale_error * odometry.vx) ** 2
    twist[7] = noise.wheel_noise_mps**2 + (noise.wheel_scale_error * odometry.vy) ** 2
    twist[35] = noise.gyro_noise_rad_per_s**2 + noise.gyro_bias_rad_per_s**2
    pose[::7] += LEAST_VARIANCE
    twist[::7] += LEAST_VARIANCE
    return message


def imu_message(imu: Imu, now: int, noise: MotionSettings) -> ImuMessage:
    message = ImuMessage(header=header(now, IMU_LINK))
    felt = message.linear_acceleration
    felt.x, felt.y, felt.z = imu.ax, imu.ay, GRAVITY
    message.angular_velocity.z = imu.yaw_rate
    message.orientation_covariance[0] = -1.0  # by convention: there is no orientation
    message.angular_velocity_covariance[::4] = noise.gyro_noise_rad_per_s**2
    message.linear_acceleration_covariance[::4] = noise.accelerometer_noise_mps2**2
    return message


def wheels_message(wheels: Wheels, now: int) -> Any:
    message = msg.WheelSpeeds(header=header(now, BASE_LINK), steering_angle=wheels.steering_angle)
    message.rpm[:], message.pulse_counts[:] = wheels.rpm, wheels.pulse_counts
    return message


def detections_message(cones: DetectedCones, origin: int) -> Any:
    message = _cone_array(header(origin + cones.tick, BASE_LINK), cones.positions, cones.colours)
    message.covariance = _doubles(cones.covariances.reshape(-1, 4)[:, [0, 1, 3]])
    return message


def rays_message(rays: Rays, origin: int) -> Any:
    head = header(origin + rays.tick, RAYS_LINK)
    return msg.Rays(header=head, angles=_doubles(rays.angles), ranges=_doubles(rays.ranges))


def scan_message(angles: Floats, ranges: Floats, now: int, lidar: LidarSettings) -> LaserScan:
    return LaserScan(
        header=header(now, LIDAR_LINK),
        angle_min=float(angles[0]),
        angle_max=float(angles[-1]),
        angle_increment=float(angles[1] - angles[0]),
        scan_time=1 / lidar.rate_hz,
        range_max=lidar.range_m,
        ranges=array("f", ranges.astype(np.float32).tobytes()),
    )


def transform_message(
    parent: str, child: str, pose: Pose, now: int, z: float = 0.0
) -> TransformStamped:
    message = TransformStamped(header=header(now, parent), child_frame_id=child)
    shift = message.transform.translation
    shift.x, shift.y, shift.z = pose.x, pose.y, z
    _turn(message.transform.rotation, pose.yaw)
    return message


def command_message(command: Command, now: int, sender: str) -> Any:
    return msg.DriveCommand(header=header(now, sender), **command._asdict())


def request_message(request: MissionRequest, now: int, sender: str) -> Any:
    return msg.MissionRequest(header=header(now, sender), **request._asdict())


def explanation_message(explanation: Explanation, now: int) -> Any:
    return msg.Explanation(
        header=header(now, BASE_LINK),
        text=explanation.text,
        names=list(explanation.values),
        values=_doubles(list(explanation.values.values())),
    )


def path_message(points: Floats, now: int, frame: str = BASE_LINK) -> Path:
    head = header(now, frame)
    return Path(
        header=head, poses=[PoseStamped(header=head, pose=pose_message(x, y)) for x, y in points]
    )


def trajectory_message(
    points: Floats, speeds: Floats, rows: list[Floats], now: int, frame: str
) -> Any:
    (x, y), (left, right) = map(_doubles, points.T), map(_doubles, rows or ((), ()))
    head = header(now, frame)
    return msg.Trajectory(header=head, x=x, y=y, speed=_doubles(speeds), left=left, right=right)


def stack_status_message(
    waiting: bool, failure: StageError | None, step_ms: dict[str, float], now: int, sender: str
) -> Any:
    return msg.StackStatus(
        header=header(now, sender),
        waiting=waiting,
        failed_stage=failure.kind if failure else "",
        error=str(failure or ""),
        stages=list(step_ms),
        step_ms=_doubles(list(step_ms.values())),
    )


def targets_message(points: Floats, now: int) -> PoseArray:
    return PoseArray(header=header(now, BASE_LINK), poses=[pose_message(x, y) for x, y in points])


def mapped_message(cones: Cones, now: int) -> Any:
    return _cone_array(header(now, MAP), cones.positions, cones.colours)


def cars_message(poses: Floats, counts: dict[str, int], now: int) -> Any:
    x, y, yaw, speed = map(_doubles, poses)
    return msg.CityCars(header=header(now, MAP), x=x, y=y, yaw=yaw, speed=speed, **counts)


def grid_message(bearings: Floats, ranges: Floats, mount_x: float, now: int) -> Any:
    car, waypoint, kerb = map(_doubles, ranges)
    channels = {"car": car, "waypoint": waypoint, "kerb": kerb}
    return msg.BearingGrid(
        header=header(now, BASE_LINK), mount_x=mount_x, bearings=_doubles(bearings), **channels
    )
