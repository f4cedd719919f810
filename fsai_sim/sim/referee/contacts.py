"""Where the car's body and wheels are, against the cones and the lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.nearby import Nearby
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import BIG_CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.track.lane_rules import is_on_course, locate_ahead, touches_cone
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle, outline_of
from fsai_sim.vehicle.state import CarState

CHECKPOINT_AHEAD_M = 3.0  # of the nose


class _Scene(NamedTuple):
    route: Route
    cones: Floats  # rows of x, y and radius
    standing: NDArray[np.bool_]
    body: Outline
    wheelbase: float
    half_track: float


class Contacts:
    """Follows one car round a track; the attributes describe it as of the last update."""

    def __init__(self, track: Track, vehicle: Vehicle) -> None:
        body = vehicle.body
        self.station = track.start_station + body.nose_m  # of the nose
        self.offset = 0.0  # of the nose from the centre line
        self.on_course = True  # with at least one wheel
        self.moved_m = 0.0  # of the rear axle, since the update before
        self._place = track.start[:2]
        self.checkpoint_angle = 0.0
        self.hit_cones: tuple[int, ...] = ()

        self._scene = _Scene(
            track.lane.route,
            np.column_stack([track.cones.positions, track.cones.radii]),
            np.ones(len(track.cones), bool),
            outline_of(body),
            vehicle.wheelbase_m,
            vehicle.wheel_track_m / 2,
        )
        reach = math.hypot(body.length_m, body.width_m) + BIG_CONE_RADIUS_M
        self._nearby = Nearby(track.cones.positions, reach)
        near = self._nearby.around(0, 0)
        self._survey = compiled_for(_survey, self._scene, near, 0.0, 0.0, 0.0, 0.0)

    def update(self, car: CarState) -> None:
        x, y = car.x, car.y
        self.moved_m, self._place = math.dist((x, y), self._place), (x, y)
        self.station, self.offset, self.on_course, self.checkpoint_angle, knocked = self._survey(
            self._scene, self._nearby.around(x, y), x, y, car.yaw, self.station
        )
        if knocked:
            self.hit_cones = tuple(np.flatnonzero(~self._scene.standing).tolist())


@kernel
def _survey(
    scene: _Scene, near: Indices, x: float, y: float, yaw: float, last_station: float
) -> tuple[float, float, bool, float, bool]:
    """Also marks the standing cones that the body touches, and says whether there were any."""
    route, cos, sin = scene.route, math.cos(yaw), math.sin(yaw)
    pose, knocked = (x, y, cos, sin), False
    for cone in near:
        if scene.standing[cone] and touches_cone(scene.body, pose, scene.cones, cone):
            scene.standing[cone], knocked = False, True
    station, offset = locate_ahead(route, pose, scene.body.nose, last_station)
    on_course = is_on_course(route, pose, scene.wheelbase, scene.half_track, station)
    index, count = round((station + CHECKPOINT_AHEAD_M) / route.spacing), len(route.points)
    index = index % count if route.closed else min(max(index, 0), count - 1)
    dx, dy = route.points[index, 0] - x, route.points[index, 1] - y
    return station, offset, on_course, math.atan2(cos * dy - sin * dx, cos * dx + sin * dy), knocked
