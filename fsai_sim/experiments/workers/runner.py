"""Races on this machine's cores or on a cluster, through workers that stay up between them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from typing import Protocol

from fsai_sim.experiments.workers.race_processes import Raced, RaceProcesses
from fsai_sim.experiments.workers.worker_files import WorkerFiles


class Runner(Protocol):
    def race(
        self, configs: dict[str, bytes], with_files: bool = False
    ) -> Iterator[tuple[str, Raced]]:
        """Each key with its outcome, as they finish. Several threads may call it at once."""


class _Cores:
    def __init__(self, threads: ThreadPoolExecutor, processes: RaceProcesses) -> None:
        self._threads, self._processes = threads, processes

    def race(
        self, configs: dict[str, bytes], with_files: bool = False
    ) -> Iterator[tuple[str, Raced]]:
        keys = {
            self._threads.submit(self._processes.race, config, with_files): key
            for key, config in configs.items()
        }
        for future in as_completed(keys):
            yield keys.pop(future), future.result()


@contextmanager
def open_runner(workers: int | str, files: WorkerFiles, timeout_s: int) -> Iterator[Runner]:
    """`workers` is a number of local processes, or a Dask scheduler's address."""
    if isinstance(workers, str):
        from fsai_sim.experiments.workers.cluster import open_cluster

        with open_cluster(workers, files.for_cluster(), timeout_s) as cluster:
            yield cluster
    else:
        # The processes close first, so the races that still wait fail at once.
        with ThreadPoolExecutor(workers) as threads, closing(RaceProcesses(timeout_s)) as processes:
            yield _Cores(threads, processes)
