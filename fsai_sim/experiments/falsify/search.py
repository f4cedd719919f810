"""The trials of `fsai falsify`, and the further races that shrink its failures."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from fsai_sim.experiments.falsify.draws import harsh_draw
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.falsify.requirement import Finding
from fsai_sim.experiments.sweep.rows import Row
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.proposals import Proposals
from fsai_sim.experiments.tune.trial_loop import TrialLoop
from fsai_sim.experiments.tune.trials import Budget, Trial
from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.race.config import RunConfig
from fsai_sim.support.errors import InputError

_HARSH_TRIALS, _GUIDED_EVERY = 12, 4  # before the margin guides any; then one in so many
_NO_USE = 100.0  # the cost of a trial that failed, so that the search goes on to other failures
_Item = TypeVar("_Item")
_Answer = TypeVar("_Answer")


def failed(trials: list[Trial]) -> list[Trial]:
    return [each for each in trials if each.failure and each.state == "complete"]


class Falsifier(TrialLoop[FalsifyPlan]):
    """A trial is one race, and its cost is its margin."""

    def run(self, budget: Budget) -> Iterator[Trial]:
        trials = super().run(budget)
        while len(failed(self._folder.trials)) < self._plan.file.max_failures:
            if (trial := next(trials, None)) is None:
                return
            yield trial

    def config(self, point: Point) -> RunConfig:
        with self._lock:
            return self._plan.config(point)

    def row(self, point: Point) -> Row:
        config = self.config(point)
        return self._plan.row(point, config, *self._outcomes([config]))

    def finding(self, point: Point) -> Finding | None:
        return self._plan.requirement.finding(self.row(point))

    def with_files(self, point: Point) -> Raced:
        """Races it again, for its run folder."""
        key, request = self._request(self.config(point))
        return dict(self._runner.race({key: request}, with_files=True))[key]

    def side_by_side(
        self, work: Callable[[_Item], _Answer], items: Iterable[_Item]
    ) -> Iterator[_Answer]:
        return self._threads.map(work, items)

    @cached_property
    def _proposals(self) -> Proposals:
        return Proposals(self._plan.space.parameters, self._plan.file.search_seed)

    def _start(self) -> Trial:
        return self._try(0, {}, [])

    def _propose(self, number: int, known: list[Trial]) -> Point:
        guided, is_harsh = divmod(number - _HARSH_TRIALS, _GUIDED_EVERY)
        if guided > 0 and not is_harsh:
            return self._proposals.propose(guided, known)
        with self._lock:
            return harsh_draw(self._plan, number - max(guided, 0))

    def _try(self, number: int, point: Point, known: list[Trial]) -> Trial:
        try:
            row = self.row(point)
        except InputError as refusal:
            return Trial(number, point, "invalid", _NO_USE, [], str(refusal))
        if finding := self._plan.requirement.finding(row):
            return Trial(number, point, "complete", _NO_USE, [], finding.text)
        return Trial(number, point, "complete", self._plan.requirement.margin(row), [])
