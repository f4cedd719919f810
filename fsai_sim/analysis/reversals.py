"""How often a driver changes its mind: reversals of the pedals and of the steering."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fsai_sim.support.geometry import Floats

PRESSED = 0.01  # of a pedal's travel
STEERING_GAP_RAD = math.radians(2)


class Reversals(NamedTuple):
    pedals_per_s: float  # changes from the throttle to the brake, or back
    steering_per_s: float  # turns back by more than the gap, as in SAE J2944


def reversals_of(seconds: float, steer: Floats, throttle: Floats, brake: Floats) -> Reversals:
    """From the requests of `seconds` of driving, with the steering in radians."""
    is_braking = (brake > PRESSED)[np.maximum(throttle, brake) > PRESSED]
    swaps = np.count_nonzero(np.diff(is_braking))
    return Reversals(swaps / seconds, _turns_back(steer.tolist()) / seconds)


def _turns_back(angles: Iterable[float]) -> int:
    low, high, direction, turns = math.inf, -math.inf, 0, 0
    for angle in angles:
        low, high = min(low, angle), max(high, angle)
        rises, falls = angle > low + STEERING_GAP_RAD, angle < high - STEERING_GAP_RAD
        if (rises and direction <= 0) or (falls and direction >= 0):
            turns += direction != 0
            low, high, direction = angle, angle, -direction or (1 if rises else -1)
    return turns
