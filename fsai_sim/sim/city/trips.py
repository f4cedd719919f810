"""Each car's progress on its trip, its reward, and where it starts again."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.city import cars as fates
from fsai_sim.sim.city.cars import Cars, Neighbours, follow_plant, on_path
from fsai_sim.sim.city.motion import Hull
from fsai_sim.sim.city.pieces import BOX_M, LANE_M, PIECE_M
from fsai_sim.sim.city.roads import LOST_M, Roads
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import RngStates, pick
from fsai_sim.vehicle.fleet import Plant, place_car

WAYPOINT_M = 4.0  # apart
_REACHED_M = 2.0  # ahead of the centre
_STILL_MPS = 0.5
_ROAMING_PIECES = 3  # stand for a junction, on a layout that has none
_TRIES = 30
_CLEAR_M, _CLEAR_S = 7.0, 2.0

TRIP_FIELDS = "fate", "seconds", "metres", "junctions", "meetings"
EPISODE_FIELDS = "return", "length", "collisions", "kerb_hits", "waypoints", "lane_violations"


class Scoring(NamedTuple):
    period: float
    waypoint: float
    progress: float
    collision: float
    kerb: float
    tipping: float
    over_line: float
    step: float
    off_centre: float
    steering_change: float
    cornering: float
    standing: float
    reversing: float
    filtered: float
    with_trip: bool
    min_return: float
    max_steps: int
    junctions: int
    patience_s: float
    slowest_mps: float


class Verdict(NamedTuple):
    """A row a car. A trip's row holds where its fate is set; an episode's where it ended."""

    rewards: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    trips: Floats
    episodes: Floats


@kernel
def judge(
    roads: Roads,
    hull: Hull,
    rules: Scoring,
    cars: Cars,
    near: Neighbours,
    rng_states: RngStates,
    out: Verdict,
) -> None:
    """A car that has crashed or timed out keeps its fate until it is put down again."""
    for i in range(len(cars)):
        car = cars[i]
        out.rewards[i], out.trips[i, 0] = 0.0, fates.DRIVING
        out.terminated[i] = out.truncated[i] = False
        if car.gone:
            continue
        car.meeting |= _is_meeting(roads, cars, near, i)
        gain = _travel(roads, car, rng_states, i)
        car.trip_s += rules.period
        car.still_s = car.still_s + rules.period if car.speed < _STILL_MPS else 0.0
        if car.fate == fates.DRIVING:
            car.fate = _fate_on_route(roads, rules, car)
        out.rewards[i] = _reward(hull, rules, car, gain)
        car.reward_sum += out.rewards[i]
        car.steps += 1
        _conclude(rules, car, i, out)


@inline
def _travel(roads: Roads, car: Any, rng_states: RngStates, i: int) -> float:
    before = car.station
    for _ in range(2):
        x, y, cos, sin = on_path(roads, car.path, car.station)
        car.station += cos * (car.x - x) + sin * (car.y - y)
        car.offset = cos * (car.y - y) - sin * (car.x - x)
    gain, path = car.station - before, roads.paths[car.path]
    if car.station > path.length:
        car.crossed += path.in_junction or path.roams
        car.meetings += car.meeting
        car.station, car.meeting = car.station - path.length, False
        car.path, car.next_path = car.next_path, car.later_path
        car.later_path = _branch(roads, car.later_path, rng_states, i)
    car.trip_m += gain
    return float(gain)


@inline
def _branch(roads: Roads, path: int, rng_states: RngStates, i: int) -> int:
    return int(roads.paths[path].onward + pick(rng_states, i, roads.paths[path].branches))


@inline
def _is_meeting(roads: Roads, cars: Cars, near: Neighbours, i: int) -> bool:
    """With a car whose way through the same junction crosses or joins its own."""
    own = roads.paths[cars[i].path]
    if not own.in_junction or _is_through(roads, cars[i]):
        return False
    for index in range(near.first[i], near.first[i + 1]):
        other = cars[near.others[index]]
        theirs = roads.paths[other.path]
        crossing = roads.conflicts[cars[i].path, 4 * theirs.entry + theirs.exit]
        if theirs.piece == own.piece and crossing and not _is_through(roads, other):
            return True
    return False


@inline
def _is_through(roads: Roads, car: Any) -> bool:
    return bool(car.station > roads.paths[car.path].length - (PIECE_M / 2 - BOX_M))


@inline
def _fate_on_route(roads: Roads, rules: Scoring, car: Any) -> int:
    if abs(car.offset) > LOST_M or car.station < -LOST_M:
        return fates.LOST
    if car.crossed >= rules.junctions * (_ROAMING_PIECES if roads.paths[car.path].roams else 1):
        return fates.ARRIVED
    late = car.trip_s > rules.patience_s + max(car.trip_m, 0.0) / rules.slowest_mps
    return fates.TIMED_OUT if late else fates.DRIVING


@inline
def _reward(hull: Hull, rules: Scoring, car: Any, gain: float) -> float:
    reward = rules.step + rules.off_centre * car.offset**2 + rules.reversing * max(-gain, 0.0)
    reward += rules.progress * gain + rules.steering_change * car.swerve**2
    reward += rules.cornering * (car.speed * car.yaw_rate) ** 2 + rules.standing * car.still_s
    reward += rules.filtered * car.filtered
    car.to_waypoint -= gain
    while car.to_waypoint < _REACHED_M:
        car.to_waypoint += WAYPOINT_M
        car.waypoints += 1
        reward += rules.waypoint
    if abs(car.offset) + hull.outline.half_width > LANE_M / 2:
        car.violations += 1
        reward += rules.over_line
    car.collisions += car.fate == fates.COLLIDED
    car.kerb_hits += car.fate == fates.HIT_KERB
    reward += rules.collision * (car.fate == fates.COLLIDED)
    reward += rules.kerb * (car.fate in (fates.HIT_KERB, fates.LOST))
    return float(reward + rules.tipping * (car.fate == fates.TIPPED))


@inline
def _conclude(rules: Scoring, car: Any, i: int, out: Verdict) -> None:
    fate = car.fate
    failed = fates.COLLIDED <= fate <= fates.LOST or car.reward_sum < rules.min_return
    cut = fate == fates.TIMED_OUT or car.steps >= rules.max_steps
    if fate == fates.DRIVING and (failed or cut):
        fate = car.fate = fates.TIMED_OUT
    out.terminated[i] = failed
    out.truncated[i] = not failed and (cut or (fate == fates.ARRIVED and rules.with_trip))
    if fate != fates.DRIVING:
        met = car.meetings + car.meeting
        _write(out.trips, i, (float(fate), car.trip_s, car.trip_m, float(car.crossed), float(met)))
        car.trip_s = car.trip_m = 0.0
        car.crossed = car.meetings = 0
    if fate == fates.ARRIVED:  # its next trip begins where it is
        car.fate = fates.DRIVING
    if out.terminated[i] or out.truncated[i]:
        hits = float(car.collisions), float(car.kerb_hits)
        lane = float(car.waypoints), float(car.violations)
        _write(out.episodes, i, (car.reward_sum, float(car.steps)) + hits + lane)  # noqa: RUF005
        car.reward_sum = 0.0
        car.steps = car.collisions = car.kerb_hits = car.waypoints = car.violations = 0


@inline
def _write(table: Floats, row: int, values: tuple[float, ...]) -> None:
    for column in range(len(values)):
        table[row, column] = values[column]


@kernel
def put_down(
    roads: Roads, hull: Hull, plant: Plant, cars: Cars, rng_states: RngStates, i: int, spot: int
) -> None:
    """At rest, with a new route."""
    car, state = cars[i], plant.state
    car.path, car.station = int(roads.spots[spot, 0]), roads.spots[spot, 1]
    car.next_path = _branch(roads, car.path, rng_states, i)
    car.later_path = _branch(roads, car.next_path, rng_states, i)
    x, y, cos, sin = on_path(roads, car.path, car.station)
    place_car(plant, i, x - hull.centre * cos, y - hull.centre * sin, math.atan2(sin, cos), 0.0)
    follow_plant(car, state, i, hull.centre)
    car.fate, car.to_waypoint = fates.DRIVING, _REACHED_M + WAYPOINT_M
    car.offset = car.steer = car.still_s = 0.0
    car.meeting, car.fresh = False, True


@kernel
def free_spot(roads: Roads, cars: Cars, town: Indices, rng_states: RngStates, i: int) -> int:
    """One that none of the `town`'s cars is on or about to reach, or else the best one tried."""
    first, last = roads.spots_from[cars[i].layout], roads.spots_from[cars[i].layout + 1]
    best, most = first, -math.inf
    for _ in range(_TRIES):
        spot, room = first + pick(rng_states, i, last - first), math.inf
        x, y, cos, sin = on_path(roads, int(roads.spots[spot, 0]), roads.spots[spot, 1])
        for j in town:
            other = cars[j]
            gap = math.sqrt((other.x - x) ** 2 + (other.y - y) ** 2)
            oncoming = cos * other.cos + sin * other.sin < -0.9 and gap > 0.8 * LANE_M
            if j != i and not oncoming:
                room = min(room, gap - _CLEAR_S * abs(other.speed) * min(gap / _CLEAR_M, 1.0) / 2)
        if room > most:
            best, most = spot, room
        if room > 2 * _CLEAR_M:
            break
    return int(best)
