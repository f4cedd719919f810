"""What a race costs: its time as a share of the starting settings' time, and its faults."""

import statistics
from collections.abc import Sequence
from typing import Annotated

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import prepare_race
from fsai_sim.support.settings import Settings, within

LAP_TIMES = "mean_lap", "best_lap", "total"
_ASSUMED_MPS = 5.0  # for a start that finishes nowhere


class Costs(Settings, frozen=True):
    """As shares of the starting settings' time."""

    cone: Annotated[float, within(0, 100)] = 0.05
    off_course: Annotated[float, within(0, 100)] = 0.25
    unsafe_stop: Annotated[float, within(0, 100)] = 0.25
    dnf: Annotated[float, within(1.1, 1000)] = 3.0  # the whole race's cost, and the most of any


class Scale:
    """The costs of one set of races, each by its index."""

    def __init__(
        self, minimise: str, costs: Costs, configs: Sequence[RunConfig], start: Sequence[Outcome]
    ) -> None:
        self._minimise, self._costs = minimise, costs
        figures = [self.figure(outcome) for outcome in start]
        if minimise not in LAP_TIMES:
            # A score can be 0 in one race, so all share a unit.
            known = [each for each in figures if each is not None]
            self._units = [statistics.fmean(known or [0]) or 1.0] * len(start)
        elif all(figures):
            self._units = [each for each in figures if each]
        else:
            self._units = _filled_in_by_length(figures, configs, minimise == "total")

    def figure(self, outcome: Outcome) -> float | None:
        """What is minimised, of a finished race."""
        if not outcome.is_finished:
            return None
        if self._minimise == "mean_lap" and outcome.mission != "skidpad":
            return statistics.fmean(outcome.lap_times_s) if outcome.lap_times_s else None
        if self._minimise in ("mean_lap", "best_lap"):  # on the skidpad, the laps that count
            return outcome.best_lap_s
        if self._minimise == "total":
            return outcome.total_s and outcome.total_s - outcome.penalty_s
        return outcome.figures.get(self._minimise)

    def cost(self, race: int, outcome: Outcome) -> float:
        costs = self._costs
        if (figure := self.figure(outcome)) is None:
            return costs.dnf
        faults = costs.cone * outcome.cones_hit + costs.off_course * outcome.off_course
        faults += costs.unsafe_stop * outcome.unsafe_stop
        return min(figure / self._units[race] + faults, costs.dnf)


def _filled_in_by_length(
    times_s: list[float | None], configs: Sequence[RunConfig], all_laps: bool
) -> list[float]:
    lengths = [
        race.track.lane.length_m * (race.laps if all_laps else 1)
        for race in map(prepare_race, configs)
    ]
    pairs = list(zip(times_s, lengths, strict=True))
    speed = statistics.median([length / time for time, length in pairs if time] or [_ASSUMED_MPS])
    return [time or length / speed for time, length in pairs]
