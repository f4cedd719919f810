"""One step of the fuzzy controller: from rays to the rules' inputs, and the aids after them."""

import math
from typing import Any

import numpy as np

from fsai_sim.controllers.fuzzy.body_guard import guarded, is_walled_in, note_returns
from fsai_sim.controllers.fuzzy.inference import infer
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

OVERRULES = "", "no lane in sight: stop", "dead end: stop"
_NO_LANE, _DEAD_END = 1, 2
_LANE_WITHIN_M, _WIDEST_M = 10.0, 4.0  # the second is from the rays to an edge
_CRAWL_MPS, _CREEP_MPS, _MEAN_OVER_S = 1.5, 2.0, 0.4
_SHORT_OF_END_M = 1.0  # from there on it creeps
_BESIDE_M = 2.5  # a longer side ray has passed the apex
_MIN_GRIP_LEFT = 0.4
_MIN_SPEED_MPS, _DAMPED_MPS = 1.0, 10.0
_STOPPING_SHARE = 0.8  # of the tyres' grip
_CLEARED_M = 0.5  # more than the rays' noise, so that a stopped car stays stopped
_CAUTION_FROM_MPS = 2.0  # at a crawl the rules see too little
_WALLED_IN_M = 2.0  # so much sooner it stops where no arc leads on

# `shares` are of each input. A `remembered` range grows gradually when the return is lost.
RAY = np.dtype("3f8, f8, f8, f8, ?, ?", align=True)
RAY.names = "shares", "cos", "sin", "remembered", "is_used", "is_forward"


@inline
def decide(held: Any, ranges: Floats, speed: float, yaw_rate: float) -> tuple[float, float]:
    """The steering angle, and the pedal from -1 to 1. A row of `units` is `unit`, then `far`."""
    constants, tables, units, rays, memories, points, scratch = held
    given, memory, speed = constants[0], memories[0], max(speed, 0.0)
    opening_m = given.opening_mps * given.speed_scale * given.period_s
    remember(rays, memory, ranges, speed * given.period_s, opening_m)
    pace = speed / given.speed_scale  # the speed that is as hard for the car of `made_for`
    left, front = _input(given, rays, units, 0, pace), _input(given, rays, units, 1, pace)
    right = _input(given, rays, units, 2, pace)
    turn, drive, memory.winner, memory.strength = infer(tables, left, front, right)
    steer, sharpest = _steering_for(given, rays, turn, speed)
    drive *= given.drive_gain
    if given.guard_strength:
        note_returns(given, memory, points, rays, ranges, speed, yaw_rate)
        steer, lacking_m = guarded(given, points, scratch, steer, sharpest, speed, yaw_rate)
        caution = given.guard_caution * min(max(pace - _CAUTION_FROM_MPS, 0.0), 1.0)
        drive = min(drive, 1.0) - caution * lacking_m
    steer = _damped(given, steer, speed, yaw_rate)
    hardest = most = 1.0
    if given.braking_share < math.inf:  # a wheel that locks in a corner also falsifies the speed
        most = math.sqrt(max(1 - (speed * yaw_rate / given.grip) ** 2, _MIN_GRIP_LEFT**2))
        hardest = most * min(given.braking_share * given.grip / given.brakes, 1.0)
    drive = min(max(drive * (given.brake_scale if drive < 0 else 1.0), -hardest), most)
    if given.dead_end_m < math.inf:
        if speed < _CRAWL_MPS:  # left to the rules, it would stand for good in a tight hairpin
            drive = max(drive, (_CRAWL_MPS - speed) / 2)
        drive = min(drive, max(_speed_within_sight(given, memory.lane_ahead_m) - speed, -hardest))
        short_m = given.dead_end_m + _CLEARED_M * (memory.overrule == _DEAD_END)
        has_lane, is_blocked = _look(given, rays, ranges, speed, short_m)
        if given.guard_strength:  # or it would turn into a dead end's corner, as into a hairpin
            _, is_near = _look(given, rays, ranges, speed, short_m + _WALLED_IN_M)
            memory.walled_in = is_near and (memory.walled_in > 0 or is_walled_in(given, points))
            is_blocked |= memory.walled_in > 0
        memory.overrule = 0
        if not has_lane:  # no return reads as open road, and would draw the car out of the lane
            memory.overrule, steer, drive = _NO_LANE, memory.mean_steer, -hardest
        if is_blocked:  # locked wheels would carry the guard's points away with the car
            memory.overrule, drive = _DEAD_END, -hardest if given.guard_strength else -1.0
    if not memory.overrule:
        recency = given.period_s / (given.period_s + _MEAN_OVER_S)
        memory.mean_steer += (steer - memory.mean_steer) * recency
    return steer, min(drive * given.throttle_scale, 1.0) if drive > 0 else drive


@inline
def remember(rays: Any, memory: Any, ranges: Floats, driven_m: float, opening_m: float) -> None:
    """No return may be open road, a gap or the lane's end, so the lane goes to the furthest one."""
    memory.lane_ahead_m -= driven_m
    for i in range(len(rays)):
        if math.isinf(ranges[i]):
            rays[i].remembered += opening_m
        else:
            rays[i].remembered = ranges[i]
            memory.lane_ahead_m = max(memory.lane_ahead_m, ranges[i] * rays[i].cos)


@inline
def _input(given: Any, rays: Any, units: Floats, row: int, speed: float) -> float:
    unit, total = units[row, 0] + units[row, 1] * speed + units[row, 2] * speed**2, 0.0
    for ray in rays:
        total += ray.shares[row] * min(min(ray.remembered, given.sight_m) / unit, units[row, 3])
    return total


@inline
def _speed_within_sight(given: Any, lane_ahead_m: float) -> float:
    """From which it can slow to a creep before the lane that it has seen runs out."""
    room = max(lane_ahead_m - _SHORT_OF_END_M, 0.0)
    if given.is_straight and room > _WIDEST_M:  # the rules give that lane its length
        return math.inf
    return math.sqrt(_CREEP_MPS**2 + 2 * _STOPPING_SHARE * given.grip * room)


@inline
def _steering_for(given: Any, rays: Any, turn: float, speed: float) -> tuple[float, float]:
    """The steering, and the most that the grip and the lock allow."""
    moving, pace = max(speed, _MIN_SPEED_MPS), speed / given.speed_scale
    most = min(given.cornering_share * given.grip / moving**2 * given.wheelbase, given.lock)
    steer = given.steer_gain * turn / (1 + (pace / given.steer_halved_at_mps) ** 2)
    steer = min(max(steer * given.full_steer, -most), most)
    return min(max(steer + _away_from_edges(given, rays, steer), -most), most), most


@inline
def _damped(given: Any, steer: float, speed: float, yaw_rate: float) -> float:
    damping = given.yaw_damping * min(speed / given.speed_scale / _DAMPED_MPS, 1.0) ** 2
    steer += damping * (steer - given.wheelbase * yaw_rate / max(speed, _MIN_SPEED_MPS))
    return min(max(steer, -given.lock), given.lock)


@inline
def _away_from_edges(given: Any, rays: Any, steer: float) -> float:
    """The rules look ahead, and would drag the car's side over a corner's inside."""
    change = 0.0
    for ray in rays:
        if ray.is_used and not ray.is_forward and ray.remembered < _BESIDE_M:
            x, y = given.mount_x_m + ray.remembered * ray.cos, ray.remembered * ray.sin
            # The steering whose arc passes that point with the clearance.
            most = 2 * given.wheelbase * (abs(y) - given.edge_clearance_m) / max(x, 1.0) ** 2
            side = math.copysign(1.0, ray.sin)
            change -= side * given.edge_strength * max(side * steer - most, 0.0)
    return change


@inline
def _look(given: Any, rays: Any, ranges: Floats, speed: float, short_m: float) -> tuple[bool, bool]:
    """Whether there is a lane, and whether no ray shows a way on: the car has no reverse."""
    needed = short_m + speed**2 / (2 * _STOPPING_SHARE * given.grip)
    has_lane = looks_ahead = is_open = False
    for i in range(len(rays)):
        if rays[i].is_used:
            has_lane |= ranges[i] <= _LANE_WITHIN_M
            looks_ahead |= rays[i].is_forward
            # In a hairpin the way on is to the side.
            is_open |= ranges[i] >= (needed if rays[i].is_forward else max(needed, _WIDEST_M))
    return has_lane, looks_ahead and not is_open
