"""A run folder's diagnosis: repeat the race, check that it is the same, and find the cause."""

import logging
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from fsai_sim.experiments.diagnose.blame import find_cause
from fsai_sim.experiments.diagnose.experiments import Experiments
from fsai_sim.experiments.diagnose.trial import Trial, run_trial
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.diagnosis import Diagnosis
from fsai_sim.race.drive.folder import DriveFolder
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.tables import read_table
from fsai_sim.race.warm_up import warm_up
from fsai_sim.sim.results.result import Result, read_result
from fsai_sim.sim.results.verdict import describe_faults, describe_reason
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.track.sources import is_built_in
from fsai_sim.vehicle.vcu_codes import State

_SAME_PLACE_M = 0.01
_NOT_REPEATED = (
    "The run does not repeat: the code has changed, is random, or ran freely in the graph."
)
Announce = Callable[[str], None]


def diagnose_folder(folder: RunFolder, announce: Announce = lambda _: None) -> Diagnosis:
    """It imports and runs the team's code that the run names."""
    if DriveFolder(folder.path).holds_a_drive():
        raise InputError(f"{folder.path}: a real drive cannot be raced again: use `fsai report`")
    for file in (folder.result, folder.config, folder.telemetry):
        if not file.is_file():
            raise InputError(f"{folder.path}: not the folder of a finished run: no {file.name}")
    result = read_result(folder.result)
    if result.is_clean:
        return Diagnosis(cause="none", why="The run was clean.")
    rows = read_table(folder.telemetry, ("t", "x", "y"), ("cones_hit", "vcu_state"))
    config = _config_of(folder)
    if config.outside_parts or config.interface or config.program:
        why = "A node outside the simulator took part, so the run cannot be raced again."
        return _from_the_record(result, rows, why)
    if config.handovers:
        why = "Several stacks drove in turn. Diagnose a race that one of them drives alone."
        return _from_the_record(result, rows, why)
    with _quiet():
        race = prepare_race(config)
        warm_up(race)
        announce("repeating the run")
        was_cut = result.reason == "interrupted"
        original = run_trial(race, until_s=result.sim_s if was_cut else math.inf)
        if was_cut and not original.failure:
            why = "The run was interrupted, and until then it is clean when raced again."
            return _from_the_record(result, rows, why)
        if not original.failure:
            return _from_the_record(result, rows, f"{_NOT_REPEATED} Raced again, it is clean.")
        found = diagnose_trial(race, original, announce)
    if _repeats(original, result, rows):
        return found
    return replace(found, why=f"{_NOT_REPEATED} This is about a new race. {found.why}")


def diagnose_trial(race: Race, original: Trial, announce: Announce = lambda _: None) -> Diagnosis:
    """Of a trial that failed."""
    failure = original.failure
    assert failure
    experiments = Experiments(race, original, failure, announce)
    cause, stage, why = find_cause(experiments)
    where = f"At {failure.time_s:.1f} s, {max(failure.progress_m, 0):.0f} m from the start"
    why = f"{where}, {failure.text.rstrip('.')}. {why}".strip()
    return Diagnosis(
        stage=stage, time_s=failure.time_s, why=why, cause=cause, experiments=experiments.done
    )


def _config_of(folder: RunFolder) -> RunConfig:
    config = load_config(folder.config)
    is_gone = not (is_built_in(config.track) or Path(config.track).expanduser().exists())
    return replace(config, track=str(folder.track)) if is_gone else config


@contextmanager
def _quiet() -> Iterator[None]:
    """The experiments' warnings are not the run's, and a stage's prints are not the answer."""
    logging.disable()
    try:
        with threadpool_limits(1, "blas"), redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _repeats(trial: Trial, result: Result, rows: dict[str, Floats]) -> bool:
    """The run had such a failure, and the car was then in the same place."""
    kind = trial.failure.kind if trial.failure else ""
    if not (kind == result.reason or getattr(result, kind, None)):
        return False
    if not trial.cars:  # a stage could not start
        return True
    tick, car = max(trial.cars.items())
    x, y = (np.interp(to_seconds(tick), rows["t"], rows[axis]) for axis in "xy")
    return math.hypot(x - car.x, y - car.y) < _SAME_PLACE_M


def _from_the_record(result: Result, rows: dict[str, Floats], why: str) -> Diagnosis:
    """With no experiment, only an exception names a stage, and only if nothing came before it."""
    nothing = np.zeros(len(rows["t"]))
    braking = rows.get("vcu_state", nothing) == State.EMERGENCY_BRAKE
    wrong = np.flatnonzero(braking | (rows.get("cones_hit", nothing) > 0))
    time_s = float(rows["t"][wrong[0]]) if len(wrong) else None
    if result.is_error and result.reason and len(wrong) and braking[wrong[0]]:
        failure = result.program and result.program.failure
        error = result.error or describe_reason(result.reason)
        ending = f"the program {failure}" if failure else error
        stage, why = result.reason.removesuffix("_error"), f"{why} It ended as {ending}."
        return Diagnosis(stage=stage, time_s=time_s, why=why, cause="stage")
    why = f"{why} The record has {describe_faults([result])}."
    return Diagnosis(time_s=time_s, why=why, cause="unknown")
