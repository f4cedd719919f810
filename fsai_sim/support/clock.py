"""Simulated time: an integer count of ticks, so that it never accumulates rounding."""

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


class Schedule(NamedTuple):
    """A frame is captured every `period` ticks, and delivered `delay` ticks later."""

    period: int
    delay: int

    def newest_delivered(self, tick: int) -> int:
        """The capture tick of the newest frame delivered by `tick`; negative before the first."""
        return (tick - self.delay) // self.period * self.period
