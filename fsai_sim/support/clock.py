"""Simulated time: an integer count of ticks, so that it never accumulates rounding."""

import itertools
import math
from typing import NamedTuple

from fsai_sim.support.errors import InputError

TICKS_PER_SECOND = 100
TICK_S = 1 / TICKS_PER_SECOND


def to_ticks(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)


def to_seconds(ticks: float) -> float:
    return ticks / TICKS_PER_SECOND


def require_whole_ticks(key: str, seconds: float) -> None:
    if abs(to_seconds(to_ticks(seconds)) - seconds) > 1e-4:
        raise InputError(f"{key} must come to a whole number of 10 ms ticks, not {seconds:.4g} s")


def period_of(rate_hz: float) -> float:
    """In ticks. A rate that was typed as 33.33 has a whole number of them."""
    whole = to_ticks(1 / rate_hz)
    return whole if abs(to_seconds(whole) - 1 / rate_hz) <= 1e-4 else TICKS_PER_SECOND / rate_hz


class Schedule(NamedTuple):
    """A frame is captured on the tick nearest each `period`, and delivered `delay` ticks later."""

    period: float
    delay: int = 0

    def is_due(self, tick: int) -> bool:
        return self._newest_captured(tick) == tick

    def next_capture(self, tick: int) -> int:
        """The first capture after `tick`."""
        period = self.period
        if isinstance(period, int):
            return tick - tick % period + period
        return next(filter(self.is_due, itertools.count(tick + 1)))

    def is_first_of(self, tick: int, span: int) -> bool:
        """Whether the frame of this tick is the first since a multiple of `span` ticks."""
        return self._newest_captured(tick - 1) < tick - tick % span

    def newest_delivered(self, tick: int) -> int:
        """The capture tick of the newest frame delivered by `tick`; negative before the first."""
        return self._newest_captured(tick - self.delay)

    def _newest_captured(self, tick: int) -> int:
        period = self.period
        if isinstance(period, int):
            return tick - tick % period
        return math.floor((math.ceil((tick + 0.5 - 1e-6) / period) - 1) * period + 0.5 + 1e-6)
