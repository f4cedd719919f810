"""How much of the assumed grip the tyres really have, from the accelerometer against the model."""

import math

from fsai_sim.sensors.readings import Imu
from fsai_sim.stack.tracking.mpc.model import STEER, VX, VY, YAW_RATE
from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.chassis import Motion

_MIN_SPEED_MPS, _MIN_LATERAL_MPS2 = 4.0, 1.5
_DOUBT, _DOUBT_WEIGHT = 0.85, 3.0  # what it believes before the first corner, and how firmly
_MEMORY_S = 8.0  # of cornering
_TRUSTED = 0.98  # from here up, the difference is noise


class GripEstimate:
    def __init__(self, car: VehicleLimits, state: Floats) -> None:
        self._car, self._weight, self._ratio = car, _DOUBT_WEIGHT, _DOUBT
        self._lateral = compiled_for(_lateral, car, state, 0.0, 0.0, 0.0)

    @property
    def share(self) -> float:
        return min(max(self._ratio / _TRUSTED, 0.4), 1.0)

    def update(self, state: Floats, imu: Imu, push: float, period_s: float) -> None:
        if state[VX] > _MIN_SPEED_MPS and abs(imu.ay) > _MIN_LATERAL_MPS2:
            expected = self._lateral(self._car, state, imu.ax, push, self._ratio)
            self._weight = self._weight * math.exp(-period_s / _MEMORY_S) + imu.ay**2 * period_s
            self._ratio *= math.exp(imu.ay * (imu.ay - expected) * period_s / self._weight)


@kernel
def _lateral(car: VehicleLimits, z: Floats, ax: float, push: float, grip: float) -> float:
    now = Motion(0.0, 0.0, 0.0, z[VX], z[VY], z[YAW_RATE], ax, 0.0)
    return car.model.lateral_acceleration(car.limits, now, z[STEER], push, grip)
