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
import numpy as np

from fsai_sim.controllers.driver import Driver
from fsai_sim.controllers.registry import BUILT_IN, find_controller
from fsai_sim.inputs.sensor_settings import enabled_sensors
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.extra_sensors import sensor_alone
from fsai_sim.race.record import RaceRecord
from fsai_sim.sim.car.world import World
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.sim.sensors.lidar import Lidar
from fsai_sim.sim.sensors.optional import OptionalSensors
from fsai_sim.sim.sensors.suite import SensorSuite, live_cones_of
from fsai_sim.sim.setup import briefing_for, wheel_model_of
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.resampled import Resampler
from fsai_sim.stack.stage import Stage
from fsai_sim.support.compile_locks import cache_folder, pass_over_busy_kernels
from fsai_sim.support.compiling import source_digest
from fsai_sim.support.decimal_text import csv_lines
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.startup import core_count, name_command, tune_process

_Job = Callable[[], object]


def warm_up(race: Race, in_graph: bool = False) -> None:
    """It only saves time: the race itself compiles what this leaves, and reports what fails."""
    name_command()
    classes = [type(wheel_model_of(race)), *_bundled_stages(race).values()]
    if race.config.controller in BUILT_IN:
        classes.append(find_controller(race.config.controller))
    digests = [source_digest(Path(file)) for file in (__file__, *map(inspect.getfile, classes))]
    sensors = enabled_sensors(race.config.sensors), [type(each) for each in _bridged(race)]
    key = digests, sensors, race.config.conditions.sensing, in_graph, numba.__version__, sys.version
    done = cache_folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.warm"
    if not done.exists() and _run_side_by_side(_jobs(race, in_graph)):
        done.touch()


def _bridged(race: Race) -> list[Any]:
    """One lidar and one camera of those that a bridge renders as soon as a stack subscribes."""
    if race.config.interface != "fsds":
        return []
    fitted = race.config.bridge.fsds.fitted.laid_over(race.config.sensors, 0.0)
    return list({type(each): each for each in fitted.values()}.values())


def _bundled_stages(race: Race) -> dict[str, Any]:
    """To make one of a team's classes twice could do harm."""
    names = {kind: getattr(race.config, kind) for kind in STAGES}
    return {
        kind: STAGES[kind].find(name)
        for kind, name in names.items()
        if name in STAGES[kind].built_in
    }


def _jobs(race: Race, in_graph: bool) -> list[_Job]:
    """Each makes a piece of the race, which compiles its kernels. The longest come first."""
    config, bundled = race.config, _bundled_stages(race)
    briefing = briefing_for(config, race.track)
    jobs: list[_Job] = [partial(Stage, kind, briefing) for kind in bundled]
    jobs += [
        partial(World, race),
        partial(Scorecard, race),
        partial(SensorSuite, race),
        partial(RaceRecord, race, None),
        partial(csv_lines, np.zeros((0, 1)), np.zeros(1, int)),
    ]
    jobs.append(lambda: OptionalSensors(race, live_cones_of(race)))
    jobs += [partial(sensor_alone, race, live_cones_of(race), "", each) for each in _bridged(race)]
    if in_graph:  # which also publishes the path's speeds, and a laser scan
        lidar = Lidar(config.sensors.lidar, race.track.cones, random_stream(config.seed, "lidar"))
        jobs += [lambda: Resampler(briefing).example.line, partial(lidar.scan, race.track.start)]
    has_team_stage = any(getattr(config, kind) for kind in STAGES.keys() - bundled)
    if config.controller in BUILT_IN and not has_team_stage:
        jobs.append(partial(Driver(config.controller).reset, briefing))
    return jobs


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
    pass_over_busy_kernels()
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
    warm_up(prepare_race(load_config(None, [{"track": "acceleration"}, *named])), in_graph=True)
