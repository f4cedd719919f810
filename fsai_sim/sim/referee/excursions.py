"""A car's excursions from the lane: how many they are, and whether one was a short cut."""

import math

from fsai_sim.support.clock import to_seconds

REJOINED_TICKS = 20  # a wheel that brushes the lane does not end an excursion
_MOST_MISSED_SHARE = 1 / 3  # of a lap
# Of the penalty. The car also gains while its wheels leave and rejoin the lane.
_MOST_SAVED_SHARE = 0.5


class Excursions:
    def __init__(self, lap_m: float, rejoin_within_m: float, penalty_s: float) -> None:
        self.count = 0
        self._most_in_a_lap_m, self._most_at_once_m = _MOST_MISSED_SHARE * lap_m, rejoin_within_m
        self._most_saved_s = _MOST_SAVED_SHARE * penalty_s
        self._ticks_on_course = REJOINED_TICKS
        self._missed_in_lap_m = self._missed_m = self._driven_m = 0.0
        self._ticks = 0

    def follow(self, on_course: bool, gained_m: float, driven_m: float) -> None:
        """One tick, in which the car gained so much along the lane, and moved so far."""
        if not on_course and self._ticks_on_course >= REJOINED_TICKS:
            self.count += 1
            self._missed_m, self._driven_m, self._ticks = 0.0, 0.0, 0
        self._ticks_on_course = self._ticks_on_course + 1 if on_course else 0
        if self._ticks_on_course < REJOINED_TICKS:
            self._missed_in_lap_m += gained_m
            self._missed_m += gained_m
            self._driven_m += driven_m
            self._ticks += 1

    def begin_lap(self) -> None:
        self._missed_in_lap_m = 0.0

    @property
    def missed_the_course(self) -> bool:
        """Too much of the lane was passed by, or that saved too much time for the penalty."""
        if self._missed_m > self._most_at_once_m or self._missed_in_lap_m > self._most_in_a_lap_m:
            return True
        seconds_per_m = to_seconds(self._ticks) / max(self._driven_m, math.ulp(1))
        return (self._missed_m - self._driven_m) * seconds_per_m > self._most_saved_s
