"""Whether later laps agree with the first.

A SLAM that has not closed its loop may prune the first lap's cones and draw them again, and then
its map explains every detection. So these are scored against the map as it stood when the car
came round. Only a correction of cones that are out of sight, which is what closing a loop makes,
renews that map, and only early in the second lap.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.scoring.drive.first_lap import FirstLap, Gaps, Keyframe
from fsai_sim.scoring.drive.matching import count_on
from fsai_sim.scoring.drive.score_types import LoopScores, Spread
from fsai_sim.scoring.drive.tallies import Histogram
from fsai_sim.scoring.figures import mean, rounded
from fsai_sim.support.geometry import Floats, Pose, distances_to_segments, lengths

_KEYFRAME_M, _MOST_LATER_POSES = 2.0, 50_000
_MATCHING_M = 20.0  # after coming round: for so long it tries to measure the gap
_CLOSING_SHARE = 1 / 3  # of a lap
_MOVED_M, _MOVED_SHARE, _LEAST_MOVED = 0.15, 0.1, 5
_FITTING_SHARE, _LEAST_FITTING = 0.75, 2
_NEW_GROUND_M, _AGREED_M, _AGREED_SHARE = 4.0, 1.0, 0.1
_BESIDE_PATH_M, _WHOLE_MAP_SHARE = 8.0, 0.75


class LoopScorer:
    def __init__(self, reach_m: float) -> None:
        self._reach_m, self._lap = reach_m, FirstLap()
        self._next_keyframe_m = self._turned_rad = self._lap_m = self._later_m = 0.0
        self._driven_m = self._elsewhere_m = 0.0
        self._last_fitting: Keyframe | None = None
        self._came_round_s: float | None = None
        self._gaps: Gaps | None = None
        self._first_map = self._last_map = KDTree(np.zeros((0, 2)))
        self._later: list[tuple[float, float]] = []
        self._detections = self._on_first_map = 0

    @property
    def first_map(self) -> Floats:
        return np.asarray(self._first_map.data)

    def note_frame(self, time_s: float, now: Keyframe, scored: Floats, cones: KDTree) -> None:
        """`scored` are its near detections and `cones` the map, both in the map's frame."""
        self._turned_rad = max(self._turned_rad, abs(now.turned_rad))
        if is_keyframe := now.driven_m >= self._next_keyframe_m:
            self._next_keyframe_m = now.driven_m + _KEYFRAME_M
        if self._came_round_s is None:
            if is_keyframe:
                self._go_on_first_lap(time_s, now, cones)
            return
        since_m, step_m = now.driven_m - self._lap_m, now.driven_m - self._driven_m
        if is_keyframe and not self._gaps and since_m < _MATCHING_M:
            self._gaps = self._lap.revisit(now)[1]
        if since_m < _CLOSING_SHARE * self._lap_m and self._is_corrected(now.pose, cones):
            self._first_map, self._later = cones, []
        self._last_map, self._driven_m = cones, now.driven_m
        on_first_map = count_on(self._first_map, scored)
        if on_first_map > max(_FITTING_SHARE * len(scored), _LEAST_FITTING):
            self._last_fitting = now
        elif self._is_on_new_ground(now):
            self._elsewhere_m += step_m
            return
        self._later_m += step_m
        self._detections += len(scored)
        self._on_first_map += on_first_map
        if is_keyframe and len(self._later) < _MOST_LATER_POSES:
            self._later.append(now.pose[:2])

    def _go_on_first_lap(self, time_s: float, now: Keyframe, cones: KDTree) -> None:
        has_come_round, self._gaps = self._lap.revisit(now)
        self._lap.add(now)
        if has_come_round:
            self._came_round_s, self._lap_m, self._driven_m = time_s, now.driven_m, now.driven_m
            self._first_map = self._last_map = cones

    def _is_on_new_ground(self, now: Keyframe) -> bool:
        """As into the pits. The estimate's word is not enough: the odometry must say so too."""
        if (then := self._last_fitting) is None:
            return False
        reckoned, since_m = then.reckoned(now.odometry), now.driven_m - then.driven_m
        agrees = math.dist(reckoned[:2], now.pose[:2]) < _AGREED_M + _AGREED_SHARE * since_m
        return agrees and min(map(self._lap.distance_to, (reckoned, now.pose))) > _NEW_GROUND_M

    def _is_corrected(self, pose: Pose, cones: KDTree) -> bool:
        unseen = cones.data[lengths(cones.data - pose[:2]) > self._reach_m]
        moved = len(unseen) - count_on(self._last_map, unseen, _MOVED_M)
        return moved >= max(_LEAST_MOVED, _MOVED_SHARE * len(unseen))

    def first_path(self) -> Floats:
        """On `first_map`; empty until the car has come round."""
        poses = [] if self._came_round_s is None else self._lap.laid_on(self._first_map)
        return np.array(poses).reshape(-1, 3)[:, :2]

    def scores(self) -> LoopScores:
        turns = round(self._turned_rad / math.tau, 2)
        if self._came_round_s is None:
            return LoopScores(turns)
        path = self.first_path()
        is_whole = count_on(self._first_map, path, _BESIDE_PATH_M) > _WHOLE_MAP_SHARE * len(path)
        gap_m, odometry_gap_m = self._gaps or (None, None)
        return LoopScores(
            turns,
            round(self._came_round_s, 2),
            rounded(gap_m),
            rounded(odometry_gap_m),
            is_whole,
            round(self._later_m, 1),
            round(self._elsewhere_m, 1),
            len(self.first_map),
            mean(self._on_first_map, self._detections),
            _spread_from(path, np.array(self._later).reshape(-1, 2)),
        )


def _spread_from(path: Floats, points: Floats) -> Spread | None:
    nearest = KDTree(path[:-1]).query(points, k=[1, 2, 3])[1].clip(max=len(path) - 2)
    gaps = distances_to_segments(points[:, None], path[nearest], path[nearest + 1]).min(axis=1)
    histogram = Histogram()
    for gap in gaps.tolist():
        histogram.add(gap)
    return histogram.spread()
