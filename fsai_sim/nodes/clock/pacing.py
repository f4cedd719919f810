"""When the next tick is due by the wall clock."""

import math
import time

from fsai_sim.support.clock import TICK_S

# After a stall the schedule slips. Catching up in a burst would outrun a free-running controller.
_MAX_LAG_TICKS = 3


class Pacer:
    def __init__(self, speed: float, may_catch_up: bool) -> None:
        self.speed = speed  # inf: as fast as possible
        self.ticks_allowed = math.inf  # 0 while paused
        self.may_catch_up = may_catch_up
        self._last_due: float | None = None
        self._ticks = 1  # in the last step

    def pause(self, on: bool) -> None:
        self.ticks_allowed = 0 if on else math.inf

    def allow(self, ticks: int) -> int:
        """So many more, and then a pause. Returns how many are left to run."""
        left = 0 if self.ticks_allowed == math.inf else max(int(self.ticks_allowed), 0)
        self.ticks_allowed = left + ticks
        return left + ticks

    def seconds_to_wait(self) -> float:
        if self.ticks_allowed <= 0:
            self._last_due = None
            return math.inf
        return (
            0.0
            if self._last_due is None
            else self._last_due + self._ticks * TICK_S / self.speed - time.monotonic()
        )

    def count_tick(self, ticks: int = 1) -> None:
        now, period = time.monotonic(), self._ticks * TICK_S / self.speed
        lag = 0.25 if self.may_catch_up else _MAX_LAG_TICKS * period
        self._last_due = (
            now if self._last_due is None else min(max(self._last_due + period, now - lag), now)
        )
        self.ticks_allowed -= ticks
        self._ticks = ticks
