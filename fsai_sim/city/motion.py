"""The cars move, and hit each other or a kerb."""

from typing import Any, NamedTuple

from fsai_sim.city.cars import (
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
from fsai_sim.city.roads import Roads
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Plant, advance
from fsai_sim.vehicle.outline import Outline, touches_segment

CHECK_TICKS = 4  # between looks for contact


class Hull(NamedTuple):
    outline: Outline  # about the centre of the body
    centre: float  # ahead of the rear axle
    tips_at: float  # m/s², sideways


@kernel
def roll(roads: Roads, hull: Hull, plant: Plant, cars: Cars, near: Neighbours, ticks: int) -> None:
    """A car's `fate` keeps the first thing that befalls it."""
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
            if _on_kerb(roads, hull.outline, car):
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
def _on_kerb(roads: Roads, body: Outline, car: Any) -> bool:
    kerbs, (first, last), touching = roads.kerbs, kerbs_around(roads, car, False), False
    x, y, cos, sin = car.x, car.y, car.cos, car.sin
    for index in range(first, last):
        k = roads.kerbs_near[index]
        ends = kerbs[k, 0] - x, kerbs[k, 1] - y, kerbs[k, 2] - x, kerbs[k, 3] - y
        touching |= touches_segment(body, cos, sin, *ends)
    return touching
