"""Checkpoints: points midway between the two rows of cones, counted from the car."""

import math

import numpy as np

from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import locate
from fsai_sim.track.model import Track


class Checkpoints:
    """They slide along with the car, so that no target ever jumps."""

    def __init__(self, route: Route, station: float) -> None:
        self.route, self.station = route, station
        self._checkpoints = compiled_for(_checkpoints, route, 0.0, 0.0, 0.0, 0.0, 0, 0.0)

    def around(self, pose: Pose, ahead: int, spacing: float) -> Floats:
        """In the frame of `pose`: one checkpoint behind, one abreast, and `ahead` more."""
        self.station, points = self._checkpoints(self.route, *pose, self.station, ahead, spacing)
        return points

    @property
    def remaining_m(self) -> float:
        route = self.route
        return math.inf if route.closed else (len(route.points) - 1) * route.spacing - self.station


def first_station(track: Track, pose: Pose) -> float:
    """A controller may take over anywhere on the lap."""
    if math.dist(pose[:2], track.start[:2]) < 5:
        return track.start_station
    return track.lane.nearest_station(np.array(pose[:2]))


@kernel
def _checkpoints(
    route: Route, x: float, y: float, yaw: float, last_station: float, ahead: int, spacing: float
) -> tuple[float, Floats]:
    station, _ = locate(route, x, y, last_station)
    cos, sin, count = math.cos(yaw), math.sin(yaw), len(route.points)
    points = np.empty((ahead + 2, 2))
    for row in range(ahead + 2):
        index = (station + (row - 1) * spacing) / route.spacing
        # Past the ends of an open route, its last step goes on in a straight line.
        before = math.floor(index) if route.closed else min(max(math.floor(index), 0), count - 2)
        start, end, share = (
            route.points[before % count],
            route.points[(before + 1) % count],
            index - before,
        )
        dx = start[0] + share * (end[0] - start[0]) - x
        dy = start[1] + share * (end[1] - start[1]) - y
        points[row, 0], points[row, 1] = cos * dx + sin * dy, cos * dy - sin * dx
    return station, points
