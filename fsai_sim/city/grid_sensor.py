"""Cells by bearing, from the centre of the body, each with the distance to what it holds."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.city.cars import Cars, Neighbours, kerbs_around, on_route, to_body
from fsai_sim.city.roads import Roads
from fsai_sim.city.settings import Senses
from fsai_sim.sensors.rays import distance_to_segment, fan_of
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.vehicle.outline import Outline

CAR, WAYPOINT, KERB = range(3)
_WAYPOINT_RADIUS_M = 0.5
_ROUGH_RAD = 0.006


class Grid(NamedTuple):
    fan: Floats
    cells: int
    half_view: float
    per_rad: float  # cells
    reach: float
    kerbs_hide: bool


def bearings_of(senses: Senses) -> Floats:
    """Of the cells' middles, from right to left."""
    return np.radians((np.arange(senses.cells) + 0.5) * senses.cell_deg - senses.view_deg)


def grid_of(senses: Senses) -> Grid:
    view, cell = math.radians(senses.view_deg), math.radians(senses.cell_deg)
    fan = fan_of(bearings_of(senses))
    return Grid(fan, senses.cells, view, 1 / cell, senses.range_m, senses.kerbs_hide)


@inline
def look(
    grid: Grid,
    roads: Roads,
    body: Outline,
    cars: Cars,
    near: Neighbours,
    i: int,
    ranges: Floats,
    owners: Indices,
) -> None:
    """Fills a row of `ranges` for each channel, with inf for nothing, and the car in each cell."""
    car = cars[i]
    cars_row, waypoint_row, kerb_row = ranges[CAR], ranges[WAYPOINT], ranges[KERB]
    for cell in range(grid.cells):
        cars_row[cell] = waypoint_row[cell] = kerb_row[cell] = math.inf
        owners[cell] = -1
    first, last = kerbs_around(roads, car, True)
    for index in range(first, last):
        _see_kerb(grid, car, roads.kerbs, roads.kerbs_near[index], kerb_row)

    x, y = to_body(car, *on_route(roads, car, car.to_waypoint))
    distance = math.sqrt(x * x + y * y)
    if distance <= grid.reach:
        first, last = _steps_across(grid, x, y, _WAYPOINT_RADIUS_M)
        for step in range(first, last):
            cell = _cell_at(grid, step)
            if cell >= 0:
                ranges[WAYPOINT, cell] = distance
    for index in range(near.first[i], near.first[i + 1]):
        _see_car(grid, body, car, cars[near.others[index]], near.others[index], ranges, owners)

    for cell in range(grid.cells):  # without branches, which would be hard to predict
        seen, waypoint, kerb = cars_row[cell], waypoint_row[cell], kerb_row[cell]
        wall = kerb if grid.kerbs_hide else math.inf
        cars_row[cell] = seen if seen <= wall else math.inf
        owners[cell] = owners[cell] if seen <= wall else -1
        waypoint_row[cell] = waypoint if (waypoint <= seen) & (waypoint <= wall) else math.inf
        kerb_row[cell] = kerb if (kerb <= seen) & (kerb <= grid.reach) else math.inf


@inline
def _rough_bearing(x: float, y: float) -> float:
    """Within `_ROUGH_RAD`, at a tenth of the cost of atan2."""
    t = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-12)
    angle = math.pi / 4 + t * (0.9724 - 0.1919 * t * t)
    angle = angle if x >= 0.0 else math.pi - angle
    return math.copysign(angle, y)


@inline
def _see_kerb(grid: Grid, car: Any, kerbs: Floats, kerb: int, row: Floats) -> None:
    x1, y1 = to_body(car, kerbs[kerb, 0], kerbs[kerb, 1])
    x2, y2 = to_body(car, kerbs[kerb, 2], kerbs[kerb, 3])
    if (x1 + x2) ** 2 + (y1 + y2) ** 2 > (2 * grid.reach + abs(x2 - x1) + abs(y2 - y1)) ** 2:
        return
    one, other = _rough_bearing(x1, y1), _rough_bearing(x2, y2)
    if x1 * y2 < y1 * x2:
        one, other = other, one
    if other < one - 2 * _ROUGH_RAD:  # it passes behind the car
        other += math.tau
    for turn in range(1 + (other + _ROUGH_RAD > math.pi)):
        shift = grid.half_view - turn * math.tau
        first = max(int((one - _ROUGH_RAD + shift) * grid.per_rad + 0.5), 0)
        last = min(int((other + _ROUGH_RAD + shift) * grid.per_rad + 0.5), grid.cells)
        for cell in range(first, last):
            distance = distance_to_segment(grid.fan[0, cell], grid.fan[1, cell], x1, y1, x2, y2)
            row[cell] = min(row[cell], distance)


@inline
def _steps_across(grid: Grid, x: float, y: float, radius: float) -> tuple[int, int]:
    """The cells that a disc may cover, numbered on past the ends of the view."""
    distance = math.sqrt(x * x + y * y)
    half = radius / math.sqrt(distance**2 - radius**2) if distance > 1.1 * radius else math.pi
    middle, half = _rough_bearing(x, y) + grid.half_view, half + _ROUGH_RAD
    return math.floor((middle - half) * grid.per_rad), math.floor(
        (middle + half) * grid.per_rad
    ) + 1


@inline
def _cell_at(grid: Grid, step: int) -> int:
    """-1 outside the view."""
    if not 0 <= step < grid.cells:
        step = int(step + 0.5 - math.copysign(math.tau * grid.per_rad, step))
    return step if 0 <= step < grid.cells else -1


@inline
def _see_car(
    grid: Grid, body: Outline, car: Any, other: Any, number: int, ranges: Floats, owners: Indices
) -> None:
    x, y = to_body(car, other.x, other.y)
    from_x, from_y = to_body(other, car.x, car.y)
    cos, sin = car.cos * other.cos + car.sin * other.sin, car.sin * other.cos - car.cos * other.sin
    first, last = _steps_across(grid, x, y, math.sqrt(body.nose**2 + body.half_width**2))
    for step in range(first, last):
        cell = _cell_at(grid, step)
        if cell < 0:
            continue
        # In the other's frame, a ray is inside it while it is between both pairs of sides.
        per_x = 1.0 / (cos * grid.fan[0, cell] - sin * grid.fan[1, cell] + 1e-12)
        per_y = 1.0 / (sin * grid.fan[0, cell] + cos * grid.fan[1, cell] + 1e-12)
        span_x, span_y = body.nose * abs(per_x), body.half_width * abs(per_y)
        enters = max(-from_x * per_x - span_x, -from_y * per_y - span_y, 0.0)
        leaves = min(-from_x * per_x + span_x, -from_y * per_y + span_y)
        if enters <= min(leaves, grid.reach, ranges[CAR, cell]):
            ranges[CAR, cell], owners[cell] = enters, number
