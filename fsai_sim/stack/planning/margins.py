"""What each part of a lap needs in hand, learned from how closely the car kept to its line there.

The first time, every place has the whole margin. Where the car then stays on its line, the next
lap uses more of the grip and passes nearer the cones. Where it strays, as on a wet patch, the next
lap is slower into that place.
"""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.resampled import station_on
from fsai_sim.stack.speed_profile import Line
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, lengths
from fsai_sim.track.lane import Route

_BEFORE_M, _AFTER_M = 9.0, 3.0  # around a place where it strayed: the cause comes first
_ERRORS_M = 0.0, 0.12, 0.2, 0.35, 0.8
_GRIP_STEPS = 1.0, 1.0, 0.0, -1.0, -4.0  # at those errors, in units of the whole margin
_NEAR_ERRORS_M, _LEAST_GRIP = (0.12, 0.3), 0.5
_SETTLING_M = 4.0
_INSIDE = 0.5  # an error towards the inside of a bend says less of the grip


class Margins:
    """For each point of a closed lane: a factor on the grip, and a share of spare clearance."""

    def __init__(self, lane: Route, grip_margin: float) -> None:
        count, self._lane, self._margin = len(lane.points), lane, grip_margin
        self.grips, self.clearances = np.full(count, 1 - grip_margin), np.ones(count)
        self._errors = np.zeros(count)
        self._station_on = compiled_for(station_on, lane, 0.0, 0.0, 0.0)
        self._line: Line | None = None
        self._on_line = self._on_lane = 0.0
        self._judged: int | None = None  # points are counted on through the laps
        self._reached = 0

    def observe(self, line: Line, motion: Odometry) -> None:
        (x, y, _), lane = motion.pose, self._lane
        if line is not self._line:
            self._line, self._on_line = line, _nearest_station(line.route, x, y)
        if self._judged is None:
            self._on_lane = _nearest_station(lane, x, y)
            self._reached = round(self._on_lane / lane.spacing)
            self._judged = self._reached + round(_SETTLING_M / lane.spacing)
        route, count = line.route, len(self._errors)
        self._on_line = self._station_on(route, x, y, self._on_line)
        self._on_lane = self._station_on(lane, x, y, self._on_lane)
        index = round(self._on_line / route.spacing) % len(route.points)
        heading, (line_x, line_y) = line.headings.item(index), route.points[index].tolist()
        left = math.cos(heading) * (y - line_y) - math.sin(heading) * (x - line_x)
        error = abs(left) * (_INSIDE if left * line.curvatures.item(index) > 0 else 1.0)
        moved = (round(self._on_lane / lane.spacing) - self._reached) % count
        for _ in range(moved if moved < count // 2 else 0):
            self._reached += 1
            self._errors[self._reached % count] = error

    def judge(self) -> float:
        """Takes in what has been driven since the last call. Returns by how much that changes."""
        spacing, count = self._lane.spacing, len(self._errors)
        before, after = round(_BEFORE_M / spacing), round(_AFTER_M / spacing)
        if self._judged is None or self._reached - before <= self._judged:
            return 0.0
        rows = np.arange(self._judged, self._reached - before)[-count:] % count
        self._judged, size = self._reached - before, before + after + 1
        errors = maximum_filter1d(self._errors, size, mode="wrap", origin=after - size // 2)[rows]
        grips = self.grips[rows] + self._margin * np.interp(errors, _ERRORS_M, _GRIP_STEPS)
        grips = np.clip(grips, _LEAST_GRIP, 1.0)
        change = float(np.abs(grips - self.grips[rows]).sum() * spacing)
        self.grips[rows], self.clearances[rows] = grips, np.interp(errors, _NEAR_ERRORS_M, (0, 1))
        return change

    def along(self, lane: Route) -> tuple[Floats, Floats]:
        """Smoothed, for the points of the same lane as the map now has it."""
        size = 2 * round(_AFTER_M / lane.spacing) + 1
        rows = np.arange(len(lane.points)) * len(self.grips) // len(lane.points)
        both = uniform_filter1d([self.grips, self.clearances], size, mode="wrap")
        return both[0, rows], both[1, rows]


def _nearest_station(route: Route, x: float, y: float) -> float:
    return float(np.argmin(lengths(route.points - (x, y)))) * route.spacing
