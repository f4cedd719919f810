"""Where the car's body and wheels are, against the cones and the lane."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.nearby import Nearby
from fsai_sim.track.cones import BIG_CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import is_on_lane, locate
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import CarState

CHECKPOINT_AHEAD_M = 3.0  # of the nose


class _Footprint(NamedTuple):
    nose: float
    tail: float
    half_width: float
    wheelbase: float
    half_track: float


class Contacts:
    """Follows one car round a track; the attributes describe it as of the last update."""

    def __init__(self, track: Track, vehicle: Vehicle) -> None:
        body = vehicle.body
        self.station = track.start_station + body.nose_m  # of the nose
        self.offset = 0.0  # of the nose from the centre line
        self.on_course = True  # with at least one wheel
        self.checkpoint_angle = 0.0
        self.hit_cones: tuple[int, ...] = ()

        self._route = track.lane.route
        self._car = _Footprint(
            body.nose_m,
            body.tail_m,
            body.width_m / 2,
            vehicle.wheelbase_m,
            vehicle.wheel_track_m / 2,
        )
        self._cones = np.column_stack([track.cones.positions, track.cones.radii])
        self._standing = np.ones(len(track.cones), bool)
        reach = math.hypot(body.length_m, body.width_m) + BIG_CONE_RADIUS_M
        self._nearby = Nearby(track.cones.positions, reach)
        self._survey = compiled_for(_survey, self._route, self._car, 0.0, 0.0, 0.0, 0.0)
        self._knock_cones = compiled_for(
            _knock_cones,
            self._car,
            0.0,
            0.0,
            0.0,
            self._cones,
            self._nearby.around(0, 0),
            self._standing,
        )

    def update(self, car: CarState) -> None:
        x, y, yaw = car.x, car.y, car.yaw
        self.station, self.offset, self.on_course, self.checkpoint_angle = self._survey(
            self._route, self._car, x, y, yaw, self.station
        )
        if self._knock_cones(
            self._car, x, y, yaw, self._cones, self._nearby.around(x, y), self._standing
        ):
            self.hit_cones = tuple(np.flatnonzero(~self._standing).tolist())


@kernel
def _knock_cones(
    car: _Footprint,
    x: float,
    y: float,
    yaw: float,
    cones: Floats,
    near: Indices,
    standing: NDArray[np.bool_],
) -> int:
    """Mark the standing cones whose circle the body touches, and count them.

    `cones` has rows of x, y and radius.
    """
    cos, sin, knocked = math.cos(yaw), math.sin(yaw), 0
    for cone in near:
        dx, dy = cones[cone, 0] - x, cones[cone, 1] - y
        along, across = cos * dx + sin * dy, cos * dy - sin * dx
        gap_along = max(along - car.nose, -car.tail - along, 0.0)
        gap_across = max(abs(across) - car.half_width, 0.0)
        if standing[cone] and gap_along**2 + gap_across**2 <= cones[cone, 2] ** 2:
            standing[cone] = False
            knocked += 1
    return knocked


@kernel
def _survey(
    route: Route, car: _Footprint, x: float, y: float, yaw: float, last_station: float
) -> tuple[float, float, bool, float]:
    cos, sin = math.cos(yaw), math.sin(yaw)
    station, offset = locate(route, x + cos * car.nose, y + sin * car.nose, last_station)
    on_course = False
    for along in (0.0, car.wheelbase):
        for across in (car.half_track, -car.half_track):
            wheel_x, wheel_y = x + cos * along - sin * across, y + sin * along + cos * across
            on_course = on_course or is_on_lane(route, wheel_x, wheel_y, station)
    index, count = round((station + CHECKPOINT_AHEAD_M) / route.spacing), len(route.points)
    index = index % count if route.closed else min(max(index, 0), count - 1)
    dx, dy = route.points[index, 0] - x, route.points[index, 1] - y
    return station, offset, on_course, math.atan2(cos * dy - sin * dx, cos * dx + sin * dy)
