"""The cars move, and hit each other or a kerb."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.sim.city.cars import (
    COLLIDED,
    DRIVING,
    HIT_KERB,
    TIPPED,
    Cars,
    Neighbours,
    follow_plant,
    kerbs_around,
    to_body,
)
from fsai_sim.sim.city.pieces import PATH_STEPS
from fsai_sim.sim.city.roads import Roads
from fsai_sim.sim.city.settings import AT_REST_MPS, FORWARD, REVERSE
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.outline import Outline, touches_segment
from fsai_sim.support.prefetch import prefetch
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Plant, advance

CHECK_TICKS = 4  # between looks for contact
_LEEWAY_M = 2.0  # that a car may move before its shortlist of kerbs is drawn up again


class Hull(NamedTuple):
    outline: Outline  # about the centre of the body
    centre: float  # ahead of the rear axle
    tips_at: float  # m/s², sideways


@inline
def drive_of(choice: int) -> int:
    """1, 0 or -1. A choice that is unknown is idle."""
    return int(choice == FORWARD) - int(choice == REVERSE)


@kernel
def command(cars: Cars, steering: Floats, choices: Indices, lock: float, commands: Floats) -> None:
    for i in range(len(cars)):
        car, steer, drive = cars[i], min(max(steering[i], -1.0), 1.0), drive_of(choices[i])
        car.swerve, car.steer = steer - car.steer, steer
        commands[0, i], commands[1, i] = steer * lock, drive
        commands[2, i] = drive * car.speed < -AT_REST_MPS


@kernel
def roll(roads: Roads, hull: Hull, plant: Plant, cars: Cars, near: Neighbours, ticks: int) -> None:
    """A car's `fate` keeps the first thing that befalls it."""
    longest = 0
    for i in range(len(cars)):
        first, last = kerbs_around(roads, cars[i], False)
        longest = max(longest, last - first)
        prefetch(roads.kerbs_near, first)
        prefetch(roads.kerbs_near, last)
        path = cars[i].path  # for judging
        prefetch(
            roads.points[path], int(PATH_STEPS * cars[i].station / roads.paths[path].length) + 2
        )
    shortlists = np.empty((len(cars), longest + 1), np.intp)  # each ends with -1
    listed_at = np.full((len(cars), 2), np.inf)
    for tick in range(1, ticks + 1):
        advance(plant)
        if tick % CHECK_TICKS and tick < ticks:
            continue
        for i in range(len(cars)):
            follow_plant(cars[i], plant.state, i, hull.centre)
        for i in range(len(cars)):
            car = cars[i]
            if car.fate != DRIVING:
                continue
            if abs(plant.state[rows.AY, i]) > hull.tips_at:
                car.fate = TIPPED
            if (car.x - listed_at[i, 0]) ** 2 + (car.y - listed_at[i, 1]) ** 2 > _LEEWAY_M**2:
                listed_at[i, 0], listed_at[i, 1] = car.x, car.y
                _shortlist(roads, hull.outline, car, shortlists[i])
            if _on_kerb(roads.kerbs, shortlists[i], hull.outline, car):
                car.fate = HIT_KERB
            for other in range(near.first[i], near.first[i + 1]):
                if overlap(hull.outline, car, cars[near.others[other]]):
                    car.fate = COLLIDED


@inline
def overlap(body: Outline, one: Any, other: Any) -> bool:
    """Two equal rectangles overlap unless a side of one separates them."""
    length, width = body.nose, body.half_width
    if (one.x - other.x) ** 2 + (one.y - other.y) ** 2 > 4 * (length**2 + width**2):
        return False
    cos = abs(one.cos * other.cos + one.sin * other.sin)
    sin = abs(one.cos * other.sin - one.sin * other.cos)
    (x, y), (back_x, back_y) = to_body(one, other.x, other.y), to_body(other, one.x, one.y)
    return bool(
        max(abs(x), abs(back_x)) <= length * (1 + cos) + width * sin
        and max(abs(y), abs(back_y)) <= width * (1 + cos) + length * sin
    )


@inline
def _shortlist(roads: Roads, body: Outline, car: Any, shortlist: Indices) -> None:
    kerbs, (first, last), count = roads.kerbs, kerbs_around(roads, car, False), 0
    twice_reach = 2 * (math.sqrt(body.nose**2 + body.half_width**2) + _LEEWAY_M)
    for index in range(first, last):
        k = shortlist[count] = np.uintp(roads.kerbs_near[np.uintp(index)])
        x1, y1, x2, y2 = kerbs[k, 0], kerbs[k, 1], kerbs[k, 2], kerbs[k, 3]
        count += (abs(x1 + x2 - 2 * car.x) < abs(x2 - x1) + twice_reach) & (
            abs(y1 + y2 - 2 * car.y) < abs(y2 - y1) + twice_reach
        )
    shortlist[count] = -1


@inline
def _on_kerb(kerbs: Floats, shortlist: Indices, body: Outline, car: Any) -> bool:
    x, y, at, touching = car.x, car.y, 0, False
    while shortlist[at] >= 0:
        k = shortlist[at]
        ends = kerbs[k, 0] - x, kerbs[k, 1] - y, kerbs[k, 2] - x, kerbs[k, 3] - y
        touching |= touches_segment(body, car.cos, car.sin, *ends)
        at += 1
    return touching
