"""Traction and brake control: the pedals are eased while a wheel spins or locks."""

import math

import numpy as np

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import Vehicle

_MOST_SPIN, _MOST_LOCK = 0.2, 0.15  # slip ratios, a little past the tyres' peak
_MIN_ROLLING_MPS = 3.0
_CUT_PER_S, _RECOVERY_MPS3 = 12.0, 6.0  # the first for each unit of slip too much
_LEAST_MPS2 = 0.8
_Numbers = tuple[float, ...]


class SlipControl:
    def __init__(self, more_recovery_mps3: float = 0.0) -> None:
        """A tracker that plans within each wheel's grip can have its pedals back sooner."""
        self._more_recovery = more_recovery_mps3
        self._most, three = np.full(2, math.inf), (0.0,) * 3
        self._limit = compiled_for(limit_slip, self._most, 0.0, 0.0, three, three, (0.0,) * 5)

    def limit(
        self, vehicle: Vehicle, observation: Observation, motion: Odometry, push: float, dt: float
    ) -> float:
        """`push` is the pedals' force as an acceleration, which is negative for the brakes."""
        rpm, _, steer = observation.wheels
        car = vehicle.wheelbase_m, vehicle.wheel_track_m, vehicle.rpm_per_mps
        before = self._most.copy()
        limited = self._limit(self._most, push, dt, car, motion[1:], (*rpm, steer))
        self._most[self._most > before] += self._more_recovery * dt
        return limited


@inline
def limit_slip(
    most: Floats, push: float, dt: float, car: _Numbers, velocity: _Numbers, wheels: _Numbers
) -> float:
    """`most` keeps the drive and the braking allowed. `wheels` is four rpm and the steering."""
    (wheelbase, track, rpm_per_mps), (vx, vy, yaw_rate) = car, velocity
    spin = lock = -math.inf
    front = vx * math.cos(wheels[4]) + (vy + wheelbase * yaw_rate) * math.sin(wheels[4])
    for wheel in range(4):
        rolling = (front if wheel < 2 else vx) + (wheel % 2 - 0.5) * track * yaw_rate
        slip = (wheels[wheel] / rpm_per_mps - rolling) / max(vx, _MIN_ROLLING_MPS)
        spin, lock = max(spin, slip), max(lock, -slip)
    most[0] = _eased(most[0], push, spin - _MOST_SPIN, dt)
    most[1] = _eased(most[1], -push, lock - _MOST_LOCK, dt)
    return float(min(max(push, -most[1]), most[0]))


@inline
def _eased(most: float, asked: float, excess: float, dt: float) -> float:
    if excess <= 0 or asked <= 0:
        return most + _RECOVERY_MPS3 * dt
    return max(min(most, asked) * math.exp(-_CUT_PER_S * min(excess + 0.1, 0.5) * dt), _LEAST_MPS2)
