"""The core's values as ROS messages. `fsai_sim.analysis.bags.decoding` is the way back."""

import json
import math
from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, TransformStamped
from geometry_msgs.msg import Pose as PoseMessage
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header, String

from fsai_sim import msg
from fsai_sim.analysis.bags.decoding import FIRST_ORIGIN, NANOSECONDS_PER_TICK
from fsai_sim.controllers.protocol import Explanation
from fsai_sim.inputs.sensor_settings import LidarSettings
from fsai_sim.race.config import RunConfig
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.settings import to_stored
from fsai_sim.track.model import Track

MAP, ODOM, BASE_LINK = "map", "odom", "base_link"
START = "start"
IMU_LINK, LIDAR_LINK, RAYS_LINK = "imu_link", "lidar_link", "rays_link"
LEAST_VARIANCE = 1e-9  # so that a filter can invert the matrix


def stamp(now: int) -> Time:
    seconds, ticks = divmod(now, TICKS_PER_SECOND)
    return Time(sec=seconds, nanosec=ticks * NANOSECONDS_PER_TICK)


def header(now: int, frame: str) -> Header:
    return Header(stamp=stamp(now), frame_id=frame)


def _doubles(values: Any) -> "array[float]":
    return array("d", np.asarray(values, float).tobytes())


def set_yaw(quaternion: Any, yaw: float) -> None:
    quaternion.z, quaternion.w = math.sin(yaw / 2), math.cos(yaw / 2)


def pose_message(x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> PoseMessage:
    message = PoseMessage(position=Point(x=float(x), y=float(y), z=float(z)))
    set_yaw(message.orientation, yaw)
    return message


def config_message(config: RunConfig) -> String:
    return String(data=json.dumps(to_stored(config)))


def track_message(track: Track) -> Any:
    head, (x, y) = header(FIRST_ORIGIN, MAP), map(_doubles, track.cones.positions.T)
    return msg.Track(
        header=head,
        name=track.name,
        event=track.event,
        cones=msg.ConeArray(
            header=head, x=x, y=y, colour=array("B", track.cones.colours.tobytes())
        ),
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
    return placed(message, pose, z)


def placed(message: Any, pose: Pose, z: float = 0.0) -> Any:
    """Fills in a transform."""
    shift = message.transform.translation
    shift.x, shift.y, shift.z = pose.x, pose.y, z
    set_yaw(message.transform.rotation, pose.yaw)
    return message


def explanation_message(explanation: Explanation, now: int) -> Any:
    return msg.Explanation(
        header=header(now, BASE_LINK),
        text=explanation.text,
        names=list(explanation.values),
        values=_doubles(list(explanation.values.values())),
    )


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


def cars_message(poses: Floats, counts: dict[str, int], now: int) -> Any:
    x, y, yaw, speed = map(_doubles, poses)
    return msg.CityCars(header=header(now, MAP), x=x, y=y, yaw=yaw, speed=speed, **counts)


def grid_message(bearings: Floats, ranges: Floats, mount_x: float, now: int) -> Any:
    car, waypoint, kerb = map(_doubles, ranges)
    channels = {"car": car, "waypoint": waypoint, "kerb": kerb}
    return msg.BearingGrid(
        header=header(now, BASE_LINK), mount_x=mount_x, bearings=_doubles(bearings), **channels
    )
