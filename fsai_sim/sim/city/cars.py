"""What the world knows of each car: where it is on its route, and which others are near."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.city.pieces import PATH_STEPS
from fsai_sim.sim.city.roads import STRETCHES, Roads
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.prefetch import prefetch
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.vehicle import rows

# How a trip ended.
DRIVING, ARRIVED, COLLIDED, HIT_KERB, TIPPED, LOST, TIMED_OUT = range(7)

CAR = np.dtype(
    [
        # Cars meet only those of their own town. Several towns may share a layout.
        *((name, np.int64) for name in ("town", "layout", "path", "next_path", "later_path")),
        *((name, np.int64) for name in ("fate", "crossed", "meetings", "steps", "waypoints")),
        *((name, np.int64) for name in ("violations", "collisions", "kerb_hits")),
        *((name, np.float64) for name in ("x", "y", "cos", "sin", "speed", "yaw_rate")),
        *((name, np.float64) for name in ("station", "offset", "to_waypoint", "steer")),
        *((name, np.float64) for name in ("trip_m", "trip_s", "still_s", "swerve", "reward_sum")),
        *((name, np.bool_) for name in ("meeting", "fresh", "gone", "filtered")),
    ],
    align=True,
)
Cars = NDArray[Any]  # of CAR; x and y are the centre of the body


class Neighbours(NamedTuple):
    first: Indices  # where each car's list begins, and the last one's end
    others: Indices


@inline
def follow_plant(car: Any, state: Floats, i: int, centre: float) -> None:
    car.cos, car.sin = cos_and_sin(state[rows.YAW, i])
    car.x, car.y = state[rows.X, i] + centre * car.cos, state[rows.Y, i] + centre * car.sin
    car.speed, car.yaw_rate = state[rows.VX, i], state[rows.YAW_RATE, i]


@inline
def to_body(car: Any, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - car.x, y - car.y
    return car.cos * dx + car.sin * dy, car.cos * dy - car.sin * dx


@inline
def on_path(roads: Roads, path: int, station: float) -> tuple[float, float, float, float]:
    """A point and the direction there. Past its ends, a path goes straight on."""
    per_m, points = PATH_STEPS / roads.paths[path].length, roads.points
    step = min(max(int(station * per_m), 0), PATH_STEPS - 1)
    x, y, share = points[path, step, 0], points[path, step, 1], station * per_m - step
    dx, dy = points[path, step + 1, 0] - x, points[path, step + 1, 1] - y
    return x + share * dx, y + share * dy, dx * per_m, dy * per_m


@inline
def on_route(roads: Roads, car: Any, ahead: float) -> tuple[float, float]:
    path, station = car.path, car.station + ahead
    for onward in (car.next_path, car.later_path):
        if station > roads.paths[path].length:
            path, station = onward, station - roads.paths[path].length
    return on_path(roads, path, station)[:2]


@kernel
def route_ahead(roads: Roads, cars: Cars, i: int, distances: Floats) -> Floats:
    points = np.empty((len(distances), 2))
    for row in range(len(distances)):
        points[row, 0], points[row, 1] = on_route(roads, cars[i], distances[row])
    return points


@inline
def kerbs_around(roads: Roads, car: Any, in_sight: bool) -> tuple[int, int]:
    """Where they begin and end in `kerbs_near`."""
    stretch = min(
        max(int(STRETCHES * car.station / roads.paths[car.path].length), 0), STRETCHES - 1
    )
    lists = roads.kerb_lists
    return lists[car.path, stretch, 0], lists[car.path, stretch, 1 + in_sight]


@inline
def prefetch_roads(roads: Roads, car: Any) -> None:
    """Its list of kerbs, and a piece's length of its route: a cache line at a time."""
    first, last = kerbs_around(roads, car, True)
    for index in range(0, 64, 16):
        prefetch(roads.kerbs_near, min(first + index, last))
    here = PATH_STEPS * car.station / roads.paths[car.path].length
    for step in range(0, PATH_STEPS + 1, 4):
        prefetch(roads.points[car.path if step + 4 > here else car.next_path], step)


@kernel
def find_neighbours(cars: Cars, reach: float) -> tuple[Indices, Indices]:
    """Through a hash of square cells, so that the cost a car does not grow with the city."""
    count, per_m, mask = len(cars), 0.5 / reach, 1
    while mask < 4 * count:
        mask = 2 * mask + 1
    heads, links = np.full(mask + 1, -1), np.full(count, -1)
    for i in range(count):
        car = cars[i]
        if not car.gone:
            bucket = _hash(car.town, math.floor(car.x * per_m), math.floor(car.y * per_m)) & mask
            links[i], heads[bucket] = heads[bucket], i
    first, others, found = np.zeros(count + 1, np.intp), np.empty(8 * count, np.intp), 0
    for i in range(count):
        if found + count > len(others):
            others = np.concatenate((others, others))
        car = cars[i]
        # Cells are twice the reach wide, so four of them hold all that is within it.
        column, row = math.floor(car.x * per_m - 0.5), math.floor(car.y * per_m - 0.5)
        for around in range(0 if car.gone else 4):
            j = heads[_hash(car.town, column + (around >> 1), row + (around & 1)) & mask]
            while j >= 0:
                other, others[found] = cars[j], j
                close = (other.x - car.x) ** 2 + (other.y - car.y) ** 2 < reach**2
                found += close & (j != i) & (other.town == car.town)
                j = links[j]
        first[i + 1] = found
    return first, others[:found]


@inline
def _hash(town: int, column: int, row: int) -> int:
    """The four cells of a square differ in their last two bits, so never share a bucket."""
    block = town * 7_368_787 + (column >> 1) * 15_485_863 + (row >> 1) * 32_452_843
    return 4 * block + 2 * (column & 1) + (row & 1)
