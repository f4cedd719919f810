"""The stop after the flag. A policy, trained only to race, clips the apex there."""

import math

import numpy as np

from fsai_sim.inputs.readings import Rays
from fsai_sim.vehicle.parameters import Vehicle

_AHEAD_M, _AHEAD_S = 2.6, 0.3
_USABLE_GRIP, _LEAST_BRAKING = 0.9, 0.1


def spare_braking(vehicle: Vehicle, lateral_mps2: float) -> float:
    """The brake, from 0 to 1. It is at the limit in a corner, where a little more would spin it."""
    spare = max(_USABLE_GRIP - abs(lateral_mps2) / vehicle.grip_mps2, _LEAST_BRAKING)
    return min(spare * vehicle.grip_mps2 / vehicle.brakes.deceleration_mps2, 1.0)


def steer_to_the_middle(vehicle: Vehicle, rays: Rays, mount_x: float, speed: float) -> float:
    """Pursuit of the point midway between the two places where the edges are a set distance off."""
    distance, order = _AHEAD_M + _AHEAD_S * speed, np.argsort(rays.angles)
    bearings = np.linspace(-1.4, 1.4, 141)
    nearness = np.interp(bearings, rays.angles[order], 1 / np.maximum(rays.ranges[order], 0.1))
    free = bearings[nearness <= max(1 / distance, nearness.min())]
    x, y = mount_x + distance * math.cos(free.mean()), distance * math.sin(free.mean())
    most = _USABLE_GRIP * vehicle.grip_mps2 / max(speed, 1.0) ** 2
    return math.atan(vehicle.wheelbase_m * min(max(2 * y / (x * x + y * y), -most), most))
