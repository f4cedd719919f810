"""Limits on a policy's pedal, for what its training seldom or never shows it."""

import math
from typing import NamedTuple

from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_OVERDUE_S = 0.25  # since the last frame of cones
_UNSEEN_RADIUS_M, _BRAKING_SHARE = 1.2, 0.4  # of a bend where the known lane ends; of the grip
_PEDAL_PER_MPS = 0.3
_STRAIGHT_BRAKE, _LEAST_BRAKE = 0.7, 0.15
_CRAWL_MPS, _CRAWL_PEDAL = 1.5, 0.2


class Situation(NamedTuple):
    speed_mps: float
    ay_mps2: float
    known_m: float  # of the lane ahead
    since_frame_s: float


def guarded_pedal(vehicle: Vehicle, now: Situation, pedal: float) -> float:
    """Without frames, it slows for the end of the known lane. With them, it never stands still."""
    if now.since_frame_s <= _OVERDUE_S:  # episodes end at a cone, so it would wait at one for ever
        return max(pedal, _CRAWL_PEDAL) if now.speed_mps < _CRAWL_MPS else pedal
    room_m = _UNSEEN_RADIUS_M + 2 * _BRAKING_SHARE * max(now.known_m, 0.0)
    spare_mps = math.sqrt(vehicle.grip_mps2 * room_m) - now.speed_mps
    load = 1 + vehicle.downforce_kg_per_m * now.speed_mps**2 / (vehicle.mass_kg * GRAVITY)
    cornering = min(abs(now.ay_mps2) / (vehicle.grip_mps2 * load), 1.0)
    most_brake = max(_STRAIGHT_BRAKE * (1 - cornering), _LEAST_BRAKE)  # more would spin the car
    return min(pedal, max(_PEDAL_PER_MPS * spare_mps, -most_brake))
