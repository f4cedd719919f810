"""Checkpoints: points along a path, which slide with the car so that no target ever jumps."""

import math

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route


@inline
def point_at(route: Route, station: float) -> tuple[float, float]:
    """Past the ends of an open route, its last step goes on in a straight line."""
    points, count, index = route.points, len(route.points), station / route.spacing
    before = math.floor(index) if route.closed else min(max(math.floor(index), 0), count - 2)
    a, share = before % count if route.closed else before, index - before
    b = a + 1 if a + 1 < count else 0
    return (
        points[a, 0] + share * (points[b, 0] - points[a, 0]),
        points[a, 1] + share * (points[b, 1] - points[a, 1]),
    )


@inline
def lay_checkpoints(
    route: Route, station: float, spacing: float, x: float, y: float, yaw: float, points: Floats
) -> None:
    """In the pose's frame: one checkpoint behind the station, one at it, and the rest ahead."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    for row in range(len(points)):
        point_x, point_y = point_at(route, station + (row - 1) * spacing)
        dx, dy = point_x - x, point_y - y
        points[row, 0], points[row, 1] = cos * dx + sin * dy, cos * dy - sin * dx
