"""Cars that follow rules, at traffic lights that detect them: what the policy is compared with.

Each junction has two phases, east-west and north-south. A left turn gives way to oncoming cars,
and no car enters a junction that it could not leave.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from fsai_sim.sim.city.cars import Cars, Neighbours, on_route, to_body
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.pieces import BOX_M, LANE_M, PIECE_M, STEPS
from fsai_sim.sim.city.roads import Roads
from fsai_sim.sim.city.world import World
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.command import command_for_acceleration

_STOP_LINE_M = PIECE_M / 2 - BOX_M - 2.0  # along a path, for the centre of the body
_CLEAR_M = 5.0  # past the middle of its path, a car is out of the others' way
_DETECTOR_M, _GAP_S = 28.0, 3.0
_BRAKING, _CORNERING = 4.0, 4.5  # m/s²
_SPACING_M, _IN_LANE_M, _STEP_M, _STEPS = 5.0, 2.0, 1.0, 22
_Seconds = Annotated[float, within(0, 600)]


class LightSettings(Settings, frozen=True):
    min_green_s: _Seconds = 3.0
    max_green_s: _Seconds = 15.0  # while the other phase waits
    amber_s: _Seconds = 2.0


class _Driving(NamedTuple):
    period: float
    wheelbase: float
    centre: float
    top_speed: float


def stop_lines_of(layout: Layout) -> Floats:
    """Across each lane into a junction, as rows of x1, y1, x2, y2."""
    lines = []
    for piece in layout.pieces:
        for arm in piece.open_arms if piece.is_junction else ():
            outward, right = np.array(STEPS[arm]), np.array(STEPS[(arm + 1) % 4])
            middle = PIECE_M * np.array(piece.at) + BOX_M * outward
            lines.append([*middle, *(middle + LANE_M * right)])
    return np.reshape(lines, (-1, 4))


class LightsDriver:
    def __init__(self, world: World, settings: LightSettings) -> None:
        self._world, vehicle = world, world.settings.vehicle
        self._timing = settings.min_green_s, settings.max_green_s, settings.amber_s
        top_speed = vehicle.drive.max_rpm / vehicle.rpm_per_mps
        self._driving = _Driving(
            world.settings.period_s, vehicle.wheelbase_m, world.hull.centre, top_speed
        )
        self._lights = np.zeros((world.roads.paths["piece"].max() + 1, 2))  # phase, its seconds
        self._admitted = np.full(len(world.everyone), -1)  # to which path
        ways = world.roads.paths[world.roads.paths["in_junction"]]
        self._entries = np.unique(np.column_stack([ways["piece"], ways["entry"]]), axis=0)

    @property
    def signals(self) -> str:
        """G, A or R (green, amber or red) for each of `stop_lines_of`."""
        pieces, arms = self._entries.T
        phases, seconds = self._lights[pieces].T
        is_own, is_changing = arms % 2 == phases, seconds < 0
        return "".join(np.select([is_own & ~is_changing, ~is_own & is_changing], ["G", "A"], "R"))

    def decide(self) -> None:
        world, period = self._world, self._driving.period
        shared = world.roads, world.cars, world.near
        stops = _admit(*shared, self._lights, self._admitted, self._timing, period)
        for i, (steer, wanted) in enumerate(_drive(*shared, self._driving, stops).tolist()):
            speed = float(world.cars["speed"][i])
            acceleration = (wanted - speed) / period if wanted > 0 else -math.inf
            command = command_for_acceleration(world.settings.vehicle, steer, acceleration, speed)
            world.plant.commands[:, i] = command


@inline
def _approach(roads: Roads, car: Any) -> tuple[int, float]:
    """The path through the junction that it is at, or -1, and its distance to the stop line."""
    here = roads.paths[car.path]
    if here.in_junction and car.station < here.length / 2 + _CLEAR_M:
        return car.path, _STOP_LINE_M - car.station
    if roads.paths[car.next_path].in_junction:
        return car.next_path, _STOP_LINE_M + here.length - car.station
    return -1, math.inf


@kernel
def _admit(
    roads: Roads,
    cars: Cars,
    near: Neighbours,
    lights: Floats,
    admitted: Indices,
    timing: tuple[float, float, float],
    period: float,
) -> Floats:
    """Runs the lights. Returns the distance at which each car must stop."""
    crossing, arriving = np.zeros((len(lights), 16)), np.zeros((len(lights), 16))
    first, stops = np.full((len(lights), 4), np.inf), np.full(len(cars), np.inf)
    for i in range(len(cars)):
        path, distance = _approach(roads, cars[i])
        if path != admitted[i]:
            admitted[i] = -1
        if path >= 0:
            way = roads.paths[path]
            if admitted[i] >= 0:
                crossing[way.piece, 4 * way.entry + way.exit] = 1.0
            else:
                first[way.piece, way.entry] = min(first[way.piece, way.entry], distance)
                stops[i] = distance
    for piece in range(len(lights)):
        phase, seconds = int(lights[piece, 0]), lights[piece, 1] + period
        served = min(first[piece, phase], first[piece, phase + 2]) < _DETECTOR_M
        waiting = min(first[piece, 1 - phase], first[piece, 3 - phase]) < _DETECTOR_M
        if waiting and seconds >= timing[0] and (seconds >= timing[1] or not served):
            phase, seconds = 1 - phase, -timing[2]
        lights[piece, 0], lights[piece, 1] = phase, seconds

    for turning_left in (False, True):
        for i in range(len(cars)):
            car, (path, distance) = cars[i], _approach(roads, cars[i])
            way = roads.paths[path]
            if path < 0 or admitted[i] >= 0 or distance > first[way.piece, way.entry]:
                continue
            if ((way.exit - way.entry) % 4 == 3) != turning_left:
                continue
            own, amber = way.entry % 2 == lights[way.piece, 0], lights[way.piece, 1] < 0
            # One that has waited for a gap takes the amber.
            may = (own and not amber) or (turning_left and amber and not own and car.speed < 0.5)
            if not may or _is_blocked(roads, cars, near, i, path):
                continue
            move, others = 4 * way.entry + way.exit, crossing[way.piece]
            if turning_left:
                others = others + arriving[way.piece]
            elif distance < _GAP_S * max(car.speed, 1.0):
                arriving[way.piece, move] = 1.0
            near_enough = distance < car.speed**2 / (2 * _BRAKING) + 3 * period * car.speed + 1.5
            if near_enough and not (roads.conflicts[path] * others).any():
                admitted[i], crossing[way.piece, move], stops[i] = path, 1.0, np.inf
    return stops


@inline
def _is_blocked(roads: Roads, cars: Cars, near: Neighbours, i: int, path: int) -> bool:
    """By a queue that reaches back to the junction's way out."""
    way = roads.paths[path]
    for index in range(near.first[i], near.first[i + 1]):
        other = cars[near.others[index]]
        theirs = roads.paths[other.path]
        same_exit = theirs.piece == way.piece and theirs.exit == way.exit
        if same_exit and other.speed < 1.0 and other.station > theirs.length / 2:
            return True
    return False


@kernel
def _drive(roads: Roads, cars: Cars, near: Neighbours, rules: _Driving, stops: Floats) -> Floats:
    """A row a car: the steering angle, and the speed from which it can slow for all ahead."""
    answers, ahead = np.empty((len(cars), 2)), np.empty((_STEPS + 2, 2))
    for i in range(len(cars)):
        car = cars[i]
        for step in range(len(ahead)):
            ahead[step] = on_route(roads, car, step * _STEP_M)
        x, y = to_body(car, *on_route(roads, car, 1.2 + 0.3 * car.speed))
        answers[i, 0] = math.atan2(2 * rules.wheelbase * y, (x + rules.centre) ** 2 + y * y)
        lag = 1.5 * rules.period * car.speed
        squared = min(rules.top_speed**2, 2 * _BRAKING * (stops[i] - lag))
        for step in range(_STEPS):
            bend = math.hypot(
                ahead[step, 0] - 2 * ahead[step + 1, 0] + ahead[step + 2, 0],
                ahead[step, 1] - 2 * ahead[step + 1, 1] + ahead[step + 2, 1],
            )
            room = 2 * _BRAKING * max(step * _STEP_M - lag, 0.0)
            squared = min(squared, _CORNERING * _STEP_M**2 / max(bend, 1e-6) + room)
        for index in range(near.first[i], near.first[i + 1]):
            other = cars[near.others[index]]
            onward = max(other.speed * (car.cos * other.cos + car.sin * other.sin), 0.0)
            for step in range(3, _STEPS):
                along, across = to_body(other, ahead[step, 0], ahead[step, 1])
                if abs(along) < 1.0 and abs(across) < _IN_LANE_M:
                    room = step * _STEP_M - _SPACING_M - lag
                    squared = min(squared, 2 * _BRAKING * room + 0.6 * onward**2)
                    break
        answers[i, 1] = math.sqrt(max(squared, 0.0))
    return answers
