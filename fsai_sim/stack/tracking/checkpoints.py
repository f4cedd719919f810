"""Checkpoints: points along a path, which slide with the car so that no target ever jumps."""

import math

import numpy as np

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import locate


@inline
def point_at(route: Route, station: float) -> tuple[float, float]:
    """Past the ends of an open route, its last step goes on in a straight line."""
    points, count, index = route.points, len(route.points), station / route.spacing
    before = math.floor(index) if route.closed else min(max(math.floor(index), 0), count - 2)
    a, b, share = before % count, (before + 1) % count, index - before
    return (
        points[a, 0] + share * (points[b, 0] - points[a, 0]),
        points[a, 1] + share * (points[b, 1] - points[a, 1]),
    )


@kernel
def checkpoints_around(
    route: Route, x: float, y: float, yaw: float, near_station: float, ahead: int, spacing: float
) -> tuple[float, Floats]:
    """A pose's station; and in its frame one checkpoint behind, one abreast, and `ahead` more."""
    station, _ = locate(route, x, y, near_station)
    cos, sin, points = math.cos(yaw), math.sin(yaw), np.empty((ahead + 2, 2))
    for row in range(ahead + 2):
        point_x, point_y = point_at(route, station + (row - 1) * spacing)
        dx, dy = point_x - x, point_y - y
        points[row, 0], points[row, 1] = cos * dx + sin * dy, cos * dy - sin * dx
    return station, points
