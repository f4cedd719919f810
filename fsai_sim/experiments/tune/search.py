"""Runs the trials of a search that its folder does not hold yet, then the winner's test."""

import math
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.costs import Scale
from fsai_sim.experiments.tune.folder import TuningFolder
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.plan import Budget, Race, TuningPlan
from fsai_sim.experiments.tune.proposals import Proposals
from fsai_sim.experiments.tune.trials import Trial, best_of, estimated_cost, is_hopeless, rounds
from fsai_sim.experiments.workers.runner import Runner, open_runner
from fsai_sim.support.errors import InputError


class Search:
    def __init__(
        self,
        plan: TuningPlan,
        folder: TuningFolder,
        runner: Runner,
        threads: ThreadPoolExecutor,
        remote: bool,
    ) -> None:
        self._plan, self._folder, self._runner = plan, folder, runner
        self._threads, self._remote = threads, remote
        self._lock = threading.Lock()  # over the plan's caches and the journal
        self._out_of_time = self._closed = False
        self.proposals = Proposals(plan.parameters, plan.file.search_seed)

    def run(self, budget: Budget) -> Iterator[Trial]:
        """Each new trial, in order.

        A trial knows of all but the `trials_at_once` - 1 before it, however soon those end. So
        the search is the same on any number of cores, and after a kill.
        """
        trials, at_once = self._folder.trials, self._plan.file.trials_at_once
        began = time.monotonic() - (trials[-1].elapsed_s if trials else 0)
        deadline = began + 60 * (budget.minutes or math.inf)
        start, scale = self.race_start(self._plan.races)
        running: deque[Future[Trial]] = deque()
        if not trials:
            costs = [scale.cost(*each) for each in enumerate(start)]
            running.append(Future())
            running[0].set_result(
                Trial(0, {}, "complete", statistics.fmean(costs), costs, _first_failure(start))
            )
        while True:
            number = len(trials) + len(running)
            wanted = number < (budget.trials or math.inf) and time.monotonic() < deadline
            if trials and wanted and len(running) < at_once:
                known = trials[: max(number - at_once + 1, 1)]
                earlier = self._folder.earlier_points[number : number + 1]
                point = earlier[0] if earlier else self.proposals.propose(number, known)
                running.append(
                    self._threads.submit(self._try, number, point, best_of(known), scale)
                )
            elif running and not (trials and time.monotonic() >= deadline):
                trial = replace(running.popleft().result(), elapsed_s=time.monotonic() - began)
                with self._lock:
                    self._folder.record_trial(trial)
                yield trial
            else:
                self._out_of_time = True
                wait(running)
                return

    def race_start(self, races: list[Race]) -> tuple[list[Outcome], Scale]:
        """The starting settings' outcomes, and the scale of costs that they set."""
        file, outcomes = self._plan.file, self.race({}, races)
        return outcomes, Scale(file.minimise, file.costs, self._plan.configs({}, races), outcomes)

    def race(self, point: Point, races: list[Race]) -> list[Outcome]:
        keys, configs = [], {}
        with self._lock:
            for config in self._plan.configs(point, races):
                packed, key = self._plan.worker_files.pack(config)
                keys.append(key)
                if key not in self._folder.journal.outcomes:
                    configs[key] = packed if self._remote else msgspec.json.encode(config)
        for key, raced in self._runner.race(configs):
            with self._lock:
                if self._closed:  # it was ended by us, and is no fault of the trial's
                    raise CancelledError
                self._folder.journal.record(key, raced)
        return [self._folder.journal.outcomes[key] for key in keys]

    def close(self) -> None:
        with self._lock:
            self._closed = True

    def _try(self, number: int, point: Point, best: Trial, scale: Scale) -> Trial:
        file, races = self._plan.file, self._plan.races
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
            costs += [scale.cost(index, outcomes[index]) for index in indices]
        cost = statistics.fmean(costs)
        return Trial(number, point, "complete", cost, costs, _first_failure(outcomes))


@contextmanager
def open_search(plan: TuningPlan, folder: TuningFolder, workers: int | str) -> Iterator[Search]:
    """`workers` is a number of local processes, or a Dask scheduler's address."""
    with (
        ThreadPoolExecutor(plan.file.trials_at_once) as threads,
        open_runner(workers, plan.worker_files, plan.file.timeout_s) as runner,
    ):
        search = Search(plan, folder, runner, threads, isinstance(workers, str))
        try:
            yield search
        finally:
            search.close()


def _first_failure(outcomes: list[Outcome]) -> str | None:
    return next((each.reason or each.status for each in outcomes if not each.is_finished), None)
