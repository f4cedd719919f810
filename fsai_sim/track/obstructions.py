"""A lane's edges for rays, led round what stands in the lane.

A few rays would miss a thing as small as a cone. So the nearer edge is led out round it, and
where that leaves the car no room, a line closes the lane.
"""

import math

import numpy as np

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import CONE_RADIUS_M

# Of a thing. SIDE is the edge that it is joined to: 1 left, -1 right, or 0 outside the lane.
# CLOSES is 1 if it leaves no way past.
X, Y, RADIUS, SIDE, CLOSES = range(5)
_SPARE_M = 0.45  # both sides of the car together
_REOPENS_M = 0.2  # so much more room opens a closed lane, which noise must not
_SHORT_M = 0.5  # from the closing line to the thing
_INSIDE_M, _WIDEST_M = 0.15, 8.0
_OTHER_SIDE_M = 0.5  # so much more room changes the side, which noise must not
_LEAD_M, _LEAD_PER_M = 2.0, 2.5  # along the edge; the second is for each metre into the lane


@kernel
def lines_round(rows: Floats, things: Floats, car_width_m: float) -> Floats:
    """Segments (x1, y1, x2, y2). `rows` is (gate, side, x and y). It updates SIDE and CLOSES."""
    lines, count = np.empty((5 * len(things), 4)), 0
    needed = car_width_m + _SPARE_M
    for thing in things:
        left, right = _foot(rows, 0, thing)[0], _foot(rows, 1, thing)[0]
        if not (min(left, right) > _INSIDE_M and left + right < _WIDEST_M):
            thing[SIDE] = 0.0
            continue
        kept = right if thing[SIDE] > 0 else left
        is_tight = kept - thing[RADIUS] - CONE_RADIUS_M < needed
        if not thing[SIDE] or is_tight or max(left, right) > kept + _OTHER_SIDE_M:
            thing[SIDE] = 1.0 if left < right else -1.0
    for thing in things:
        if not thing[SIDE]:
            continue
        side, x, y, radius = int(thing[SIDE] < 0), thing[X], thing[Y], thing[RADIUS]
        depth, gate, foot_x, foot_y = _foot(rows, side, thing)
        room, far_gate, far_x, far_y = _foot(rows, 1 - side, thing)
        room -= CONE_RADIUS_M
        for other in things:
            if other[SIDE] == -thing[SIDE]:
                room = min(room, math.hypot(other[X] - x, other[Y] - y) - other[RADIUS])
        thing[CLOSES] = room - radius < needed + _REOPENS_M * thing[CLOSES]
        if thing[CLOSES]:
            back = radius + _SHORT_M
            from_x, from_y = _along(rows, side, gate, -1, foot_x, foot_y, back)
            to_x, to_y = _along(rows, 1 - side, far_gate, -1, far_x, far_y, back)
            count = _add(lines, count, from_x, from_y, to_x, to_y)
            continue
        out_x, out_y = radius * (x - foot_x) / depth, radius * (y - foot_y) / depth
        for way in (-1, 1):
            on = way * thing[SIDE]
            corner_x, corner_y = x + out_x - on * out_y, y + out_y + on * out_x
            lead = _LEAD_M + _LEAD_PER_M * depth
            end_x, end_y = _along(rows, side, gate + (way > 0), way, foot_x, foot_y, lead)
            count = _add(lines, count, x + out_x, y + out_y, corner_x, corner_y)
            count = _add(lines, count, corner_x, corner_y, end_x, end_y)
    return lines[:count]


@inline
def _foot(rows: Floats, side: int, thing: Floats) -> tuple[float, int, float, float]:
    """How far inside that edge the thing is; then the edge's nearest step, and point on it."""
    least, depth, step, foot_x, foot_y = math.inf, -1.0, 0, 0.0, 0.0
    for gate in range(len(rows) - 1):
        x, y = rows[gate, side, 0], rows[gate, side, 1]
        dx, dy = rows[gate + 1, side, 0] - x, rows[gate + 1, side, 1] - y
        squared = dx * dx + dy * dy
        if squared == 0.0:
            continue
        to_x, to_y = thing[X] - x, thing[Y] - y
        along = (to_x * dx + to_y * dy) / squared
        share = min(max(along, 0.0), 1.0)
        gap = (to_x - share * dx) ** 2 + (to_y - share * dy) ** 2
        if gap < least:
            least, step = gap, gate
            foot_x, foot_y = x + share * dx, y + share * dy
            depth = math.copysign(math.sqrt(gap), (dy * to_x - dx * to_y) * (1 - 2 * side))
    for end in (0, -1):  # beyond either end there is no lane
        if abs(foot_x - rows[end, side, 0]) + abs(foot_y - rows[end, side, 1]) < 1e-9:
            depth = -1.0
    return depth, step, foot_x, foot_y


@inline
def _along(
    rows: Floats, side: int, gate: int, way: int, x: float, y: float, distance: float
) -> tuple[float, float]:
    """The point of the edge so far from (x, y), by way of `gate`."""
    while 0 <= gate < len(rows):
        dx, dy = rows[gate, side, 0] - x, rows[gate, side, 1] - y
        gap = math.hypot(dx, dy)
        if gap > distance:
            return x + dx * distance / gap, y + dy * distance / gap
        x, y, distance, gate = x + dx, y + dy, distance - gap, gate + way
    return x, y


@inline
def _add(lines: Floats, count: int, x1: float, y1: float, x2: float, y2: float) -> int:
    lines[count, 0], lines[count, 1], lines[count, 2], lines[count, 3] = x1, y1, x2, y2
    return count + 1
