"""The chequered flag, from where the car believes it is: a real track has no referee to ask."""

import math

from fsai_sim.inputs.briefing import Briefing
from fsai_sim.stack.lap_counter import LapCounter
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour
from fsai_sim.track.model import Track

_ODOMETRY_ERROR = 0.03  # of the acceleration's length, so that it does not brake before the line
_OVERRUN_M = 2.0  # past the last lap's line, likewise


class ChequeredFlag:
    """The first update is at Go, with the car staged as the rules say."""

    def __init__(self, briefing: Briefing, layout: Track) -> None:
        """`layout` is read only for the acceleration and the skidpad, which the rules lay out."""
        self._mission, self._laps, self._vehicle = briefing.mission, briefing.laps, briefing.vehicle
        self._last_line = layout.start.inverse().compose(
            layout.lane.pose_at(layout.timing_stations[-1])
        )
        self._is_circuit = briefing.mission in ("autocross", "trackdrive")
        self._counter: LapCounter | None = None
        self.is_out = False

    @property
    def lap(self) -> int:
        return min(self._counter.laps_done + 1 if self._counter else 1, self._laps)

    def update(self, estimate: Estimate) -> None:
        pose, nose_m = estimate.odometry.pose, self._vehicle.body.nose_m
        if not (counter := self._counter):
            self._start = pose
            counter = self._counter = LapCounter(pose, nose_m, self._vehicle.wheelbase_m)
            if not self._is_circuit:
                counter.line = pose.compose(self._last_line)
        if self._mission == "acceleration":
            self.is_out |= self._reach_m(pose) > self._last_line.x * (1 + _ODOMETRY_ERROR)
        elif self._is_circuit or self._mission == "skidpad":
            if self._is_circuit and not counter.crossings:
                counter.see_markers(estimate.cones.of(Colour.BIG_ORANGE))
                counter.lay_missed_line(pose)
            counter.update(pose)
            self.is_out |= counter.crossings > self._laps and counter.since_line_m > _OVERRUN_M

    def _reach_m(self, pose: Pose) -> float:
        """From the start to the nose."""
        return math.dist(pose[:2], self._start[:2]) + self._vehicle.body.nose_m
