"""Speed and acceleration requests, as F1TENTH and EUFS stacks send them, turned into pedals."""

import math
from typing import Literal

from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle

AckermannMode = Literal["auto", "speed", "acceleration"]

SPEED_GAIN_PER_S = 4.0
_MIN_STOPPING_MPS2 = 2.0  # a proportional law alone would never quite stop


class AckermannAdapter:
    """In `auto`, a sender that has ever asked for a speed drives by speed.

    The choice must stick: "speed 0, acceleration 3" means "stop at 3 m/s²" from such a sender,
    and "accelerate" from the other kind.
    """

    def __init__(self, vehicle: Vehicle, mode: AckermannMode = "auto") -> None:
        self._vehicle = vehicle
        self._mode = mode

    def command(self, steer: float, speed: float, acceleration: float, speed_now: float) -> Command:
        if not (math.isfinite(speed) and math.isfinite(acceleration)):
            return Command(steer, math.nan, math.nan)
        if self._mode == "auto" and speed != 0:
            self._mode = "speed"
        if self._mode == "speed":
            wanted = SPEED_GAIN_PER_S * (speed - speed_now)
            if speed <= 0:
                wanted = min(wanted, -_MIN_STOPPING_MPS2)
            limit = abs(acceleration) or math.inf
            acceleration = min(max(wanted, -limit), limit)
        return command_for_acceleration(self._vehicle, steer, acceleration, speed_now)
