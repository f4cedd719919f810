"""How often the car asks for a command, and how it reads one."""

import math
from typing import Annotated

from fsai_sim.support.clock import Schedule, period_of
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.ackermann import AckermannMode


class ControlSettings(Settings, frozen=True):
    rate_hz: Annotated[float, within(1, 100)] = 50.0
    ackermann: AckermannMode = "auto"
    # Whether the controller declares its own finish. None: if its class makes requests.
    declares: bool | None = None

    @property
    def ticks(self) -> int:
        """The most between two steps."""
        return math.ceil(self.schedule.period)

    @property
    def schedule(self) -> Schedule:
        return Schedule(period_of(self.rate_hz))
