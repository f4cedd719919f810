"""Frames of cones or clouds, given out one a step in `base_link`, each on a tick of its own."""

import bisect
import math
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fsai_sim.analysis.drives.cone_messages import SeenCones
from fsai_sim.analysis.drives.motion import Path
from fsai_sim.analysis.drives.transforms import Transform
from fsai_sim.inputs.optional_readings import PointCloud, read_only
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.support.clock import TICKS_PER_SECOND, to_seconds, to_ticks
from fsai_sim.support.geometry import Pose, lengths

_MOST_WAITING, _MOST_DUE = 64, 8
BEFORE_START_S = 0.3  # that the first pose can be carried back


class Frame(NamedTuple):
    time_s: float  # of its stamp
    arrival_s: float
    content: SeenCones | PointCloud
    is_on_path: bool = False  # cones are in the path's frame, and not in `base_link`


def moved(cones: SeenCones, by: Transform | Pose) -> SeenCones:
    if isinstance(by, Pose):
        cos, sin = math.cos(by.yaw), math.sin(by.yaw)
        rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        by = Transform(rotation, np.array([by.x, by.y, 0]))
    turn = by.rotation[:2, :2]
    # The spread in x and y says too little of a frame that is not level, such as an optical one.
    is_level = abs(by.rotation[2, 2]) > 0.8
    covariances = turn @ cones.covariances @ turn.T * is_level
    return cones._replace(points=by.apply(cones.points), covariances=covariances)


class FrameQueue:
    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self._path, self._note = path, note
        self.waiting: list[Frame] = []
        self.cones: DetectedCones | None = None
        self.cloud: PointCloud | None = None

    def add(self, frame: Frame) -> None:
        if frame.time_s > -BEFORE_START_S:
            bisect.insort(self.waiting, frame, key=attrgetter("time_s"))
        if len(self.waiting) > _MOST_WAITING:
            self._note("Left out frames that came while the motion was silent.")
            del self.waiting[0]

    def advance(self, now: int) -> None:
        """Gives out the oldest frame that has arrived."""
        latest_s = to_seconds(now + 0.5)
        due = [i for i, frame in enumerate(self.waiting) if max(frame[:2]) < latest_s]
        if len(due) > _MOST_DUE:
            self._note("Left out frames that came faster than the control rate.")
            del self.waiting[due[0]]
            return self.advance(now)
        if not due:
            return None
        time_s, _, content, is_on_path = self.waiting[due[0]]
        earliest = self.cones.tick + 1 if self.cones else 0
        if isinstance(content, PointCloud):
            end_s = time_s + (float(content.times.max()) if len(content.times) else 0.0)
            if (tick := max(math.ceil(end_s * TICKS_PER_SECOND - 0.05), earliest)) > now:
                return None
            times = np.minimum(content.times + np.float32(time_s - to_seconds(tick)), 0)
            self.cloud = read_only(content._replace(tick=tick, times=times))
            nothing = np.zeros((0, 2)), np.zeros(0, np.uint8), np.zeros((0, 2, 2))
            self.cones = DetectedCones(tick, *nothing)
        else:
            tick = max(to_ticks(time_s), earliest)
            carry = self._path.at(to_seconds(tick)).pose.inverse()
            carry = carry if is_on_path else carry.compose(self._path.at(time_s).pose)
            _, _, points, colours, covariances = moved(content, carry)
            order = np.argsort(lengths(points), kind="stable")
            self.cones = DetectedCones(tick, points[order, :2], colours[order], covariances[order])
        del self.waiting[due[0]]
        return None
