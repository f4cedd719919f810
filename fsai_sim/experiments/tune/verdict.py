"""The winner against the starting settings, on the races that the search never saw."""

import statistics
from dataclasses import dataclass

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.plan import Race
from fsai_sim.experiments.tune.search import Search
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.errors import InputError


@dataclass(frozen=True)
class Showing:
    """One entrant's, race by race."""

    outcomes: list[Outcome]
    figures: list[float | None]
    costs: list[float]

    @property
    def cost(self) -> float:
        return statistics.fmean(self.costs)

    @property
    def finished(self) -> int:
        return sum(each.is_finished for each in self.outcomes)

    def describe(self) -> str:
        clean = sum(each.is_clean for each in self.outcomes)
        return f"cost {self.cost:.3f}, {self.finished} of {len(self.costs)} finished, {clean} clean"


@dataclass(frozen=True)
class Verdict:
    start: Showing
    winner: Showing

    def fault(self, minimised: str) -> str | None:
        """Why the winner is not to be trusted."""
        if not self.winner.finished:
            reason = describe_reason(self.winner.outcomes[0].reason)
            return f"the winner finishes no held-back race: {reason}"
        if errors := [
            describe_reason(each.reason) for each in self.winner.outcomes if each.is_error
        ]:
            return f"a held-back race of the winner ends in an error: {errors[0]}"
        if all(figure is None for figure in self.winner.figures):
            return f"these races give no {minimised}"
        if self.winner.cost > self.start.cost:
            return "on the held-back races the winner is worse than the start; widen the grid"
        return None

    def describe(self, minimised: str) -> list[str]:
        lines = [f"start:  {self.start.describe()}", f"winner: {self.winner.describe()}"]
        pairs = zip(self.start.figures, self.winner.figures, strict=True)
        if ratios := [after / before for before, after in pairs if before and after is not None]:
            change = 100 * (statistics.fmean(ratios) - 1)
            better = sum(ratio < 1 for ratio in ratios)
            lines.append(
                f"{minimised}: {change:+.1f} %, lower in {better} of the {len(ratios)} races"
                " that both finished"
            )
        return lines


def judge_winner(search: Search, winner: Point, races: list[Race]) -> Verdict:
    start, scale = search.race_start(races)
    try:
        won = search.race(winner, races)
    except InputError as refusal:
        won = [Outcome("error", str(refusal))] * len(races)

    def showing(outcomes: list[Outcome]) -> Showing:
        costs = [scale.cost(*each) for each in enumerate(outcomes)]
        return Showing(outcomes, [scale.figure(each) for each in outcomes], costs)

    return Verdict(showing(start), showing(won))
