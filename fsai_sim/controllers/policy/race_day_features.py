"""What a policy of version 2 or 4 sees, from its local map. Training and driving share this.

In order: the rays and the motion as in version 1, the handling, each edge of the lane ahead,
the nearest cones by colour, the line and, in version 4, the car.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.controllers.policy import motion_filter as fits
from fsai_sim.controllers.policy.car_scaling import UNSCALED, Scaling, limits_shown, scaling_of
from fsai_sim.controllers.policy.frame_alignment import mount_doubt
from fsai_sim.controllers.policy.interface import (
    CAR_FEATURES,
    CONE_SLOTS,
    EDGE_FEATURES,
    EXTRA_FEATURES,
    HANDLING_FEATURES,
    Motion,
    RaceInterface,
    observe,
)
from fsai_sim.controllers.policy.local_line.features import observe_line
from fsai_sim.controllers.policy.local_line.planner import LinePlanner, line_planner
from fsai_sim.controllers.policy.local_map import (
    CONES,
    EDGES,
    LEFT_POINTS,
    RUN_ON_M,
    LocalMaps,
    bridge_gap,
)
from fsai_sim.controllers.policy.motion_filter import ToldCar, side_slip, slope, told_car
from fsai_sim.inputs.readings import Features
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.cone_edges import BLUENESS, SIGHTINGS, X, Y
from fsai_sim.track.lane_rules import Placement
from fsai_sim.track.ray_casting import RAY_SCRATCH, cast_rays, fan_of
from fsai_sim.vehicle.parameters import Vehicle

_ALONG_M = 0.0, 2.0, 4.0, 6.5, 9.0, 12.0, 15.0, 18.0, 22.0  # each edge, from the front axle
_PLACED = 0, 2, 4, 6  # those of the points whose place to the left is given
_CONES_AHEAD_M, _CONES_ASIDE_M, _OTHERS_ASIDE_M = 12.0, 4.0, 1.6
_KNOWN_UNIT_M = 10.0
_MOTION = len(Motion._fields)


class Sight(NamedTuple):
    told: ToldCar
    planner: LinePlanner
    scaling: Scaling
    limits: Floats  # the car's, as features; none in version 2
    fan: Floats
    mount: float
    reach: float
    ranges: Floats  # this and the next are scratch space
    scratch: Floats


class Requests(NamedTuple):
    steer: float
    pedal: float
    flag: float


def sight_of(interface: RaceInterface, vehicle: Vehicle) -> Sight:
    angles = np.radians(interface.ray_angles_deg)
    rays = fan_of(angles), float(interface.ray_mount_x_m), float(interface.ray_range_m)
    scratch = np.zeros(len(angles)), np.zeros(RAY_SCRATCH)
    scaling, limits = UNSCALED, np.zeros(0)
    if interface.scales_to_car:
        scaling, limits = scaling_of(vehicle), limits_shown(vehicle)
    return Sight(
        told_car(vehicle), line_planner(vehicle, scaling.speed), scaling, limits, *rays, *scratch
    )


@inline
def observe_map(sight: Sight, maps: LocalMaps, i: int, asked: Requests, features: Features) -> None:
    observe_scene(sight, maps, i, asked, features)
    observe_plan(sight, maps, i, features)


@inline
def observe_scene(
    sight: Sight, maps: LocalMaps, i: int, asked: Requests, features: Features
) -> None:
    bridge_gap(maps, i)
    car, counts, told, ranges = maps.motion[i], maps.counts[i], sight.told, sight.ranges
    x, y, (cos, sin) = car.x + car.shift_x, car.y + car.shift_y, cos_and_sin(car.yaw)
    sensor, edges = (x + cos * sight.mount, y + sin * sight.mount, car.yaw), range(counts[EDGES])
    cast_rays(*sensor, sight.fan, maps.edges[i], edges, sight.reach, sight.scratch, ranges)
    unit = sight.scaling.speed
    speeds = car.u / unit, side_slip(told, car) / unit, car.yaw_rate / unit
    motion = Motion(*speeds, car.steer, asked.steer, asked.pedal)
    observe(ranges, sight.reach, motion, features)
    at = len(ranges) + _MOTION
    _observe_handling(told, unit**2, car, asked, features[at:])
    if len(sight.limits):
        _observe_car(sight, car, features[at + EXTRA_FEATURES : at + EXTRA_FEATURES + CAR_FEATURES])
    at, front = at + HANDLING_FEATURES, (x + cos * told.wheelbase, y + sin * told.wheelbase)
    for side in range(2):
        row = maps.rows[i, side, : counts[LEFT_POINTS + side]]
        _observe_edge(row, (*front, cos, sin), features[at + side * EDGE_FEATURES :])
    table = maps.cones[i, : counts[CONES]]
    _observe_cones(table, (x, y, cos, sin), _arc(told, car), features[at + 2 * EDGE_FEATURES :])


@inline
def observe_plan(sight: Sight, maps: LocalMaps, i: int, features: Features) -> None:
    """After `observe_scene`, from whose features it reads how far the edges are known."""
    car, at = maps.motion[i], len(sight.ranges) + _MOTION + HANDLING_FEATURES
    known_m = sight.told.wheelbase + max(known_lengths(sight, features))
    slip, curvature = _arc(sight.told, car)
    start = car.x + car.shift_x, car.y + car.shift_y, car.yaw + slip, curvature
    at += 2 * EDGE_FEATURES + 2 * CONE_SLOTS[-1]
    observe_line(sight.planner, maps, i, start, known_m, features[at:])


@inline
def known_lengths(sight: Sight, features: Features) -> tuple[float, float]:
    """Of the left edge and the right, from the front axle."""
    at = len(sight.ranges) + _MOTION + HANDLING_FEATURES
    return _KNOWN_UNIT_M * features[at], _KNOWN_UNIT_M * features[at + EDGE_FEATURES]


@inline
def _arc(told: ToldCar, car: Any) -> tuple[float, float]:
    """The slope and the curvature of the rear axle's path."""
    speed = max(car.u, fits.MIN_SLIP_MPS)
    return side_slip(told, car) / speed, car.yaw_rate / speed


@inline
def _observe_car(sight: Sight, car: Any, features: Features) -> None:
    """Its limits, its downforce now, how old the last frame is, and how sure the calibration."""
    for index in range(len(sight.limits)):
        features[index] = sight.limits[index]
    features[-4], features[-3] = sight.scaling.downforce * car.u**2, min(car.since_frame_s, 1.5)
    features[-2], features[-1] = car.u, mount_doubt(car)


@inline
def _observe_handling(
    told: ToldCar, grip_unit: float, car: Any, asked: Requests, features: Features
) -> None:
    speed, sliding = max(car.u, fits.MIN_SLIP_MPS), side_slip(told, car)
    across, (cos, sin) = sliding + told.wheelbase * car.yaw_rate, cos_and_sin(car.steer)
    values = (
        car.ax / grip_unit,
        car.ay / grip_unit,
        asked.flag,
        _squash(car.yaw_acceleration / 4 / grip_unit),
        asked.steer - car.steer,
        car.yaw_rate / speed,
        _squash(6 * (cos * across - sin * car.u) / speed),  # each axle's slip angle, then ratio
        _squash(6 * sliding / speed),
        _squash(6 * (car.front_speed - cos * car.u - sin * across) / speed),
        _squash(6 * (car.rear_speed - car.u) / speed),
        slope(car, fits.GRIP),
        slope(car, fits.STEER_GAIN),
        10 * slope(car, fits.STEER_OFFSET),
        slope(car, fits.STEER_LAG),
        10 * slope(car, fits.WHEEL_SLIP) * grip_unit,
    )
    for index in range(len(values)):
        features[index] = values[index]


@inline
def _squash(value: float) -> float:
    """So that a spin does not drown the small values, which matter more."""
    return value / math.sqrt(1.0 + value * value)


@inline
def _observe_edge(row: Floats, pose: Placement, features: Features) -> None:
    """Its known length; some points' places; and its heading and turn from point to point."""
    x, y, cos, sin = pose
    start, segment = _abreast(row, x, y), 0
    features[0] = min(row[-1, 2] - RUN_ON_M - start, _ALONG_M[-1]) / _KNOWN_UNIT_M
    last_x = last_y = last_sin = heading = 0.0
    last_cos, at = 1.0, 1
    for point in range(len(_ALONG_M)):
        along = start + _ALONG_M[point]
        while segment < len(row) - 2 and row[segment + 1, 2] < along:
            segment += 1
        a, b = row[segment], row[segment + 1]
        share = (along - a[2]) / (b[2] - a[2])
        dx, dy = a[0] + share * (b[0] - a[0]) - x, a[1] + share * (b[1] - a[1]) - y
        ahead, left = cos * dx + sin * dy, cos * dy - sin * dx
        if point in _PLACED:
            features[at], at = left, at + 1
        if point:
            scale = 1.0 / math.sqrt((ahead - last_x) ** 2 + (left - last_y) ** 2 + 1e-9)
            own_cos, own_sin = scale * (ahead - last_x), scale * (left - last_y)
            dot = own_cos * last_cos + own_sin * last_sin
            turn = 3 * (own_sin * last_cos - own_cos * last_sin) / (2 + dot)  # near the angle
            heading, last_cos, last_sin = heading + turn, own_cos, own_sin
            features[at], at = heading, at + 1
            if point > 1:
                features[at], at = turn, at + 1
        last_x, last_y = ahead, left


@inline
def _abreast(row: Floats, x: float, y: float) -> float:
    """How far along the row its nearest point is. The row begins just behind the car."""
    least, along = math.inf, 0.0
    for segment in range(min(len(row) - 1, 5)):
        a, b = row[segment], row[segment + 1]
        span_x, span_y, length = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        share = min(max(((x - a[0]) * span_x + (y - a[1]) * span_y) / length**2, 0.0), 1.0)
        gap = (x - a[0] - share * span_x) ** 2 + (y - a[1] - share * span_y) ** 2
        if gap < least:
            least, along = gap, a[2] + share * length
    return along


@inline
def _observe_cones(
    table: Floats, pose: Placement, arc: tuple[float, float], features: Features
) -> None:
    """Each is how far ahead it is, and how far left of the arc (slope, curvature) being driven."""
    x, y, cos, sin = pose
    for slot in range(CONE_SLOTS[-1]):
        features[2 * slot] = _CONES_AHEAD_M
        aside = 1.0 if slot < CONE_SLOTS[1] else -1.0 if slot < CONE_SLOTS[2] else 0.0
        features[2 * slot + 1] = aside * _CONES_ASIDE_M
    for cone in table:
        dx, dy = cone[X] - x, cone[Y] - y
        ahead, left, squared = cos * dx + sin * dy, cos * dy - sin * dx, dx * dx + dy * dy
        left -= arc[0] * ahead + 0.5 * arc[1] * squared
        group = int(cone[BLUENESS] <= 0) + int(cone[BLUENESS] == 0)  # blue, yellow or other
        is_near = (squared <= _CONES_AHEAD_M**2) & (ahead >= -0.3) & (cone[SIGHTINGS] >= 2)
        if not is_near & (abs(left) <= (_OTHERS_ASIDE_M if group == 2 else _CONES_ASIDE_M)):
            continue
        for at in range(2 * CONE_SLOTS[group], 2 * CONE_SLOTS[group + 1], 2):
            held = float(features[at]), float(features[at + 1])
            if ahead < held[0]:
                features[at], features[at + 1] = ahead, left
                ahead, left = held
