"""A search's budget, a trial, and when it is not worth its remaining races."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import msgspec

from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, validate, within

_FIRST_RACES = 2
_ALLOWANCE = 0.12  # of one race's cost: two unlucky cones do not end a trial


class Budget(Settings, frozen=True):
    """The search ends at whichever comes first."""

    trials: Annotated[int, within(1, 100_000)] | None = None
    minutes: Annotated[float, within(0.001, 100_000)] | None = None

    def __post_init__(self) -> None:
        if not (self.trials or self.minutes):
            raise InputError("give trials or minutes")

    def unless_given(self, trials: int | None, minutes: float | None) -> "Budget":
        """The command line's, if it has one."""
        is_given = trials is not None or minutes is not None
        return validate({"trials": trials, "minutes": minutes}, Budget) if is_given else self

    def share_used(self, trials: int, elapsed_s: float) -> float:
        return max(trials / (self.trials or math.inf), elapsed_s / 60 / (self.minutes or math.inf))


class Trial(msgspec.Struct, frozen=True, tag="trial"):
    number: int  # 0 is the starting settings
    point: Point
    state: Literal["complete", "pruned", "invalid"]
    cost: float  # the mean over all races; if pruned, an estimate
    race_costs: list[float]
    failure: str | None = None  # why its first unfinished race was so
    elapsed_s: float = 0.0  # of the search, when it ended


def best_of(trials: Sequence[Trial]) -> Trial:
    return min((each for each in trials if each.state == "complete"), key=lambda each: each.cost)


def rounds(races: int) -> Iterator[range]:
    """Each is half as long as all before it. A trial can be pruned between them."""
    done = 0
    while done < races:
        end = min(done + max(done // 2, _FIRST_RACES), races)
        yield range(done, end)
        done = end


def is_hopeless(costs: Sequence[float], best: Trial) -> bool:
    """Whether it is further behind than it could gain in the races that went badly for `best`."""
    behind = sum(costs) - sum(best.race_costs[: len(costs)])
    usual = statistics.median_low(best.race_costs)
    to_gain = sum(max(cost - usual, 0) for cost in best.race_costs[len(costs) :])
    return behind > _ALLOWANCE + to_gain


def estimated_cost(costs: Sequence[float], best: Trial) -> float:
    """As if it stayed as far behind in the races that it did not run."""
    return best.cost + statistics.fmean(costs) - statistics.fmean(best.race_costs[: len(costs)])
