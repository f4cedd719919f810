"""From a planner's points, however coarse or uneven, to a route with even steps."""

import math

import numpy as np

from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import SPACING_M

RUN_OUT_M = 12.0  # straight on past an open path's end, so that a tracker has somewhere to aim
_SAME_POINT_M = 0.2
_LEAD_IN_M = 1.5  # a path that starts further ahead than this is joined from the car
_WRONG_WAY_M, _AS_NEAR_M = 10.0, 1.0


@kernel
def resample(
    points: Floats, speeds: Floats, closed: bool, x: float, y: float, yaw: float
) -> tuple[Floats, Floats, float, int]:
    """Points and speeds, their spacing, and how many come before the run-out."""
    knots = _knots(points, speeds, closed, x, y, yaw)
    dense, along = _densified(knots, closed)
    steps = max(round(along[-1] / SPACING_M), 1)
    spacing, planned = along[-1] / steps, steps + (not closed)
    count = planned + (0 if closed else round(RUN_OUT_M / spacing) - 1)
    even, even_speeds, at = np.empty((count, 2)), np.empty(count), 0
    for i in range(planned):
        while at < len(along) - 2 and along[at + 1] < i * spacing:
            at += 1
        share = (i * spacing - along[at]) / (along[at + 1] - along[at])
        even[i, 0] = dense[at, 0] + share * (dense[at + 1, 0] - dense[at, 0])
        even[i, 1] = dense[at, 1] + share * (dense[at + 1, 1] - dense[at, 1])
        even_speeds[i] = dense[at, 2] + share * (dense[at + 1, 2] - dense[at, 2])
    last = planned - 1
    dx, dy = _direction(even, max(last - 3, 0), last)
    for i in range(planned, count):
        even[i, 0], even[i, 1] = even[i - 1, 0] + spacing * dx, even[i - 1, 1] + spacing * dy
        even_speeds[i] = even_speeds[last] * math.sqrt((count - 1 - i) / (count - 1 - last))
    return even, even_speeds, spacing, planned


@kernel
def nearest_pass(points: Floats, x: float, y: float, yaw: float, last_index: float) -> int:
    """The car's point. Where the path passes it several times, the nearest to `last_index`."""
    cos, sin, gaps, least = math.cos(yaw), math.sin(yaw), np.empty(len(points)), math.inf
    for i in range(len(points)):
        before, after = max(i - 1, 0), min(i + 1, len(points) - 1)
        dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
        gap = math.sqrt((points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2)
        gaps[i] = gap + _WRONG_WAY_M * (cos * dx + sin * dy < 0)
        least = min(least, gaps[i])
    best = -1
    for i in range(len(points)):
        near = gaps[i] <= least + _AS_NEAR_M
        if near and (best < 0 or abs(i - last_index) < abs(best - last_index)):
            best = i
    return best


@inline
def _direction(rows: Floats, start: int, end: int) -> tuple[float, float]:
    dx, dy = rows[end, 0] - rows[start, 0], rows[end, 1] - rows[start, 1]
    length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    return dx / length, dy / length


@inline
def _apart(rows: Floats, i: int, x: float, y: float) -> float:
    return math.sqrt((rows[i, 0] - x) ** 2 + (rows[i, 1] - y) ** 2)


@subkernel
def _knots(points: Floats, speeds: Floats, closed: bool, x: float, y: float, yaw: float) -> Floats:
    """Rows of x, y and speed: at least two, none repeated, and not starting ahead of the car."""
    rows, end = np.empty((len(points) + 1, 3)), 1  # the first row is kept for a lead-in
    for i in range(len(points)):
        if end == 1 or _apart(rows, end - 1, points[i, 0], points[i, 1]) > _SAME_POINT_M:
            rows[end, 0], rows[end, 1] = points[i, 0], points[i, 1]
            rows[end, 2] = speeds[i] if len(speeds) else 0.0
            end += 1
    if closed and end > 2:
        return rows[1 : end - (end > 3 and _apart(rows, 1, *_xy(rows, end - 1)) <= _SAME_POINT_M)]
    dx, dy = _direction(rows, 1, 2) if end > 2 else (math.cos(yaw), math.sin(yaw))
    ahead, gap = (rows[1, 0] - x) * dx + (rows[1, 1] - y) * dy, _apart(rows, 1, x, y)
    for i in range(2, end):  # a path that comes round to the car needs no lead-in
        if _apart(rows, i, x, y) < gap - _AS_NEAR_M:
            ahead = 0.0
    if end > 2 and ahead <= 0.0:
        return rows[1:end]
    rows[0, 0], rows[0, 1], rows[0, 2] = x, y, rows[1, 2]
    if ahead < _LEAD_IN_M:
        rows[0, 0], rows[0, 1] = rows[1, 0] - _LEAD_IN_M * dx, rows[1, 1] - _LEAD_IN_M * dy
    return rows[:end]


@inline
def _xy(rows: Floats, i: int) -> tuple[float, float]:
    return rows[i, 0], rows[i, 1]


@inline
def _tangent(knots: Floats, i: int, closed: bool) -> tuple[float, float]:
    count = len(knots)
    if closed:
        return _direction(knots, (i - 1) % count, (i + 1) % count)
    return _direction(knots, max(i - 1, 0), min(i + 1, count - 1))


@subkernel
def _densified(knots: Floats, closed: bool) -> tuple[Floats, Floats]:
    """A Catmull-Rom curve through the knots, and the distance along it. A lap ends on its start."""
    spans, total = len(knots) - (not closed), 1
    for i in range(spans):
        total += max(round(_apart(knots, i, *_xy(knots, (i + 1) % len(knots))) / SPACING_M), 1)
    dense, along, row = np.empty((total, 3)), np.zeros(total), 0
    dense[0, 0], dense[0, 1], dense[0, 2] = knots[0, 0], knots[0, 1], knots[0, 2]
    for i in range(spans):
        j = (i + 1) % len(knots)
        length = _apart(knots, i, *_xy(knots, j))
        steps = max(round(length / SPACING_M), 1)
        out, into = _tangent(knots, i, closed), _tangent(knots, j, closed)
        for step in range(1, steps + 1):
            t, row = step / steps, row + 1
            for axis in range(2):
                bend = length * t * (1 - t) * ((1 - t) * out[axis] - t * into[axis])
                chord = knots[j, axis] - knots[i, axis]
                dense[row, axis] = knots[i, axis] + t * t * (3 - 2 * t) * chord + bend
            dense[row, 2] = knots[i, 2] + t * (knots[j, 2] - knots[i, 2])
            along[row] = along[row - 1] + max(_apart(dense, row, *_xy(dense, row - 1)), 1e-9)
    return dense, along
