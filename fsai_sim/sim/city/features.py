"""A policy's inputs, ordered as in config/city/default.yaml. It learns only of cars in its grid."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.inputs.readings import Features
from fsai_sim.sim.city.cars import Cars, Neighbours, on_path, prefetch_roads, to_body
from fsai_sim.sim.city.grid_sensor import CAR, KERB, OWNER, WAYPOINT, Grid, look, slot
from fsai_sim.sim.city.pieces import BOX_M, PIECE_M
from fsai_sim.sim.city.roads import Roads
from fsai_sim.sim.city.settings import (
    BASIC_INPUTS,
    INPUTS_A_CAR,
    INPUTS_A_POINT,
    MOTION_INPUTS,
    POINT_M,
    UNIT_M,
)
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Indices
from fsai_sim.support.outline import Outline

_ROOM_M, _IN_THE_WAY_M = 5.0, 2.4
_FORESIGHT_STEPS, _FORESIGHT_STEP_S = 9, 0.4
_TURN_KEPT = 0.75  # of another car's yaw rate, in each step of foresight
_FOCUS_M = 6.0  # ahead: the cars nearest to there are tracked
_MAX_JUNCTION_M, _MAX_STILL_S = 25.0, 15.0


class FeatureLayout(NamedTuple):
    pool: int
    frames: int
    route_points: int
    tracked_cars: int


@kernel
def sense(
    grid: Grid,
    inputs: FeatureLayout,
    roads: Roads,
    body: Outline,
    cars: Cars,
    near: Neighbours,
    which: Indices,
    features: Features,
) -> None:
    """Older frames move along within `features`."""
    seen = np.empty(grid.cells, np.intp)
    for number, i in enumerate(which):
        prefetch_roads(roads, cars[which[min(number + 2, len(which) - 1)]])
        car, row = cars[i], features[i]
        look(grid, roads, body, cars, near, i)
        at = _stack_frames(grid, inputs, car.fresh, row)
        car.fresh = False
        row[at], row[at + 1], row[at + 2] = math.atan2(car.sin, car.cos), car.speed, car.offset
        at += BASIC_INPUTS
        in_sight = seen[: _nearest_first(grid, cars, near, i, seen)]
        if inputs.route_points:
            _describe_motion(roads, car, row[at:])
            at += MOTION_INPUTS
            points = row[at : at + INPUTS_A_POINT * inputs.route_points]
            _describe_route(roads, cars, car, in_sight, points)
            at += len(points)
        _describe_cars(cars, car, in_sight[: inputs.tracked_cars], row[at:])


@inline
def _stack_frames(grid: Grid, inputs: FeatureLayout, fresh: bool, row: Features) -> int:
    bins = grid.cells // inputs.pool
    size = 3 * bins
    for frame in range(inputs.frames - 1, 0, -1):
        _copy(row[(frame - 1) * size : frame * size], row[frame * size :])
    rows, least = grid.rows, 1 / grid.reach
    for each in range(bins):
        car = waypoint = kerb = least
        for cell in range(each * inputs.pool, (each + 1) * inputs.pool):
            car, kerb = _larger(car, rows[slot(CAR, cell)]), _larger(kerb, rows[slot(KERB, cell)])
            waypoint = _larger(waypoint, rows[slot(WAYPOINT, cell)])
        row[CAR * bins + each], row[KERB * bins + each] = 1 - least / car, 1 - least / kerb
        row[WAYPOINT * bins + each] = 1 - least / waypoint
    for frame in range(1, inputs.frames if fresh else 0):
        _copy(row[:size], row[frame * size :])
    return inputs.frames * size


@inline
def _larger(one: float, other: float) -> float:
    """One instruction. `max` also looks for NaN."""
    return one if one > other else other


@inline
def _copy(source: Features, target: Features) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inline
def _from_focus(car: Any, other: Any) -> float:
    x, y = to_body(car, other.x, other.y)
    return (x - _FOCUS_M) ** 2 + y * y


@inline
def _nearest_first(grid: Grid, cars: Cars, near: Neighbours, i: int, seen: Indices) -> int:
    car, count = cars[i], 0
    for index in range(near.first[i], near.first[i + 1]):
        owner, cells = near.others[index], 0
        for cell in range(grid.cells):
            cells += grid.rows[slot(OWNER, cell)] == owner
        if cells:
            at, gap = count, _from_focus(car, cars[owner])
            while at and _from_focus(car, cars[seen[at - 1]]) > gap:
                seen[at], at = seen[at - 1], at - 1
            seen[at], count = owner, count + 1
    return count


@inline
def _describe_motion(roads: Roads, car: Any, row: Features) -> None:
    here, onward, mouth = roads.paths[car.path], roads.paths[car.next_path], PIECE_M / 2 - BOX_M
    to_junction, on_ring = _MAX_JUNCTION_M, False
    if here.in_junction and car.station < here.length - mouth:
        to_junction, on_ring = mouth - car.station, here.on_ring
    elif onward.in_junction:
        to_junction, on_ring = mouth + here.length - car.station, onward.on_ring
    row[0], row[1], row[2], row[3] = car.cos, car.sin, car.steer, car.yaw_rate
    row[4] = min(car.still_s / _MAX_STILL_S, 1.0)
    row[5] = 1.0 - min(to_junction / _MAX_JUNCTION_M, 1.0)
    row[6] = on_ring and to_junction < _MAX_JUNCTION_M


@inline
def _describe_route(roads: Roads, cars: Cars, car: Any, in_sight: Indices, row: Features) -> None:
    """Rows of x, y, how near another car is now, and how soon one will be there."""
    count = len(row) // INPUTS_A_POINT
    xs, ys, near, soon = row[:count], row[count:], row[2 * count :], row[3 * count :]
    path, onward, later, station = car.path, car.next_path, car.later_path, car.station
    left = right = 0.0
    for point in range(count):
        station += POINT_M
        if station > roads.paths[path].length and onward >= 0:
            path, onward, later, station = onward, later, -1, station - roads.paths[path].length
        x, y = to_body(car, *on_path(roads, path, station)[:2])
        xs[point], ys[point], near[point], soon[point] = x, y, 0.0, 0.0
        left, right = _larger(left, y), _larger(right, -y)
    for index in range(len(in_sight)):
        other = cars[in_sight[index]]
        x, y = to_body(car, other.x, other.y)
        for point in range(count if -right - _ROOM_M < y < left + _ROOM_M else 0):
            distance = math.sqrt((xs[point] - x) ** 2 + (ys[point] - y) ** 2)
            near[point] = _larger(near[point], 1.0 - distance * (1 / _ROOM_M))
        cos = car.cos * other.cos + car.sin * other.sin
        sin = car.cos * other.sin - car.sin * other.cos
        turn, travel = other.yaw_rate * _FORESIGHT_STEP_S, other.speed * _FORESIGHT_STEP_S
        for step in range(_FORESIGHT_STEPS if travel else 1):
            by_cos, by_sin = 1 - turn**2 * 0.5, turn - turn**3 * (1 / 6)  # near enough
            cos, sin = cos * by_cos - sin * by_sin, sin * by_cos + cos * by_sin
            x, y, turn = x + travel * cos, y + travel * sin, turn * _TURN_KEPT
            if (-right - _IN_THE_WAY_M < y) & (y < left + _IN_THE_WAY_M) & (x > -_IN_THE_WAY_M):
                urgency = 1 - step * (1 / _FORESIGHT_STEPS)
                for point in range(count):
                    there = (xs[point] - x) ** 2 + (ys[point] - y) ** 2 < _IN_THE_WAY_M**2
                    soon[point] = _larger(soon[point], urgency * there)


@inline
def _describe_cars(cars: Cars, car: Any, tracked: Indices, row: Features) -> None:
    for at in range(len(row)):
        row[at] = 0.0
    for index in range(len(tracked)):
        other, at = cars[tracked[index]], index * INPUTS_A_CAR
        x, y = to_body(car, other.x, other.y)
        row[at] = 1.0 / (1.0 + math.sqrt(x * x + y * y) / UNIT_M)
        row[at + 1], row[at + 2] = x / UNIT_M, y / UNIT_M
        row[at + 3] = car.cos * other.cos + car.sin * other.sin
        row[at + 4] = car.cos * other.sin - car.sin * other.cos
        row[at + 5], row[at + 6] = other.speed / UNIT_M, other.yaw_rate
