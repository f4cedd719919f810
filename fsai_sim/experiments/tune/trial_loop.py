"""What `fsai tune` and `fsai falsify` share: trials in order, and races through a journal."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from typing import Any, Generic, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.folder import SearchFolder
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.trials import Budget, Trial
from fsai_sim.experiments.workers.runner import Runner, open_runner
from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.race.config import RunConfig


class _AnyPlan(Protocol):
    worker_files: WorkerFiles

    @property
    def file(self) -> Any:
        """With `trials_at_once` and `timeout_s`."""


_Plan = TypeVar("_Plan", bound=_AnyPlan)
_Loop = TypeVar("_Loop", bound="TrialLoop[Any]")


class TrialLoop(ABC, Generic[_Plan]):
    def __init__(
        self,
        plan: _Plan,
        folder: SearchFolder,
        runner: Runner,
        threads: ThreadPoolExecutor,
        remote: bool,
    ) -> None:
        self._plan, self._folder, self._runner = plan, folder, runner
        self._threads, self._remote = threads, remote
        self._lock = threading.RLock()  # over the plan's caches and the journal
        self._out_of_time = self._closed = False

    @abstractmethod
    def _start(self) -> Trial:
        """Trial 0. A search that goes on asks for it too."""

    @abstractmethod
    def _propose(self, number: int, known: list[Trial]) -> Point: ...

    @abstractmethod
    def _try(self, number: int, point: Point, known: list[Trial]) -> Trial:
        """In a thread of its own."""

    def run(self, budget: Budget) -> Iterator[Trial]:
        """Each new trial, in order.

        A trial knows of all but the `trials_at_once` - 1 before it, however soon those end. So
        the search is the same on any number of cores, and after a kill.
        """
        trials, at_once = self._folder.trials, self._plan.file.trials_at_once
        began = time.monotonic() - (trials[-1].elapsed_s if trials else 0)
        deadline = began + 60 * (budget.minutes or math.inf)
        start = self._start()
        running: deque[Future[Trial]] = deque()
        if not trials:
            running.append(Future())
            running[0].set_result(start)
        while True:
            number = len(trials) + len(running)
            wanted = number < (budget.trials or math.inf) and time.monotonic() < deadline
            if trials and wanted and len(running) < at_once:
                known = trials[: max(number - at_once + 1, 1)]
                earlier = self._folder.earlier_points[number : number + 1]
                point = earlier[0] if earlier else self._propose(number, known)
                running.append(self._threads.submit(self._try, number, point, known))
            elif running and not (trials and time.monotonic() >= deadline):
                trial = replace(running.popleft().result(), elapsed_s=time.monotonic() - began)
                with self._lock:
                    self._folder.record_trial(trial)
                yield trial
            else:
                self._out_of_time = True
                wait(running)
                return

    def close(self) -> None:
        with self._lock:
            self._closed = True

    def _request(self, config: RunConfig) -> tuple[str, bytes]:
        """Its key in the journal, and what a worker is sent."""
        with self._lock:
            packed, key = self._plan.worker_files.pack(config)
        return key, packed if self._remote else msgspec.json.encode(config)

    def _outcomes(self, configs: Iterable[RunConfig]) -> list[Outcome]:
        """It races only those that the journal does not hold."""
        requests, journal = list(map(self._request, configs)), self._folder.journal
        new = {key: request for key, request in requests if key not in journal.outcomes}
        for key, raced in self._runner.race(new):
            with self._lock:
                if self._closed:  # it was ended by us, and is no fault of the trial's
                    raise CancelledError
                journal.record(key, raced)
        return [journal.outcomes[key] for key, _ in requests]


@contextmanager
def open_search(
    kind: type[_Loop], plan: _AnyPlan, folder: SearchFolder, workers: int | str
) -> Iterator[_Loop]:
    """`workers` is a number of local processes, or a Dask scheduler's address."""
    with (
        ThreadPoolExecutor(plan.file.trials_at_once) as threads,
        open_runner(workers, plan.worker_files, plan.file.timeout_s) as runner,
        closing(kind(plan, folder, runner, threads, isinstance(workers, str))) as search,
    ):
        yield search
