"""A planned path against the lane, and the car against that path."""

import math

import numpy as np

from fsai_sim.scoring.figures import mean, rms
from fsai_sim.scoring.off_lane import length_off_lane
from fsai_sim.sim.results.score_types import PlannerScores, TrackerScores
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.lane import Route

_WRONG_WAY_M = 2.0  # a part of the path that runs against the car counts as so much farther off
_SAME_PLACE_M = 1.0  # a pass this little farther off than the nearest may be the car's own
_LEAST_AHEAD_M = 2.0  # of the rear axle: a path that ends at the car's nose has run out
_LOOP_GAP_M = 5.0  # between the ends of a path that leads back to its start
_SHARES, _PLANNED, _SQUARES, _TRACKED = range(4)


class PathTally:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._totals = np.zeros(4)
        self.add(np.empty((0, 12)), [])  # compile before the race

    def add(self, samples: Floats, paths: list[Floats]) -> None:
        """A sample is the truth, the anchor of its path's frame, that path's index, and whether
        the planner owes a path ahead.
        """
        points = np.ascontiguousarray(np.concatenate([np.empty((0, 2)), *paths]))
        bounds = np.cumsum([0, *map(len, paths)])
        _tally(self._totals, self._route, np.array(samples, order="C"), bounds, points)

    def add_unplanned(self, samples: int) -> None:
        self._totals[[_SHARES, _PLANNED]] += samples

    def planner(self, step_ms: float | None) -> PlannerScores:
        return PlannerScores(mean(self._totals[_SHARES], self._totals[_PLANNED]), step_ms)

    def tracker(self, step_ms: float | None) -> TrackerScores:
        return TrackerScores(rms(self._totals[_SQUARES], self._totals[_TRACKED]), step_ms)


@inline
def _lay(laid: Floats, points: Floats, first: int, end: int, sample: Floats) -> int:
    """Put a path in the track's frame, less repeated and non-finite points; give their count."""
    cos, sin, count = math.cos(sample[6] - sample[9]), math.sin(sample[6] - sample[9]), 0
    for i in range(first, end):
        dx, dy = points[i, 0] - sample[7], points[i, 1] - sample[8]
        x, y = sample[4] + cos * dx - sin * dy, sample[5] + sin * dx + cos * dy
        if x * x + y * y < math.inf and (
            count == 0 or abs(x - laid[count - 1, 0]) + abs(y - laid[count - 1, 1]) > 1e-6
        ):
            laid[count, 0], laid[count, 1] = x, y
            count += 1
    return count


@inline
def _project(path: Floats, i: int, x: float, y: float, least: float) -> tuple[float, float]:
    """How far along segment i a point lies, as a share from `least` to 1, and how far from it."""
    dx, dy = path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1]
    x, y = x - path[i, 0], y - path[i, 1]
    along = min(max((x * dx + y * dy) / (dx * dx + dy * dy), least), 1.0)
    return along, math.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)


@inline
def _ends_here(path: Floats, count: int, x: float, y: float, cos: float, sin: float) -> bool:
    """Whether its last point is not ahead of the car, nor leads on to its first."""
    if count < 2:
        return True
    last_x, last_y, length = path[count - 1, 0], path[count - 1, 1], 0.0
    for i in range(count - 1):
        length += math.hypot(path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1])
    is_loop = math.hypot(last_x - path[0, 0], last_y - path[0, 1]) < min(_LOOP_GAP_M, length / 2)
    return not is_loop and cos * (last_x - x) + sin * (last_y - y) < _LEAST_AHEAD_M


@kernel
def _tally(totals: Floats, route: Route, samples: Floats, bounds: Indices, points: Floats) -> None:
    path, gaps = np.empty((len(points), 2)), np.empty(len(points))
    for row in range(len(samples)):
        sample = samples[row]
        x, y, cos, sin = sample[0], sample[1], math.cos(sample[2]), math.sin(sample[2])
        count = _lay(path, points, bounds[int(sample[10])], bounds[int(sample[10]) + 1], sample)
        nearest = math.inf
        for i in range(count - 1):
            forwards = cos * (path[i + 1, 0] - path[i, 0]) + sin * (path[i + 1, 1] - path[i, 1])
            gaps[i] = _project(path, i, x, y, 0.0)[1] + (_WRONG_WAY_M if forwards < 0 else 0.0)
            nearest = min(nearest, gaps[i])
        # Where the path passes the car several times, as on the skidpad, the car's pass is the
        # one that goes on where the lane does; of those, the nearest.
        share, error, planned, ahead = math.inf, math.inf, False, 0.0
        for i in range(count - 1):
            if (
                not gaps[i] <= nearest + _SAME_PLACE_M
                or (i > 0 and gaps[i - 1] <= gaps[i])
                or (i < count - 2 and gaps[i + 1] < gaps[i])
            ):
                continue
            along, distance = _project(path, i, x, y, -math.inf if i == 0 else 0.0)
            off, whole = length_off_lane(route, path, count, i, along, sample[3])
            its_share, ahead = off / whole if whole else 0.0, max(ahead, whole)
            if its_share < share or (its_share == share and distance < error):
                share, error, planned = its_share, distance, whole > 0
        if error < math.inf:
            totals[_SQUARES] += error * error
            totals[_TRACKED] += 1
        if sample[11] and ahead < _LEAST_AHEAD_M and _ends_here(path, count, x, y, cos, sin):
            share, planned = 1.0, True
        if planned:
            totals[_SHARES] += share
            totals[_PLANNED] += 1
