"""Cells by bearing, from the centre of the body, each with the nearness of what it holds.

Nearness is 1 / distance, and 0 for nothing. For a straight edge it is linear in the ray's
direction, so a whole group of cells takes a few vector instructions and no division.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.sim.city.cars import Cars, Neighbours, kerbs_around, on_route, to_body
from fsai_sim.sim.city.roads import Roads
from fsai_sim.sim.city.settings import MAX_CELLS, Senses
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.outline import Outline

CAR, WAYPOINT, KERB, OWNER, _COS, _SIN = range(6)
_GROUP = 40  # cells: a fixed count compiles to whole vectors
_CACHE_LINE = 64  # bytes
_WAYPOINT_RADIUS_M = 0.5
_ROUGH_RAD = 0.006
_SEAM_M = 1e-9  # so that no ray slips between two edges
_TOUCHING = 1e12  # the nearness of a car that covers the sensor


class _Pose(NamedTuple):
    """A copy stays in registers, where a car's record is read again after each store."""

    x: float
    y: float
    cos: float
    sin: float


class Grid(NamedTuple):
    # Rows of MAX_CELLS, end to end: the constant spacing proves to the compiler that they do not
    # overlap. They hold the view of the car that looked last.
    rows: Floats
    kerbs: Floats  # room for those around one car, in its frame: x1, y1, x2, y2, end to end
    sides: Indices  # room to list which of them are in view on its right, and on its left
    blind_slope: float  # it sees nothing that is further behind than this times its distance aside
    cells: int
    half_view: float
    per_rad: float  # cells
    reach: float
    kerbs_hide: bool


def bearings_of(senses: Senses) -> Floats:
    """Of the cells' middles, from right to left."""
    return np.radians((np.arange(senses.cells) + 0.5) * senses.cell_deg - senses.view_deg)


def grid_of(senses: Senses, roads: Roads) -> Grid:
    view, cell = math.radians(senses.view_deg), math.radians(senses.cell_deg)
    size, bearings = (_SIN + 1) * MAX_CELLS, bearings_of(senses)
    memory = np.zeros(size + _CACHE_LINE)  # a vector that straddles two lines costs double
    rows = memory[-memory.ctypes.data % _CACHE_LINE // memory.itemsize :][:size].reshape(
        _SIN + 1, -1
    )
    rows[_COS:, : senses.cells] = np.cos(bearings), np.sin(bearings)
    most = np.ptp(roads.kerb_lists, axis=2).max()
    room = np.zeros(4 * most), np.zeros((2, most), np.intp)
    slope = math.tan(max(view - math.pi / 2, 0.0))
    return Grid(
        rows.ravel(), *room, slope, senses.cells, view, 1 / cell, senses.range_m, senses.kerbs_hide
    )


def distances_in(grid: Grid) -> Floats:
    """A row for each channel, with inf for nothing."""
    with np.errstate(divide="ignore"):
        return 1 / grid.rows.reshape(-1, MAX_CELLS)[:OWNER, : grid.cells]


@inline
def slot(row: int, cell: int) -> Any:
    """Unsigned, or numba's test for a negative index would keep a loop from vectorising."""
    return np.uintp(row * MAX_CELLS + cell)


@inline
def look(grid: Grid, roads: Roads, body: Outline, cars: Cars, near: Neighbours, i: int) -> None:
    """Fills each channel's row, and `OWNER` with the number of the car in each cell, or -1."""
    car, rows, least = cars[i], grid.rows, 1 / grid.reach
    for first in range(0, grid.cells, _GROUP):
        for step in range(_GROUP):
            cell = first + step
            rows[slot(CAR, cell)] = rows[slot(WAYPOINT, cell)] = rows[slot(KERB, cell)] = 0.0
    _see_kerbs(grid, roads, car)
    _see_waypoint(grid, *to_body(car, *on_route(roads, car, car.to_waypoint)))
    for index in range(near.first[i], near.first[i + 1]):
        _see_car(grid, body, car, cars[near.others[index]], float(near.others[index]))

    for first in range(0, grid.cells, _GROUP):
        for step in range(_GROUP):
            cell = first + step
            seen, kerb = rows[slot(CAR, cell)], rows[slot(KERB, cell)]
            waypoint, owner = rows[slot(WAYPOINT, cell)], rows[slot(OWNER, cell)]
            wall = kerb if grid.kerbs_hide & (kerb > least) else least
            rows[slot(CAR, cell)] = seen if seen >= wall else 0.0
            rows[slot(OWNER, cell)] = owner if seen >= wall else -1.0
            rows[slot(WAYPOINT, cell)] = waypoint * ((waypoint >= seen) & (waypoint >= wall))
            rows[slot(KERB, cell)] = kerb if (kerb >= seen) & (kerb >= least) else 0.0


@inline
def _see_kerbs(grid: Grid, roads: Roads, car: Any) -> None:
    """It first lists those in view on each side, without branches, which would be mispredicted."""
    kerbs, listed, slope, right, left = roads.kerbs, grid.kerbs, grid.blind_slope, 0, 0
    first, last = kerbs_around(roads, car, True)
    pose, on_right, on_left = _Pose(car.x, car.y, car.cos, car.sin), grid.sides[0], grid.sides[1]
    for index in range(first, last):
        kerb, at = np.uintp(roads.kerbs_near[np.uintp(index)]), 4 * (index - first)
        x1, y1 = to_body(pose, kerbs[kerb, 0], kerbs[kerb, 1])
        x2, y2 = to_body(pose, kerbs[kerb, 2], kerbs[kerb, 3])
        listed[at], listed[at + 1], listed[at + 2], listed[at + 3] = x1, y1, x2, y2
        on_right[np.uintp(right)] = on_left[np.uintp(left)] = at
        twice_reach = 2 * grid.reach + abs(x2 - x1) + abs(y2 - y1)
        counts = (x1 + x2) ** 2 + (y1 + y2) ** 2 < twice_reach**2
        counts &= (x1 > -slope * abs(y1)) | (x2 > -slope * abs(y2))
        counts &= x1 * y2 > y1 * x2  # from the road, one that faces away is behind another
        right += counts & ((y1 <= 0.0) | (y2 <= 0.0))
        left += counts & ((y1 >= 0.0) | (y2 >= 0.0))
    middle = grid.cells // 2
    for side, count, cells in (
        (0, right, (0, middle)),
        (1, left, (middle // _GROUP * _GROUP, grid.cells)),
    ):
        for k in range(count):
            at = grid.sides[side, k]
            ends = listed[at], listed[at + 1], listed[at + 2], listed[at + 3]
            _see_edge(grid.rows, KERB, cells, ends, -1.0)


@inline
def _see_edge(
    rows: Floats, row: int, cells: tuple[int, int], ends: tuple[float, ...], owner: float
) -> None:
    x1, y1, x2, y2 = ends
    area = x1 * y2 - y1 * x2
    side, per_area = math.copysign(1.0, area), area / (area * area + 1e-30)  # 0 if seen end on
    by_cos, by_sin = (y2 - y1) * per_area, (x1 - x2) * per_area
    x1, y1, x2, y2 = side * x1, side * y1, side * x2, side * y2
    for first in range(cells[0], cells[1], _GROUP):
        for step in range(_GROUP):
            cell = first + step
            cos, sin, known = rows[slot(_COS, cell)], rows[slot(_SIN, cell)], rows[slot(row, cell)]
            between = (x1 * sin - y1 * cos >= -_SEAM_M) & (y2 * cos - x2 * sin >= -_SEAM_M)
            nearness = by_cos * cos + by_sin * sin
            nearness = nearness if between else 0.0
            nearer = nearness > known
            rows[slot(row, cell)] = nearness if nearer else known
            if row == CAR:
                before = rows[slot(OWNER, cell)]
                rows[slot(OWNER, cell)] = owner if nearer else before


@inline
def _see_car(grid: Grid, body: Outline, car: Any, other: Any, number: float) -> None:
    """The end and the side that meet at its nearest corner."""
    (x, y), (from_x, from_y) = to_body(car, other.x, other.y), to_body(other, car.x, car.y)
    cos, sin = car.cos * other.cos + car.sin * other.sin, car.cos * other.sin - car.sin * other.cos
    along, across = math.copysign(body.nose, from_x), math.copysign(body.half_width, from_y)
    x, y = x + along * cos - across * sin, y + along * sin + across * cos
    cells = 0, grid.cells
    _see_edge(grid.rows, CAR, cells, (x, y, x + 2 * across * sin, y - 2 * across * cos), number)
    _see_edge(grid.rows, CAR, cells, (x, y, x - 2 * along * cos, y - 2 * along * sin), number)
    if abs(from_x) <= body.nose and abs(from_y) <= body.half_width:
        for cell in range(grid.cells):
            grid.rows[slot(CAR, cell)], grid.rows[slot(OWNER, cell)] = _TOUCHING, number


@inline
def _see_waypoint(grid: Grid, x: float, y: float) -> None:
    """In every cell that its disc may cover."""
    distance, radius = math.sqrt(x * x + y * y), _WAYPOINT_RADIUS_M
    half = radius / math.sqrt(distance**2 - radius**2) if distance > 1.1 * radius else math.pi
    middle, half = _rough_bearing(x, y) + grid.half_view, half + _ROUGH_RAD
    first, last = (middle - half) * grid.per_rad, (middle + half) * grid.per_rad
    for step in range(math.floor(first), math.floor(last) + 1):
        cell = step
        if not 0 <= step < grid.cells:  # it may come round to the view's other end
            cell = int(step + 0.5 - math.copysign(math.tau * grid.per_rad, step))
        if 0 <= cell < grid.cells:
            grid.rows[slot(WAYPOINT, cell)] = 1 / (distance + 1 / _TOUCHING)


@inline
def _rough_bearing(x: float, y: float) -> float:
    """Within `_ROUGH_RAD`, at a tenth of the cost of atan2."""
    t = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-12)
    angle = math.pi / 4 + t * (0.9724 - 0.1919 * t * t)
    angle = angle if x >= 0.0 else math.pi - angle
    return math.copysign(angle, y)
