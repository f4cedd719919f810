"""From the optional sensors' messages, rclpy's or a bag's, to their readings."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.inputs.optional_readings import (
    CameraFrame,
    Fix,
    GroundSpeed,
    OptionalReadings,
    PointCloud,
    read_only,
)
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.sim.sensors.arrivals import arrivals_of
from fsai_sim.sim.setup import SimConfig, schedule_of

# The topics that make up one reading, each with its stamp.
SENSOR_TOPICS = {
    "lidar3d": ("lidar/points",),
    "camera": ("camera/image", "camera/depth", "camera/camera_info"),
    "gnss": ("gnss/fix", "gnss/velocity"),
    "ground_speed": ("ground_speed",),
}
# A point of the simulator's own clouds, with the names of Velodyne's driver.
POINT = np.dtype(
    [*((name, "<f4") for name in ("x", "y", "z", "intensity")), ("ring", "<u2"), ("time", "<f4")],
    align=True,
)
_KEPT = 4  # readings, which may arrive before the tick that they are for


def pixels_from(image: Any) -> NDArray[Any]:
    """Of a depth or a colour image, without a copy."""
    if image.encoding == "32FC1":
        return np.frombuffer(image.data, "<f4").reshape(image.height, image.width)
    return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)


def cloud_from(tick: int, cloud: Any) -> PointCloud:
    rows: NDArray[Any] = np.frombuffer(cloud.data, POINT)
    points = np.column_stack([rows["x"], rows["y"], rows["z"]])
    others = (rows[name].copy() for name in ("intensity", "ring", "time"))
    return read_only(PointCloud(tick, points, *others))


def camera_frame_from(tick: int, colour: Any, depth: Any, info: Any) -> CameraFrame:
    # A bag's arrays may lie at any address, and compiled code wants them aligned.
    aligned = np.require(pixels_from(depth), requirements="A")
    intrinsics = np.array(info.k).reshape(3, 3)
    return read_only(CameraFrame(tick, pixels_from(colour), aligned, intrinsics))


def fix_from(tick: int, fix: Any, velocity: Any) -> Fix:
    speed, variance = velocity.twist.twist.linear, float(fix.position_covariance[0])
    return Fix(tick, fix.latitude, fix.longitude, fix.altitude, speed.x, speed.y, variance)


def ground_speed_from(tick: int, twist: Any) -> GroundSpeed:
    return GroundSpeed(tick, twist.twist.twist.linear.x, twist.twist.twist.linear.y)


_DECODERS: dict[str, Any] = {
    "lidar3d": cloud_from,
    "camera": camera_frame_from,
    "gnss": fix_from,
    "ground_speed": ground_speed_from,
}


class SensorInbox:
    """Puts one sensor's readings together from their messages, which arrive in any order."""

    def __init__(self, name: str, config: SimConfig, timeline: Timeline = NO_EVENTS) -> None:
        self.name, self.topics = name, SENSOR_TOPICS[name]
        self._captures = schedule_of(config, name)
        self.follow(timeline)
        self._parts: dict[int, dict[str, Any]] = {}  # by stamp
        self._whole: deque[tuple[int, dict[str, Any]]] = deque(maxlen=_KEPT)
        self._newest_stamp = self._given_stamp = 0
        self._given: Any = None

    def follow(self, timeline: Timeline) -> None:
        self.schedule = arrivals_of(self._captures, timeline, self.name)

    def add(self, topic: str, message: Any) -> None:
        if (stamp := time_of(message)) <= self._newest_stamp:
            return  # sent again
        self._parts.setdefault(stamp, {})[topic] = message
        if len(self._parts[stamp]) == len(self.topics):
            self._newest_stamp = stamp
            self._whole.append((stamp, self._parts[stamp]))
        waiting = sorted(each for each in self._parts if each > self._newest_stamp)
        self._parts = {each: self._parts[each] for each in waiting[-_KEPT:]}

    def is_behind(self, origin: int, tick: int) -> bool:
        """Whether the newest reading that is due by `tick` has yet to come."""
        due: int = self.schedule.newest_delivered(tick)
        return due >= 0 and self._newest_stamp < origin + due

    def reading(self, origin: int, tick: int) -> Any:
        """The newest that is due and has come: the same object until a newer one does."""
        due, taken = origin + self.schedule.newest_delivered(tick), None
        while self._whole and self._whole[0][0] <= due:
            taken = self._whole.popleft()
        if taken:
            self._given_stamp, parts = taken
            self._given = _DECODERS[self.name](taken[0] - origin, *map(parts.get, self.topics))
        return self._given if self._given_stamp >= origin else None


def readings_from(inboxes: Iterable[SensorInbox], origin: int, tick: int) -> OptionalReadings:
    newest = {inbox.name: inbox.reading(origin, tick) for inbox in inboxes}
    return OptionalReadings._make(map(newest.get, OPTIONAL_SENSORS))
