"""Corners that a car cannot get round at any speed, by a search over its steering."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.track.car_size import CarSize
from fsai_sim.track.lane import Route
from fsai_sim.track.locate import is_on_lane, locate
from fsai_sim.track.model import Track
from fsai_sim.track.rules import place

_STEP_M = 0.5
_CELL_M = 0.15  # poses that share a cell and a heading step count as one
_CELL_RAD = math.radians(3)
_APPROACH_M = 8.0
_MAX_POSES = 200_000
_TIGHT = 1.2  # of the turning radius: on a wider corner, the centre line itself can be driven
_LISTED = 8


class _Car(NamedTuple):
    nose: float
    tail: float
    half_width: float
    max_curvature: float


def clearance_warnings(track: Track, vehicle: CarSize) -> list[str]:
    lane, body = track.lane, vehicle.body
    car = _Car(body.nose_m, body.tail_m, body.width_m / 2, 1 / vehicle.turning_radius_m)
    tight = lane.stations[np.abs(lane.curvature) * _TIGHT > car.max_curvature]
    blocked = []
    for corner in np.split(tight, np.flatnonzero(np.diff(tight) > _APPROACH_M) + 1):
        if not len(corner):
            continue
        entry, goal = corner[0] - _APPROACH_M, corner[-1] + _APPROACH_M
        reached = _furthest(lane.route, car, *lane.pose_at(entry), entry, goal)
        if reached < goal:
            blocked.append(place(lane.points_at(np.array(np.clip(reached, corner[0], corner[-1])))))
        if len(blocked) > _LISTED:
            blocked[-1] = "and more"
            break
    if not blocked:
        return []
    return [
        f"the car (turning radius {vehicle.turning_radius_m:.2f} m) cannot clear the corner at "
        + ", ".join(blocked)
    ]


@inline
def _fits(route: Route, car: _Car, x: float, y: float, yaw: float, station: float) -> bool:
    cos, sin = math.cos(yaw), math.sin(yaw)
    for along in (car.nose, 0.0, car.nose / 2, -car.tail):
        for across in (car.half_width, -car.half_width):
            px, py = x + cos * along - sin * across, y + sin * along + cos * across
            if not is_on_lane(route, px, py, station):
                return False
    return True


@kernel
def _furthest(
    route: Route, car: _Car, x: float, y: float, yaw: float, entry: float, goal: float
) -> float:
    """The furthest station that the car reaches, entering anywhere across the lane."""
    stack = [
        (x - math.sin(yaw) * offset, y + math.cos(yaw) * offset, yaw, entry)
        for offset in np.arange(-2.0, 2.01, 0.25)
    ]
    seen = {(0, 0, 0)}
    seen.clear()
    furthest = entry
    while stack and furthest < goal:
        if len(seen) > _MAX_POSES:  # so much room to manoeuvre is no dead end
            return goal
        from_x, from_y, from_yaw, from_station = stack.pop()
        for lock in (-1.0, 1.0, 0.0):
            turn = lock * car.max_curvature * _STEP_M
            to_x = from_x + _STEP_M * math.cos(from_yaw + turn / 2)
            to_y = from_y + _STEP_M * math.sin(from_yaw + turn / 2)
            to_yaw = from_yaw + turn
            cell = (
                round((to_x - x) / _CELL_M),
                round((to_y - y) / _CELL_M),
                round(to_yaw / _CELL_RAD),
            )
            if cell in seen:
                continue
            station, _ = locate(route, to_x, to_y, from_station)
            if station > from_station - _STEP_M / 2 and _fits(
                route, car, to_x, to_y, to_yaw, station
            ):
                seen.add(cell)
                stack.append((to_x, to_y, to_yaw, station))
                furthest = max(furthest, station)
    return furthest
