"""Where the car's body and wheels are, against the cones and the lane."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.events.objects import TrackObjects, with_added
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.track.cones import BIG_CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.track.lane_rules import is_on_course, locate_ahead, squared_gap, touches_cone
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle, outline_of
from fsai_sim.vehicle.state import CarState

CHECKPOINT_AHEAD_M = 3.0  # of the nose
_OUT_OF_REACH_M = 1e9


class Scene(NamedTuple):
    route: Route
    cones: Floats  # rows of x, y, radius and index in the track, in the order of x
    standing: NDArray[np.bool_]
    body: Outline
    reach: float  # from the rear axle, of any cone that the body touches
    wheelbase: float
    half_track: float


def scene_of(track: Track, vehicle: Vehicle, objects: TrackObjects | None = None) -> Scene:
    objects = objects or with_added(track.cones)
    cones, body = objects.cones, vehicle.body
    table = np.column_stack([cones.positions, objects.radii, np.arange(len(cones))])
    scene = Scene(
        track.lane.route,
        table[np.argsort(table[:, 0])],
        np.ones(len(cones), bool),
        outline_of(body),
        math.hypot(body.length_m, body.width_m) + objects.radii.max(initial=BIG_CONE_RADIUS_M),
        float(vehicle.wheelbase_m),
        vehicle.wheel_track_m / 2,
    )
    show_only(scene, objects, ())
    return scene


def show_only(scene: Scene, objects: TrackObjects, active: Collection[int]) -> None:
    """What is not there during those events is put far off in y, which keeps the order of x."""
    index = scene.cones[:, 3].astype(int)
    present = objects.present(active)
    scene.cones[:, 1] = np.where(present, objects.cones.positions[:, 1], _OUT_OF_REACH_M)[index]


def hit_cones_of(scene: Scene) -> tuple[int, ...]:
    return tuple(sorted(map(int, scene.cones[~scene.standing, 3])))


class Contacts:
    """Follows one car round a track; the attributes describe it as of the last update."""

    def __init__(self, track: Track, vehicle: Vehicle, objects: TrackObjects | None = None) -> None:
        self.station = track.start_station + vehicle.body.nose_m  # of the nose
        self.on_course = True  # with at least one wheel
        self.checkpoint_angle = 0.0
        self.hit_cones: tuple[int, ...] = ()
        self.scene = scene_of(track, vehicle, objects)
        self._survey = compiled_for(survey, self.scene, 0.0, 0.0, 0.0, 0.0)

    def update(self, car: CarState) -> None:
        self.station, _, self.on_course, self.checkpoint_angle, knocked = self._survey(
            self.scene, car.x, car.y, car.yaw, self.station
        )
        if knocked:
            self.hit_cones = hit_cones_of(self.scene)


@inline
def survey(
    scene: Scene, x: float, y: float, yaw: float, last_station: float
) -> tuple[float, float, bool, float, int]:
    """The nose's station and offset, whether a wheel is on the lane, and the checkpoint's angle.

    It also marks the standing cones that the body touches, and gives their number.
    """
    route, cones, cos, sin = scene.route, scene.cones, math.cos(yaw), math.sin(yaw)
    pose, knocked = (x, y, cos, sin), 0
    for cone in range(_first_beyond(cones, x - scene.reach), len(cones)):
        if cones[cone, 0] > x + scene.reach:
            break
        if scene.standing[cone] and touches_cone(scene.body, pose, cones, cone):
            scene.standing[cone] = False
            knocked += 1
    station, offset = locate_ahead(route, pose, scene.body.nose, last_station)
    on_course = is_on_course(route, pose, scene.wheelbase, scene.half_track, station)
    index, count = round((station + CHECKPOINT_AHEAD_M) / route.spacing), len(route.points)
    index = index % count if route.closed else min(max(index, 0), count - 1)
    dx, dy = route.points[index, 0] - x, route.points[index, 1] - y
    return station, offset, on_course, math.atan2(cos * dy - sin * dx, cos * dx + sin * dy), knocked


@inline
def least_clearance(scene: Scene, x: float, y: float, yaw: float, least_m: float) -> float:
    """From the body to the nearest cone, where that is less than `least_m`. A touch is 0."""
    cones, body, cos, sin = scene.cones, scene.body, math.cos(yaw), math.sin(yaw)
    reach = scene.reach + least_m
    for cone in range(_first_beyond(cones, x - reach), len(cones)):
        if cones[cone, 0] > x + reach:
            break
        if abs(cones[cone, 1] - y) <= reach and scene.standing[cone]:
            gap_m = math.sqrt(squared_gap(body, (x, y, cos, sin), cones, cone))
            least_m = min(least_m, max(gap_m - cones[cone, 2], 0.0))
    return least_m


@inline
def _first_beyond(cones: Floats, x: float) -> int:
    low, high = 0, len(cones)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cones[middle, 0] < x else (low, middle)
    return low
