"""Each planned path against the one that the car then drove."""

from collections import deque

import numpy as np

from fsai_sim.scoring.drive.score_types import PlanScores
from fsai_sim.scoring.drive.tallies import Histogram, SpellLog
from fsai_sim.scoring.figures import mean
from fsai_sim.support.geometry import Floats, Pose, distances_to_segments, lengths

AHEAD_M = 6.0
FOLLOWED_M = 2.5  # a driver and a planner may keep to different sides of the lane
_SAMPLE_M, _LOOKED_AT_M = 1.0, 20.0


class PlanScorer:
    """In the odometry's frame, which is good over a few metres and does not jump as a map can."""

    def __init__(self) -> None:
        self.no_lane = SpellLog()
        self._waiting: deque[tuple[float, Floats]] = deque()
        self._next_m, self._plans, self._followed = 0.0, 0, 0
        self._gaps, self.has_planned = Histogram(), False

    def is_due(self, driven_m: float) -> bool:
        return driven_m >= self._next_m

    def note_plan(self, driven_m: float, odometry: Pose, path: Floats) -> None:
        """The path is in `base_link`, and empty if there is none."""
        self._next_m, self.has_planned = driven_m + _SAMPLE_M, self.has_planned or len(path) > 0
        along = np.cumsum(lengths(np.diff(path, axis=0, prepend=path[:1])))
        kept = path[: np.searchsorted(along, _LOOKED_AT_M) + 1]
        self._waiting.append((driven_m + AHEAD_M, odometry.to_parent(kept)))

    def note_pose(self, driven_m: float, odometry: Pose) -> None:
        while self._waiting and self._waiting[0][0] <= driven_m:
            path, place = self._waiting.popleft()[1], np.array(odometry[:2])
            self._plans += 1
            if len(path) > 1:
                gap = float(distances_to_segments(place, path[:-1], path[1:]).min())
                self._followed += gap < FOLLOWED_M
                self._gaps.add(gap)

    def scores(self) -> PlanScores:
        followed = mean(self._followed, self._plans)
        return PlanScores(self._plans, followed, self._gaps.spread(), self.no_lane.spells())
