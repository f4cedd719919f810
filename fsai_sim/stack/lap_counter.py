"""Laps counted from the car's own pose, without the referee."""

import math

import numpy as np

from fsai_sim.support.geometry import Floats, Pose, lengths

_RULES_AHEAD_M = 6.0  # from the nose at the start to the timing line
_LOOK_M, _HALF_LINE_M, _MIN_LAP_M = 12.0, 4.0, 30.0


class LapCounter:
    def __init__(self, start: Pose, nose_m: float) -> None:
        self.line = start.ahead(nose_m + _RULES_AHEAD_M)
        self.crossings = 0
        self._nose_m, self._last, self._since_m = nose_m, start.ahead(nose_m), math.inf
        self._expected = self.line

    @property
    def laps_done(self) -> int:
        return max(self.crossings - 1, 0)

    def see_markers(self, big_cones: Floats) -> None:
        """Big orange cones, near where the rules put it, mark the line."""
        local = self._expected.to_local(big_cones)
        near = local[(lengths(local) < _LOOK_M) & (np.abs(local[:, 1]) < _HALF_LINE_M)]
        if len(near) > 1 and not self.crossings:
            self.line = self._expected.ahead(max(float(near[:, 0].mean()), 0.5 - _RULES_AHEAD_M))

    def update(self, pose: Pose) -> None:
        nose, frame = pose.ahead(self._nose_m), self.line.inverse()
        before, now = frame.compose(self._last), frame.compose(nose)
        self._since_m += math.dist(nose[:2], self._last[:2])
        self._last = nose
        over = before.x < 0 or not self.crossings
        if (
            over
            and 0 <= now.x < _LOOK_M
            and abs(now.y) < _HALF_LINE_M
            and self._since_m > _MIN_LAP_M
        ):
            self.crossings, self._since_m = self.crossings + 1, 0.0
