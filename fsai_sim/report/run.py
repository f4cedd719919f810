"""Loads a run for a report: from its folder, its bag, or a bag that is not ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.race.diagnosis import read_diagnosis
from fsai_sim.race.drive.folder import DriveFolder
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.report.foreign_bag import from_foreign_bag
from fsai_sim.report.foreign_laps import lay_on_track
from fsai_sim.report.foreign_topics import ChosenTopics, is_foreign, refuse_unread
from fsai_sim.report.from_bag import from_bag
from fsai_sim.report.from_drive import from_drive
from fsai_sim.report.from_folder import config_notes, from_folder
from fsai_sim.report.model import Run
from fsai_sim.sim.results.result import Result, read_result
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import printable
from fsai_sim.track.model import Track

_OUTCOME = (
    *("status", "reason", "lap_times_s", "cones_hit", "off_course", "unsafe_stop", "penalty_s"),
    *("total_s", "points", "ideal", "error"),
)


def load_runs(
    paths: Sequence[Path],
    namespace: str | None = None,
    topics: ChosenTopics | None = None,
    track: Track | None = None,
) -> list[Run]:
    """Foreign ones are timed on `track`, or on that of another run, or on their own."""
    runs = [load_run(path, namespace, topics) for path in paths]
    refuse_unread(topics or ChosenTopics(), [run.topics for run in runs])
    laid = [run for run in runs if not run.is_foreign]
    for run in (run for run in runs if run.is_foreign):
        lay_on_track(run, [t for t in (track, *(each.track for each in laid)) if t], laid)
        laid.append(run)
    return runs


def load_run(path: Path, namespace: str | None = None, topics: ChosenTopics | None = None) -> Run:
    folder = RunFolder(path.parent if path.name in ("result.json", "telemetry.csv") else path)
    name = printable(
        (folder.path.resolve().parent if path.name == "bag" else folder.path.resolve()).name
    )
    if (driven := DriveFolder(folder.path)).holds_a_drive():
        return from_drive(name, driven)
    result = read_result(folder.result) if folder.result.is_file() else None
    if not folder.telemetry.is_file():
        bag = Bag(folder.path, namespace)
        run = (
            from_foreign_bag(name, bag, topics)
            if is_foreign(bag)
            else from_bag(name, bag, not result)
        )
    elif folder.bag.is_dir():
        run = _from_both(name, folder, namespace, result)
    else:
        run = from_folder(name, folder, result)
    if folder.telemetry.is_file():
        run.notes += config_notes(folder)
    if result:
        run.outcome, run.scores, run.clutter = _outcome_of(result), result.scores, result.clutter
        _add_diagnosis(run, folder, result)
    return run


def _add_diagnosis(run: Run, folder: RunFolder, result: Result) -> None:
    """Only a stored one, since a report never runs a user's code."""
    if folder.diagnosis.is_file():
        try:
            run.diagnosis = read_diagnosis(folder.diagnosis)
        except InputError as error:
            run.notes.append(f"{error}; the diagnosis is left out.")
    run.can_be_diagnosed = folder.telemetry.is_file() and not result.is_clean


def _from_both(name: str, folder: RunFolder, namespace: str | None, result: Result | None) -> Run:
    """The bag has more, but the telemetry stands in for a bag that ends early."""
    try:
        recorded = from_bag(name, Bag(folder.path, namespace), scored=not result)
    except InputError as error:
        run = from_folder(name, folder, result)
        run.notes.append(f"The bag is not used, so the replay lacks what the car saw: {error}.")
        return run
    recorded_s = recorded.telemetry["t"][-1] if recorded.telemetry else -1.0
    try:
        run = from_folder(name, folder, result)
    except InputError as error:
        recorded.notes.append(f"{error}; the bag stands in for it.")
        return recorded
    if run.telemetry["t"][-1] <= recorded_s + TICK_S / 2:
        recorded.notes += [note for note in run.notes if note.startswith("telemetry.csv")]
        recorded.followed = run.followed or recorded.followed
        return recorded
    run.views, run.scores = recorded.views, recorded.scores
    run.followed = run.followed or recorded.followed
    run.notes.append(f"The bag ends at {max(recorded_s, 0):.2f} s, and what the car saw with it.")
    return run


def _outcome_of(result: Result) -> dict[str, Any]:
    outcome = {key: getattr(result, key) for key in _OUTCOME}
    shutdown = result.shutdown.describe() if result.shutdown and result.reason else None
    return outcome | {
        "steps": msgspec.to_builtins(result.steps),
        "shutdown": shutdown,
        "sim_s": result.sim_s,
    }
