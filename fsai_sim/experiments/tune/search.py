"""Runs the trials of a search that its folder does not hold yet, then the winner's test."""

import statistics
from concurrent.futures import CancelledError
from functools import cached_property

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.costs import Scale
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.plan import Race, TuningPlan
from fsai_sim.experiments.tune.proposals import Proposals
from fsai_sim.experiments.tune.trial_loop import TrialLoop
from fsai_sim.experiments.tune.trials import Trial, best_of, estimated_cost, is_hopeless, rounds
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.errors import InputError


class Search(TrialLoop[TuningPlan]):
    @cached_property
    def proposals(self) -> Proposals:
        return Proposals(self._plan.parameters, self._plan.file.search_seed)

    def race_start(self, races: list[Race]) -> tuple[list[Outcome], Scale]:
        """The starting settings' outcomes, and the scale of costs that they set."""
        file, outcomes = self._plan.file, self.race({}, races)
        return outcomes, Scale(file.minimise, file.costs, self._plan.configs({}, races), outcomes)

    def race(self, point: Point, races: list[Race]) -> list[Outcome]:
        with self._lock:
            configs = self._plan.configs(point, races)
        return self._outcomes(configs)

    def _start(self) -> Trial:
        start, self._scale = self.race_start(self._plan.races)
        costs = [self._scale.cost(*each) for each in enumerate(start)]
        return Trial(0, {}, "complete", statistics.fmean(costs), costs, _first_failure(start))

    def _propose(self, number: int, known: list[Trial]) -> Point:
        return self.proposals.propose(number, known)

    def _try(self, number: int, point: Point, known: list[Trial]) -> Trial:
        file, races, best = self._plan.file, self._plan.races, best_of(known)
        outcomes: list[Outcome] = []
        costs: list[float] = []
        for indices in rounds(len(races)) if file.prune else [range(len(races))]:
            if self._out_of_time:
                raise CancelledError
            if costs and is_hopeless(costs, best):
                estimate = min(estimated_cost(costs, best), file.costs.dnf)
                return Trial(number, point, "pruned", estimate, costs, _first_failure(outcomes))
            try:
                outcomes += self.race(point, [races[index] for index in indices])
            except InputError as refusal:
                return Trial(number, point, "invalid", file.costs.dnf, costs, str(refusal))
            costs += [self._scale.cost(index, outcomes[index]) for index in indices]
        cost = statistics.fmean(costs)
        return Trial(number, point, "complete", cost, costs, _first_failure(outcomes))


def _first_failure(outcomes: list[Outcome]) -> str | None:
    return next(
        (describe_reason(each.reason) or each.status for each in outcomes if not each.is_finished),
        None,
    )
