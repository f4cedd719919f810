"""A run on a real car, or a replay of its bag: from its folder, and as its page shows it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fsai_sim.race.config import load_config
from fsai_sim.race.drive.folder import DriveFolder, DriveResult, time_available
from fsai_sim.race.drive.record import COLUMNS
from fsai_sim.race.tables import as_number, named_rows, read_table
from fsai_sim.report.from_folder import add_views
from fsai_sim.report.model import MAX_ROWS, Drive, Run
from fsai_sim.report.scenes import plain
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.track.cones import Colour

_POSE = "t", *Pose._fields
_ODOMETRY = "odom_x", "odom_y", "odom_yaw"


def from_drive(name: str, folder: DriveFolder) -> Run:
    """A file that is damaged costs its own part of the page."""
    result = folder.read_result()
    run = Run(name, None, None, {}, notes=list(result.notes))
    if result.status == "unfinished":
        run.notes.append("The run was killed or still goes on, so it has no scores or last map.")

    def attempt(read: Callable[[], Any], instead: Any) -> Any:
        try:
            return read()
        except InputError as error:
            run.notes.append(f"{error}; it is left out.")
            return instead

    run.config = attempt(lambda: load_config(folder.config), None)
    if not result.scores or result.scores.times.steps:
        run.telemetry = attempt(lambda: read_table(folder.telemetry, _POSE, COLUMNS, MAX_ROWS), {})
        attempt(lambda: add_views(run, folder.view), None)
    files = (_cones, folder.map), (_cones, folder.first_lap_map), (_points, folder.first_lap_path)
    none = np.zeros((0, 3))
    tables = (
        attempt(partial(read, file), none) if file.is_file() else none for read, file in files
    )
    run.drive = Drive(result, *tables)
    return run


def _cones(path: Path) -> Floats:
    colours, cones = {colour.label: colour for colour in Colour}, []
    with prefix_errors(path):
        names, rows = named_rows(path, ("tag", "x", "y"))
        for line, cells in rows:
            row = dict(zip(names, cells, strict=False))
            if (colour := colours.get(row["tag"].strip().lower())) is not None:
                cones.append([*(as_number(row[key], line, key) for key in "xy"), colour])
    return np.array(cones).reshape(-1, 3)


def _points(path: Path) -> Floats:
    rows = read_table(path, ("x", "y"))
    return np.column_stack([rows["x"], rows["y"]])


def describe_drive(run: Run, drive: Drive, sampled: Indices) -> dict[str, Any]:
    """What it adds to a run's data, and replaces there."""
    result, rows, scores = drive.result, run.telemetry, drive.result.scores
    return {
        "where": f"{result.duration_s:.0f} s of {Path(result.source).name}" if scores else None,
        "events": _events(result) if rows else [],
        "limits": [],
        "drive": {
            "status": result.status,
            "headline": result.headline,
            "driver": result.driver,
            "failure": result.failure and result.failure.describe(),
            "checks": msgspec.to_builtins(result.checks),
            "stepMs": list(msgspec.to_builtins(scores.times.step_ms).items()) if scores else [],
            "timeAvailable": scores and time_available(scores.times),
            "cameRoundS": scores and scores.loop and scores.loop.came_round_s,
            "cones": plain(drive.cones),
            "firstCones": plain(drive.first_lap_cones),
            "firstPath": plain(drive.first_lap_path),
            "odometry": plain(_odometry_path(rows)[sampled]) if set(_ODOMETRY) <= set(rows) else [],
        },
    }


def _odometry_path(rows: dict[str, Floats]) -> Floats:
    """From the same first pose as the estimate."""
    estimated, measured = (Pose(*(rows[k][0] for k in keys)) for keys in (Pose._fields, _ODOMETRY))
    path = np.column_stack([rows["odom_x"], rows["odom_y"]])
    return estimated.compose(measured.inverse()).to_parent(path)


def _events(result: DriveResult) -> list[dict[str, Any]]:
    scores, failure, moments = result.scores, result.failure, list[tuple[float, str]]()
    if failure and failure.time_s is not None:
        moments.append((failure.time_s, "failure"))
    if scores and scores.map:
        moments += [(each.from_s, "lost") for each in scores.map.lost.first]
    if scores and scores.plan:
        moments += [(each.from_s, "no lane") for each in scores.plan.no_lane.first]
    return [{"t": t, "kind": kind, "text": f"{kind} at {t:.1f} s"} for t, kind in sorted(moments)]
