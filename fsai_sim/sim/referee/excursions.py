"""A car's excursions from the lane: how many they are, and whether one was a short cut."""

from typing import Any, NamedTuple

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline

REJOINED_TICKS = 20  # a wheel that brushes the lane does not end an excursion
_MOST_MISSED_SHARE = 1 / 3  # of a lap
# Of the penalty. The car also gains while its wheels leave and rejoin the lane.
_MOST_SAVED_SHARE = 0.5
_STANDING_MPS = 0.05

# Of the referee's tally. `missed_m` and `driven_m` are of the latest excursion.
EXCURSION_FIELDS = [
    *((name, int) for name in ("excursions", "ticks_on_course", "excursion_ticks")),
    *((name, float) for name in ("missed_in_lap_m", "missed_m", "driven_m")),
]


class Allowance(NamedTuple):
    at_once_m: float  # of the lane, passed by
    in_a_lap_m: float
    saved_s: float


def allowance_of(lap_m: float, rejoin_within_m: float, penalty_s: float) -> Allowance:
    return Allowance(
        float(rejoin_within_m), _MOST_MISSED_SHARE * lap_m, _MOST_SAVED_SHARE * penalty_s
    )


@inline
def follow_excursion(tally: Any, on_course: bool, gained_m: float, driven_m: float) -> None:
    """One tick, in which the car gained so much along the lane, and moved so far."""
    if not on_course and tally.ticks_on_course >= REJOINED_TICKS:
        tally.excursions += 1
        tally.missed_m, tally.driven_m, tally.excursion_ticks = 0.0, 0.0, 0
    tally.ticks_on_course = tally.ticks_on_course + 1 if on_course else 0
    if tally.ticks_on_course < REJOINED_TICKS:
        tally.missed_in_lap_m += gained_m
        tally.missed_m += gained_m
        tally.driven_m += driven_m
        tally.excursion_ticks += driven_m > _STANDING_MPS * TICK_S  # a wait saves no time


@inline
def missed_the_course(tally: Any, allowed: Allowance) -> bool:
    """Too much of the lane was passed by, or that saved too much time for the penalty."""
    if tally.missed_m > allowed.at_once_m or tally.missed_in_lap_m > allowed.in_a_lap_m:
        return True
    seconds_per_m = tally.excursion_ticks * TICK_S / max(tally.driven_m, 1e-9)
    return bool((tally.missed_m - tally.driven_m) * seconds_per_m > allowed.saved_s)
