"""How a car stands to the centre line, for training and for a race on a known map."""

import math

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import wrap
from fsai_sim.track.lane import Lane, Route

_CHORD = 4  # points either way, as for `Lane.curvature`


def widths_by_point(lane: Lane) -> Floats:
    """Between the cones, and for an open lane's run-up and run-off those of its ends."""
    return lane.widths_m[(lane.route.gate_at - (not lane.closed)).clip(0, len(lane.left) - 1)]


@inline
def point_at(route: Route, index: int) -> int:
    count = len(route.points)
    return index % count if route.closed else min(max(index, 0), count - 1)


@inline
def _heading(route: Route, start: int, end: int) -> float:
    points, start, end = route.points, point_at(route, start), point_at(route, end)
    return math.atan2(points[end, 1] - points[start, 1], points[end, 0] - points[start, 0])


@inline
def lane_position(
    route: Route, station: float, x: float, y: float, yaw: float
) -> tuple[float, float, float]:
    """The offset and heading error of a pose, and the curvature. Left is positive."""
    index = round(station / route.spacing)
    bend = wrap(_heading(route, index, index + _CHORD) - _heading(route, index - _CHORD, index))
    curvature, here = bend / (_CHORD * route.spacing), point_at(route, index)
    heading = _heading(route, index - 1, index + 1)
    dx, dy = x - route.points[here, 0], y - route.points[here, 1]
    offset = math.cos(heading) * dy - math.sin(heading) * dx
    return offset, wrap(yaw - heading - curvature * (station - index * route.spacing)), curvature
