"""Compiles the kernels that a race will need, side by side on every core."""

import hashlib
import inspect
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba

from fsai_sim.controllers.registry import BUILT_IN, find_controller
from fsai_sim.race.config import load_config
from fsai_sim.race.driver import Driver, briefing_for
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.scorer import Scorer
from fsai_sim.race.world import World
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.resampled import Resampler
from fsai_sim.stack.stage import Stage
from fsai_sim.support.compile_locks import cache_folder
from fsai_sim.support.compiling import source_digest
from fsai_sim.support.startup import core_count, tune_process

_Job = Callable[[], object]


def warm_up(race: Race) -> None:
    """It only saves time: the race itself compiles what this leaves, and reports what fails."""
    config = race.config
    stages = {kind: name for kind in STAGES if (name := getattr(config, kind))}
    # Making one of a team's classes twice could do harm.
    ours = {kind: name for kind, name in stages.items() if name in STAGES[kind].built_in}
    classes = [type(race.wheel_model()), *(STAGES[kind].find(ours[kind]) for kind in ours)]
    if config.controller in BUILT_IN:
        classes.append(find_controller(config.controller))
    digests = [source_digest(Path(file)) for file in (__file__, *map(inspect.getfile, classes))]
    key = repr((digests, numba.__version__, sys.version)).encode()
    done = cache_folder() / f"{hashlib.sha256(key).hexdigest()[:16]}.warm"
    if done.exists():
        return
    briefing = briefing_for(config, race.track)
    jobs: list[_Job] = [partial(Stage, kind, briefing) for kind in ours]
    jobs += [partial(World, race), partial(Scorer, race, None), race.sensor_suite]
    if config.tracker:
        jobs.append(partial(Resampler, briefing))
    if config.controller in BUILT_IN and ours == stages:
        jobs.append(partial(Driver, config, race.track))
    if _run_side_by_side(jobs):
        done.touch()


def _run_side_by_side(jobs: list[_Job]) -> bool:
    """False if it was interrupted. Forked, the workers need not import anything."""
    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)
    count = min(core_count(), len(jobs))
    workers = [context.Process(target=_work, args=(jobs, taken), daemon=True) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return not any(worker.exitcode for worker in workers)


def _work(jobs: list[_Job], taken: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        with taken.get_lock():
            index, taken.value = taken.value, taken.value + 1
        if index >= len(jobs):
            return
        with suppress(Exception):
            jobs[index]()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


if __name__ == "__main__":  # for ./run, beside its other steps; it may name a controller
    tune_process()
    named = [{"controller": name} for name in sys.argv[1:]]
    warm_up(prepare_race(load_config(None, [{"track": "acceleration"}, *named])))
