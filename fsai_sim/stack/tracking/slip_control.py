"""Traction and brake control: the pedals are eased while a wheel spins or locks."""

import math

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.vehicle.parameters import Vehicle

_MOST_SPIN, _MOST_LOCK = 0.2, 0.15  # slip ratios, a little past the tyres' peak
_MIN_ROLLING_MPS = 3.0
_CUT_PER_S, _RECOVERY_MPS3 = 12.0, 6.0  # the first for each unit of slip too much
_LEAST_MPS2 = 0.8


class SlipControl:
    def __init__(self) -> None:
        self._drive = self._braking = math.inf

    def limit(
        self, vehicle: Vehicle, observation: Observation, motion: Odometry, push: float, dt: float
    ) -> float:
        """`push` is the pedals' force as an acceleration, which is negative for the brakes."""
        _, vx, vy, yaw_rate = motion
        rpm, _, steer = observation.wheels
        front = vx * math.cos(steer) + (vy + vehicle.wheelbase_m * yaw_rate) * math.sin(steer)
        spread, scale = vehicle.wheel_track_m / 2 * yaw_rate, 1 / vehicle.rpm_per_mps
        least, _, _, most = sorted(
            (
                scale * rpm[0] - (front - spread),
                scale * rpm[1] - (front + spread),
                scale * rpm[2] - (vx - spread),
                scale * rpm[3] - (vx + spread),
            )
        )
        speed = vx if vx > _MIN_ROLLING_MPS else _MIN_ROLLING_MPS
        drive = self._drive = _eased(self._drive, push, most / speed - _MOST_SPIN, dt)
        braking = self._braking = _eased(self._braking, -push, -least / speed - _MOST_LOCK, dt)
        return drive if push > drive else -braking if push < -braking else push


def _eased(most: float, asked: float, excess: float, dt: float) -> float:
    if excess <= 0 or asked <= 0:
        return most + _RECOVERY_MPS3 * dt
    return max(min(most, asked) * math.exp(-_CUT_PER_S * min(excess + 0.1, 0.5) * dt), _LEAST_MPS2)
