"""The path of the first lap, and the moment at which the car comes round to it again."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.scoring.drive.matching import count_on, located, snapped
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths

_MOST_KEYFRAMES = 5000
_MIN_LAP_M, _SAME_PLACE_M, _SAME_WAY_RAD = 40.0, 2.5, 0.8
_DRIFT, _MOST_DRIFT_M = 0.1, 30.0  # of the distance driven: how far off it looks for a match
_MOST_CANDIDATES = 24


class Keyframe(NamedTuple):
    driven_m: float
    turned_rad: float  # since the start, not wrapped
    pose: Pose  # as estimated at the time
    odometry: Pose
    seen: Floats  # the detections that the map explained, in `base_link`

    def reckoned(self, odometry: Pose) -> Pose:
        """Where the car is at a later time, by this estimate and the odometry since."""
        return self.pose.compose(self.odometry.inverse().compose(odometry))


class Gaps(NamedTuple):
    estimate_m: float
    odometry_m: float


class FirstLap:
    """The drive need not come back to where it began: any earlier place will do."""

    def __init__(self) -> None:
        self.keyframes: list[Keyframe] = []
        self._rejoined: int | None = None  # the keyframe that the car came round to
        self._table = np.zeros((_MOST_KEYFRAMES, 5))  # driven, turned, x, y, yaw

    def add(self, now: Keyframe) -> None:
        if (count := len(self.keyframes)) < _MOST_KEYFRAMES:
            self._table[count] = now.driven_m, now.turned_rad, *now.pose
            self.keyframes.append(now)

    def revisit(self, now: Keyframe) -> tuple[bool, Gaps | None]:
        """Whether the car has been here before; and how far off it is, if the cones tell."""
        driven, turned = self._table[: len(self.keyframes), :2].T
        # A lane that runs the same way beside this one is seldom a whole turn away.
        is_a_turn = np.abs(np.abs(now.turned_rad - turned) - math.tau) < _SAME_WAY_RAD
        drift_m = np.minimum(_DRIFT * (now.driven_m - driven), _MOST_DRIFT_M) * is_a_turn
        if not len(near := self._near(now, now.pose, _SAME_PLACE_M + drift_m)):
            return False, None
        before = [self.keyframes[index] for index in near[:_MOST_CANDIDATES]]
        cones = np.vstack([each.pose.to_parent(each.seen) for each in before])
        pose = located(now.pose, now.seen, cones, _SAME_PLACE_M + float(drift_m[near].max()))
        if not len(here := self._near(now, pose or now.pose, _SAME_PLACE_M)):
            return False, None
        if self._rejoined is None:
            self._rejoined = int(here[0])
        if pose is None:
            return True, None
        by_odometry = self.keyframes[here[0]].reckoned(now.odometry)
        return True, Gaps(*(math.dist(pose[:2], each[:2]) for each in (now.pose, by_odometry)))

    def distance_to(self, pose: Pose) -> float:
        return float(lengths(self._table[: len(self.keyframes), 2:4] - pose[:2]).min())

    def _near(self, now: Keyframe, pose: Pose, within_m: float | Floats) -> Indices:
        """Those of a lap ago that face the same way, nearest first."""
        table = self._table[: len(self.keyframes)]
        away = lengths(table[:, 2:4] - pose[:2])
        is_alike = np.cos(table[:, 4] - pose.yaw) > math.cos(_SAME_WAY_RAD)
        is_old = now.driven_m - table[:, 0] > _MIN_LAP_M
        found = np.flatnonzero((away < within_m) & is_alike & is_old)
        return found[away[found].argsort()]

    def laid_on(self, cones: KDTree) -> list[Pose]:
        """The poses on a later map. Closing a loop moves each much as it does the one before."""
        poses, moved = [], Pose(0.0, 0.0, 0.0)
        for each in self.keyframes:
            tried = [snapped(at, each.seen, cones) for at in (moved.compose(each.pose), each.pose)]
            poses.append(max(tried, key=lambda pose: count_on(cones, pose.to_parent(each.seen))))
            moved = poses[-1].compose(each.pose.inverse())
        return poses if self._rejoined is None else [*poses, poses[self._rejoined]]
