"""From messages, rclpy's or a bag's, to the core's values. Every number crosses unchanged.

`now` is a stamp in ticks. `origin` is the stamp of the run's tick 0, which a reset moves on, so
that ROS time never runs backwards.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.inputs.briefing import Observation, observation_of
from fsai_sim.inputs.optional_readings import NO_READINGS, OptionalReadings
from fsai_sim.inputs.readings import (
    DetectedCones,
    Imu,
    MotionReadings,
    Odometry,
    Rays,
    Readings,
    Wheels,
)
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.inputs.topic_names import CONES, RAYS, SIMULATED_CONES, TRUTH
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.stack.protocols import Trajectory
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats, Pose, round_yaw
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.lane import Lane
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Fault, State

FIRST_ORIGIN = TICKS_PER_SECOND  # to ROS, time zero means "not set"
NANOSECONDS_PER_TICK = 10**9 // TICKS_PER_SECOND
_UNKNOWN = np.uint8(Colour.UNKNOWN)


class DriverInputs(NamedTuple):
    """All that a driver is given at one tick."""

    origin: int
    status: RaceStatus
    readings: Readings
    truth: Odometry | None
    optional: OptionalReadings = NO_READINGS

    @property
    def observation(self) -> Observation | None:
        flag = self.status.phase >= Phase.STOPPING
        return observation_of(*self.readings, flag, self.truth, self.optional)


def time_of(message: Any) -> int:
    time = message.header.stamp
    return int(time.sec * TICKS_PER_SECOND + round(time.nanosec / NANOSECONDS_PER_TICK))


def origin_of(message: Any) -> int:
    """For the messages that carry their tick."""
    return time_of(message) - int(message.tick)


def cones_from(message: Any) -> Cones:
    """Without colours, all are unknown."""
    positions, colours = np.column_stack([message.x, message.y]), np.array(message.colour, np.uint8)
    if len(colours) not in (0, len(positions)):
        raise ValueError(f"{len(positions)} cones have {len(colours)} colours")
    return Cones(positions, colours if len(colours) else np.full(len(positions), _UNKNOWN))


def track_from(message: Any) -> Track:
    left, right = (np.array(side).reshape(-1, 2) for side in (message.left, message.right))
    return Track(
        message.name,
        message.event,
        cones_from(message.cones),
        Lane(left, right, message.closed),
        np.array(message.edges).reshape(-1, 4),
        Pose(message.start_x, message.start_y, message.start_yaw),
        message.start_station,
        tuple(message.timing_stations.tolist()),
    )


def state_from(message: Any) -> CarState:
    *numbers, state, fault = (getattr(message, field) for field in CarState._fields[:-1])
    return CarState._make((*numbers, State(state), Fault(fault), ()))


def race_status_from(message: Any) -> RaceStatus:
    status = RaceStatus._make(getattr(message, field) for field in RaceStatus._fields)
    return status._replace(
        phase=Phase(status.phase),
        lap_times_s=tuple(message.lap_times_s.tolist()),
        hit_cones=tuple(message.hit_cones.tolist()),
    )


def odometry_from(message: Any) -> Odometry:
    pose, twist = message.pose.pose, message.twist.twist
    yaw = round_yaw(2 * math.atan2(pose.orientation.z, pose.orientation.w))
    return Odometry(
        Pose(pose.position.x, pose.position.y, yaw), twist.linear.x, twist.linear.y, twist.angular.z
    )


def imu_from(message: Any) -> Imu:
    return Imu(
        message.linear_acceleration.x, message.linear_acceleration.y, message.angular_velocity.z
    )


def wheels_from(message: Any) -> Wheels:
    return Wheels(
        tuple(message.rpm.tolist()), tuple(message.pulse_counts.tolist()), message.steering_angle
    )


def detections_from(
    message: Any, origin: int, sensors: SensorSettings | None = None
) -> DetectedCones:
    """With `sensors`, a team's detections may also be in a lidar's or the camera's frame."""
    cones = cones_from(message)
    given = np.array(message.covariance) if len(message.covariance) else np.zeros(3 * len(cones))
    covariances = given.reshape(-1, 3)[:, [0, 1, 1, 2]].reshape(-1, 2, 2)
    if sensors and (mount := _mount_of(message.header.frame_id, sensors)):
        cos, sin = math.cos(mount.yaw), math.sin(mount.yaw)
        turn = np.array([[cos, -sin], [sin, cos]])
        with np.errstate(invalid="ignore"):  # the stack names a NaN
            cones.positions[:] = mount.to_parent(cones.positions)
            covariances = turn @ covariances @ turn.T
    return DetectedCones(time_of(message) - origin, cones.positions, cones.colours, covariances)


def _mount_of(frame: str, sensors: SensorSettings) -> Pose | None:
    """As seen from above."""
    if frame == "lidar_link":
        return Pose(sensors.lidar.mount_x_m, 0.0, 0.0)
    mount = {"lidar3d_link": sensors.lidar3d.mount, "camera_link": sensors.camera.mount}.get(frame)
    return Pose(mount.x_m, mount.y_m, math.radians(mount.yaw_deg)) if mount else None


def rays_from(message: Any, origin: int) -> Rays:
    return Rays(time_of(message) - origin, np.array(message.angles), np.array(message.ranges))


def command_from(message: Any) -> Command:
    """A `DriveCommand` or a `WheelCommand`."""
    if hasattr(message, "wheel_torques_nm"):
        return Command(message.steering_angle, 0.0, message.brake, message.wheel_torques_nm)
    return Command(message.steering_angle, message.throttle, message.brake)


def path_from(message: Any) -> Floats:
    points = [(each.pose.position.x, each.pose.position.y) for each in message.poses]
    return np.array(points).reshape(-1, 2)


def trajectory_from(message: Any) -> Trajectory:
    """From a Trajectory, or a nav_msgs/Path."""
    if hasattr(message, "poses"):
        return Trajectory(path_from(message))
    left, right = (np.array(row).reshape(-1, 2) for row in (message.left, message.right))
    return Trajectory(
        np.column_stack([message.x, message.y]),
        np.array(message.speed) if len(message.speed) else None,
        message.closed,
        (left, right) if len(left) or len(right) else None,
    )


def inputs_from(newest: Mapping[str, Any], origin: int) -> DriverInputs:
    """From the newest message on each topic."""
    status = race_status_from(newest["race/status"])
    motion = MotionReadings(
        status.tick,
        odometry_from(newest["odom"]),
        imu_from(newest["imu"]),
        wheels_from(newest["wheel_speeds"]),
    )
    rays, truth = map(newest.get, (RAYS, TRUTH))
    cones = newest.get(SIMULATED_CONES) or newest.get(CONES)
    readings = Readings(
        motion,
        detections_from(cones, origin) if cones else None,
        rays_from(rays, origin) if rays else None,
    )
    return DriverInputs(origin, status, readings, odometry_from(truth) if truth else None)
