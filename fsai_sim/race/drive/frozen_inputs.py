"""Holds the cones and the odometry against each other: a driver that hangs may go on stamping."""

import math
from collections import deque
from typing import NamedTuple

from scipy.spatial.distance import cdist

from fsai_sim.inputs.briefing import Observation
from fsai_sim.race.drive.guard import AT_REST_MPS
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Floats, Pose

_SAME_M = 0.05  # a frame is carried to its tick, so a repeated one is not quite the same
_DRIVEN_M, _STANDING_M = 0.3, 0.15
_WINDOW_S = 0.4
_MATCH_M, _MATCHED_SHARE = 0.3, 0.2
_FEWEST_CONES, _FEWEST_FRAMES = 3, 4


class _Frame(NamedTuple):
    time_s: float
    cones: Floats  # in base_link
    pose: Pose  # this and the next: by the odometry, when the frame came
    speed: float


class FrozenInputs:
    def __init__(self) -> None:
        self.news_s = math.inf  # of the newest frame that shows anything new; inf before any cone
        self._frames: deque[_Frame] = deque()
        self._changed: _Frame | None = None
        self._driven_m = 0.0  # since that frame
        self._contradictions = 0

    @property
    def is_odometry_frozen(self) -> bool:
        return self._contradictions >= _FEWEST_FRAMES

    def update(self, seen: Observation) -> None:
        frames, time_s, odometry = self._frames, to_seconds(seen.cones.tick), seen.odometry
        if not len(seen.cones.positions) or (frames and time_s <= frames[-1].time_s):
            return
        if frames and abs(odometry.vx) > AT_REST_MPS:
            self._driven_m += abs(odometry.vx) * (time_s - frames[-1].time_s)
        frames.append(frame := _Frame(time_s, seen.cones.positions, odometry.pose, odometry.vx))
        while len(frames) > 2 and frames[1].time_s <= time_s - _WINDOW_S:
            frames.popleft()
        if not (self._changed and _is_repeated(self._changed.cones, frame.cones)):
            if len(frames) > 1 and self.news_s < frames[-2].time_s:  # they were of another place
                self._frames = deque([frame])
            self._changed, self._driven_m = frame, 0.0
        if self._driven_m < _DRIVEN_M:
            self.news_s = time_s
        self._contradictions = self._contradictions + 1 if self._moves_unmeasured() else 0

    def _moves_unmeasured(self) -> bool:
        old, new = self._frames[0], self._frames[-1]
        if (moved_m := math.dist(old.pose[:2], new.pose[:2])) > _STANDING_M:
            has_no_speed = all(abs(each.speed) < AT_REST_MPS for each in self._frames)
            return has_no_speed and moved_m > 2 * _DRIVEN_M
        if min(len(old.cones), len(new.cones)) < _FEWEST_CONES:
            return False
        gaps = cdist(old.pose.to_parent(old.cones), new.pose.to_parent(new.cones))
        return bool((gaps < _MATCH_M).sum() < _MATCHED_SHARE * min(gaps.shape))


def _is_repeated(old: Floats, new: Floats) -> bool:
    return len(old) == len(new) and bool(cdist(old, new).min(axis=1).max() < _SAME_M)
