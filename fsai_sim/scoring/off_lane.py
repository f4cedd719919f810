"""How much of the path ahead of the car lies off the lane."""

import math

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import is_on_lane, locate

AHEAD_M = 20.0
_STEP_M = 0.5
_GATES_TRIED = 3


@inline
def _is_left_of(starts: Floats, i: int, ends: Floats, j: int, x: float, y: float) -> bool:
    dx, dy = ends[j, 0] - starts[i, 0], ends[j, 1] - starts[i, 1]
    return bool(dx * (y - starts[i, 1]) >= dy * (x - starts[i, 0]))


@inline
def _gate_behind(route: Route, gate: int, x: float, y: float) -> int:
    """The gate just behind a point that is plainly on the lane, near `gate`; otherwise -1."""
    left, right = route.left, route.right
    for _ in range(_GATES_TRIED):
        ahead = gate + 1 if gate + 1 < len(left) else 0
        if (
            gate < 0
            or not (ahead or route.closed)
            or not _is_left_of(left, gate, right, gate, x, y)
        ):
            break
        if _is_left_of(right, ahead, left, ahead, x, y):
            inside = _is_left_of(right, gate, right, ahead, x, y)
            inside &= _is_left_of(left, ahead, left, gate, x, y)
            return gate if inside else -1
        gate = ahead
    return -1


@inline
def length_off_lane(
    route: Route, path: Floats, count: int, first: int, along: float, station: float
) -> tuple[float, float]:
    """The length off the lane and the whole length, over AHEAD_M from `along` segment `first`."""
    off = whole = passed = 0.0
    gate = -1
    for i in range(first, count - 1):
        dx, dy = path[i + 1, 0] - path[i, 0], path[i + 1, 1] - path[i, 1]
        length = math.sqrt(dx * dx + dy * dy)
        if along < 0:  # the path starts ahead of the car
            passed, along = -along * length, 0.0
        span = min((1 - along) * length, AHEAD_M - passed - whole)
        steps = math.ceil(span / _STEP_M - 1e-6)
        for step in range(steps):
            share = along + (step + 0.5) * span / steps / length
            x, y = path[i, 0] + share * dx, path[i, 1] + share * dy
            gate = _gate_behind(route, gate, x, y)
            if gate >= 0:  # as most points are, and the full test costs several times as much
                station += span / steps
                continue
            station = locate(route, x, y, station)[0]
            gate = route.gate_at[round(station / route.spacing) % len(route.points)]
            if not is_on_lane(route, x, y, station):
                off += span / steps
        whole, along = whole + (span if steps > 0 else 0.0), 0.0
        if passed + whole > AHEAD_M - 1e-6:
            break
    return off, whole
