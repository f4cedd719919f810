"""A run from the files in its folder. One that is damaged costs its own part of the page."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from fsai_sim.controllers.registry import BUILT_IN
from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.outputs import read_stage_log
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.tables import read_table
from fsai_sim.race.view import read_views
from fsai_sim.report.model import MAX_ROWS, MAX_VIEWS, Run
from fsai_sim.report.planned_paths import add_paths
from fsai_sim.sim.events.objects import TrackObjects
from fsai_sim.sim.referee.contacts import Contacts
from fsai_sim.sim.referee.excursions import REJOINED_TICKS
from fsai_sim.sim.results.result import Result
from fsai_sim.support.clock import TICK_S, to_seconds
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import read_text
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.support.settings import from_stored, read_tree
from fsai_sim.track.formats.vocabulary import START_TAG
from fsai_sim.track.model import Track
from fsai_sim.track.sources import load_track
from fsai_sim.vehicle.state import CarState

_NEEDED = "t", "x", "y", "yaw"
_SHOWN_AS = {
    "vx": "the speed",
    **dict.fromkeys(["yaw_rate", "steer", "steer_cmd", "throttle", "brake"], "its trace"),
    **dict.fromkeys(["ax", "ay"], "the g-g diagram"),
    **dict.fromkeys(["lap", "progress"], "the time by distance and by corner"),
    "cones_hit": "the hit cones",
    "vcu_state": "the limits",
}
_LAST_SETTING = "graph", "controller_timeout_s"  # every release writes it near the end


def from_folder(name: str, folder: RunFolder, result: Result | None) -> Run:
    rows = read_table(folder.telemetry, _NEEDED, _SHOWN_AS, MAX_ROWS)
    run, end_s = Run(name, _settled_config(folder, result), None, rows), rows["t"][-1]
    run.notes += [
        f"telemetry.csv has no column {column}: left out {what}."
        for column, what in _SHOWN_AS.items()
        if column not in rows
    ]
    steps = np.diff(rows["t"])
    usual_s = float(np.median(steps)) if len(steps) else TICK_S
    if result and end_s < result.sim_s - TICK_S / 2:
        run.notes.append(
            f"telemetry.csv is cut short: it ends at {end_s:.2f} s of {result.sim_s:.2f} s."
        )
    if usual_s > 1.5 * TICK_S:
        run.notes.append(f"The telemetry is read every {usual_s:.2f} s, and drawn more thinly.")
    if len(gaps := np.flatnonzero(np.diff(rows["t"], prepend=0) > 1.5 * usual_s + 2 * TICK_S)):
        run.notes.append(f"telemetry.csv lacks rows before {rows['t'][gaps[0]]:.2f} s.")
    run.happened = result.events if result else []
    _add_track(run, folder, result)
    if folder.stages.is_file():
        _add_logged_paths(run, folder.stages)
    if folder.view.is_file():
        add_views(run, folder.view)
    elif not folder.bag.is_dir():
        run.notes.append(
            "Not recorded (record:=true): the replay lacks what the car saw and planned."
        )
    if not result:
        run.notes.append("No result.json: the run was killed, so there is no result or lap table.")
    return run


def config_notes(folder: RunFolder) -> list[str]:
    try:
        section = read_tree(folder.config, RunConfig).get(_LAST_SETTING[0])
        if isinstance(section, dict) and _LAST_SETTING[1] in section:
            return []
        cause = "config.yaml is cut short, or was edited"
    except InputError as error:
        cause = str(error).removeprefix(f"{folder.path}/")
    return [f"{cause}: it may not repeat this run."]


def _settled_config(folder: RunFolder, result: Result | None) -> RunConfig | None:
    """With the mission, map and rays, which config.yaml leaves open."""
    if result:
        with prefix_errors(folder.result):
            return load_config(None, [from_stored(result.config, RunConfig)])
    config = None
    with suppress(InputError):  # it may be damaged, or its track or policy gone
        config = load_config(folder.config)
        if config.controller in BUILT_IN:  # a report never runs a user's code
            config = prepare_race(config).config
    return config


def _add_track(run: Run, folder: RunFolder, result: Result | None) -> None:
    if not folder.track.is_file():
        run.notes.append("No track.csv: the cones are not drawn.")
        return
    try:
        run.track = load_track(folder.track, run.vehicle)
    except InputError as error:
        run.notes.append(f"{error}; the cones are not drawn.")
        return
    is_users_own = run.config and run.config.track == str(folder.track.resolve())
    if START_TAG not in read_text(folder.track).lower() and not is_users_own:
        run.notes.append("track.csv is cut short: some cones may be missing.")
    if objects := run.objects:
        run.hits = _find_hits(run, objects)
    if not result or result.off_course:
        run.off_course_s = _find_excursions(run, run.track)


def _add_logged_paths(run: Run, path: Path) -> None:
    try:
        outputs = read_stage_log(path)
    except InputError as error:
        run.notes.append(f"{error}; the planner's path is not drawn.")
        return
    add_paths(run, outputs.paths, {"map": outputs.poses})


def add_views(run: Run, path: Path) -> None:
    run.views = read_views(path, MAX_VIEWS)
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1, 0))
        if file.read() != b"\n":
            run.notes.append("view.jsonl is cut short: the replay lacks the last of what was seen.")


def _find_hits(run: Run, objects: TrackObjects) -> list[tuple[float, int]]:
    """Telemetry counts the hits; each is the standing cone that was then nearest to the body."""
    hits: list[tuple[float, int]] = []
    telemetry, body, cones = run.telemetry, run.vehicle.body, objects.cones
    counts = telemetry.get("cones_hit", np.zeros(1)).clip(0, len(cones))
    more = np.diff(np.maximum.accumulate(counts), prepend=0).astype(int)
    for row in np.repeat(np.arange(len(counts)), more):
        local = Pose(*(telemetry[key][row] for key in Pose._fields)).to_local(cones.positions)
        corner = np.array([body.nose_m, body.width_m / 2])
        gaps = lengths(local - np.clip(local, (-body.tail_m, -corner[1]), corner)) - objects.radii
        gaps[~objects.present(run.acting_at(telemetry["t"][row]))] = np.inf
        gaps[[cone for _, cone in hits]] = np.inf
        hits.append((float(telemetry["t"][row]), int(np.argmin(gaps))))
    return hits


def _find_excursions(run: Run, track: Track) -> list[float]:
    """Telemetry has no column for them, so the referee's test is made again."""
    contacts, began, off_at = Contacts(track, run.vehicle), [], -np.inf
    for t, x, y, yaw in zip(*(map(float, run.telemetry[key]) for key in _NEEDED), strict=True):
        contacts.update(CarState(x=x, y=y, yaw=yaw))
        if not contacts.on_course:
            began += [t] * (t - off_at > to_seconds(REJOINED_TICKS))
            off_at = t
    return began
