"""Laps counted from the car's own pose, without the referee."""

import math

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Floats, Pose, lengths
from fsai_sim.track.cones import Colour, Cones

_RULES_AHEAD_M = 6.0  # from the front wheels at the start to the timing line
_LOOK_M, _HALF_LINE_M, _MIN_LAP_M = 12.0, 4.0, 30.0
_MISSED_M = 1.0
_OVERRUN_S = 0.3  # after its own count of the last lap, in case the line is a little further


class LapCounter:
    def __init__(self, start: Pose, nose_m: float, wheelbase_m: float | None = None) -> None:
        """Without `wheelbase_m` it expects the line a little late, as if staged by the nose."""
        self._staged_m = (wheelbase_m or nose_m) + _RULES_AHEAD_M - nose_m  # of the nose
        self.line = start.ahead(nose_m + self._staged_m)
        self.crossings = 0
        self._nose_m, self._last, self.since_line_m = nose_m, start.ahead(nose_m)[:2], math.inf
        self._start, self._expected = start, self.line

    @property
    def laps_done(self) -> int:
        return max(self.crossings - 1, 0)

    def see_markers(self, big_cones: Floats) -> None:
        """Big orange cones, near where the rules put it, mark the line."""
        if len(big_cones) < 2:
            return
        local = self._expected.to_local(big_cones)
        near = local[(lengths(local) < _LOOK_M) & (np.abs(local[:, 1]) < _HALF_LINE_M)]
        if len(near) > 1 and not self.crossings:
            self.line = self._expected.ahead(max(float(near[:, 0].mean()), 0.5 - self._staged_m))

    def lay_missed_line(self, pose: Pose) -> None:
        """Across the car's own path, where the lane bends away before a line straight ahead."""
        reach_m = math.dist(pose[:2], self._start[:2]) + self._nose_m
        if not self.crossings and reach_m > math.dist(self._start[:2], self.line[:2]) + _MISSED_M:
            self.line = pose.ahead(self._nose_m - _MISSED_M)

    def update(self, pose: Pose) -> None:
        (x, y, yaw), last = pose, self._last
        nose = self._last = x + self._nose_m * math.cos(yaw), y + self._nose_m * math.sin(yaw)
        self.since_line_m += math.dist(nose, last)
        if math.dist(nose, self.line[:2]) > _LOOK_M + _HALF_LINE_M:
            return
        past, left = self._from_line(nose)
        is_over = 0 <= past < _LOOK_M and abs(left) < _HALF_LINE_M
        is_new = is_over and (not self.crossings or self._from_line(last)[0] < 0)
        if is_new and self.since_line_m > _MIN_LAP_M:
            self.crossings, self.since_line_m = self.crossings + 1, 0.0

    def _from_line(self, point: tuple[float, float]) -> tuple[float, float]:
        """How far the point is past the line, and to the left of its middle."""
        x, y, yaw = self.line
        dx, dy, cos, sin = point[0] - x, point[1] - y, math.cos(yaw), math.sin(yaw)
        return cos * dx + sin * dy, cos * dy - sin * dx


class RaceLaps:
    """A lap counter that follows a stack's estimates."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing, self.driven_m = briefing, 0.0
        self.counter = LapCounter(Pose(0.0, 0.0, 0.0), briefing.vehicle.body.nose_m)
        self._counted_at, self._is_placed = math.inf, False
        self._cones: Cones | None = None  # in which it last looked for the line

    def update(self, observation: Observation, estimate: Estimate) -> None:
        briefing, (pose, speed, _, _) = self._briefing, estimate.odometry
        if not self._is_placed:
            vehicle, self._is_placed = briefing.vehicle, True
            self.counter = LapCounter(pose, vehicle.body.nose_m, vehicle.wheelbase_m)
            if track := briefing.known_track:
                self.counter.line = track.lane.pose_at(track.timing_stations[0])
        counter = self.counter
        if not (counter.crossings or estimate.cones is self._cones or briefing.known_track):
            self._cones = estimate.cones
            counter.see_markers(estimate.cones.of(Colour.BIG_ORANGE))
        if not (counter.crossings or briefing.known_track):
            counter.lay_missed_line(pose)
        counter.update(pose)
        self.driven_m += speed * briefing.period_s
        if counter.crossings > briefing.laps:
            self._counted_at = min(self._counted_at, observation.time_s)

    def is_over(self, time_s: float) -> bool:
        return time_s > self._counted_at + _OVERRUN_S
