"""Where a car is on a route. The search is local, so a neighbouring lane never captures it."""

import math

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route

_WINDOW_M = 8.0


@inline
def _squared_distance(route: Route, index: int, x: float, y: float) -> float:
    if not 0 <= index < len(route.points):
        if not route.closed:
            return math.inf
        index %= len(route.points)
    return float((route.points[index, 0] - x) ** 2 + (route.points[index, 1] - y) ** 2)


@inline
def _descend(route: Route, index: int, step: int, x: float, y: float) -> int:
    while _squared_distance(route, index + step, x, y) < _squared_distance(route, index, x, y):
        index += step
    return index


@inline
def locate(route: Route, x: float, y: float, last_station: float) -> tuple[float, float]:
    """The station of a point, counted on through the laps, and its distance from the route."""
    count = len(route.points)
    index = round(last_station / route.spacing)
    if not route.closed:
        index = min(max(index, 0), count - 1)
    index = _descend(route, _descend(route, index, 1, x, y), -1, x, y)
    nearest = _squared_distance(route, index, x, y)
    if route.closed:
        behind, ahead = (index - 1) % count, (index + 1) % count
    else:
        behind, ahead = max(index - 1, 0), min(index + 1, count - 1)
    points, here = route.points, index % count
    dx, dy = points[ahead, 0] - points[behind, 0], points[ahead, 1] - points[behind, 1]
    along = (x - points[here, 0]) * dx + (y - points[here, 1]) * dy
    along /= max(math.sqrt(dx * dx + dy * dy), 1e-9)
    along = min(max(along, -route.spacing), route.spacing)
    return index * route.spacing + along, math.sqrt(max(nearest - along * along, 0.0))


@inline
def _crosses(starts: Floats, i: int, ends: Floats, j: int, x: float, y: float) -> bool:
    """Whether a ray from (x, y) along +x crosses the segment from starts[i] to ends[j]."""
    x1, y1, x2, y2 = starts[i, 0], starts[i, 1], ends[j, 0], ends[j, 1]
    return bool((y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))


@kernel
def is_on_lane(route: Route, x: float, y: float, station: float) -> bool:
    """Whether a point lies between the edges of the part of the lane around `station`."""
    count, gates = len(route.points), len(route.left)
    first = round((station - _WINDOW_M) / route.spacing)
    last = round((station + _WINDOW_M) / route.spacing)
    if not route.closed:
        first, last = min(max(first, 0), count - 1), min(max(last, 0), count - 1)
    first_gate = route.gate_at[first % count]
    left, right = route.left, route.right
    for step in range((route.gate_at[last % count] - first_gate) % gates + 1):
        i = (first_gate + step) % gates
        j = (i + 1) % gates
        if j == 0 and not route.closed:
            break
        edges = _crosses(left, i, left, j, x, y) ^ _crosses(right, i, right, j, x, y)
        if edges ^ _crosses(left, i, right, i, x, y) ^ _crosses(left, j, right, j, x, y):
            return True
    return False
