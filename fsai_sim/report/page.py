"""From runs to the page's data. The drawing is in pages/."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from plotly.offline import get_plotlyjs

from fsai_sim.inputs.stage_names import FORGETTING_SLAMS, describe_stages, driver_name
from fsai_sim.report.corners import Laps, laps_of
from fsai_sim.report.events import absences_of, events_of, explain_dnf
from fsai_sim.report.figures import moves_off_s, seconds_at_limits, share_a_track, time_lost
from fsai_sim.report.from_drive import describe_drive
from fsai_sim.report.model import MAX_VIEWS, FollowedPaths, Run
from fsai_sim.report.scenes import plain, race_scene
from fsai_sim.scoring.score_table import Scored, score_table
from fsai_sim.scoring.slam_errors import map_errors, pose_errors
from fsai_sim.sim.results.ideal import describe_ideal
from fsai_sim.sim.results.result import skidpad_time
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.files import printable
from fsai_sim.support.geometry import Floats
from fsai_sim.support.html import render

_SAMPLE_S = 0.04
_MAX_SAMPLES = 30_000  # a longer race is sampled more thinly, so that the page stays quick
_COLUMNS = "t x y yaw vx vx_cmd yaw_rate ax ax_cmd ay steer steer_cmd throttle brake progress lap"
_SKIDPAD_LAPS = "right, first", "right, counts", "left, first", "left, counts"
_COUNTED_LAPS = 1, 3


def report_html(runs: Sequence[Run]) -> str:
    counts: Counter[str] = Counter()
    described = []
    for run in runs:
        counts[run.name] += 1
        name = run.name if counts[run.name] == 1 else f"{run.name} ({counts[run.name]})"
        described.append({**_describe(run, runs[0]), "name": name})
    scores = score_table(
        [
            Scored(
                each["name"],
                run.scores.by_name(),
                run.config.slam if run.config else None,
                run.clutter,
            )
            for each, run in zip(described, runs, strict=True)
            if run.scores
        ]
    )
    diagnoses = [(run.diagnosis, run.can_be_diagnosed) for run in runs]
    return render(
        "report/pages/report.html",
        runs=described,
        diagnoses=diagnoses,
        scores=scores,
        plotly=get_plotlyjs(),
    )


def _describe(run: Run, first: Run) -> dict[str, Any]:
    rows, config, track, objects = run.telemetry, run.config, run.track, run.objects
    vehicle, laps, times = run.vehicle, laps_of(run), rows.get("t", np.zeros(0))
    period_s = max(_SAMPLE_S, float(np.ptp(times)) / _MAX_SAMPLES) if len(times) else 1.0
    sampled = np.unique(np.floor(times / period_s + 1e-6), return_index=True)[1]
    sampled = np.union1d(sampled, np.arange(len(times))[-1:])
    lost = None if run is first else time_lost(run, first)
    estimate = pose_errors(rows, run.views, MAX_VIEWS)
    notes = list(map(printable, run.notes))
    if run is not first and lost is None and not (run.drive and first.drive):
        notes.append(f"Not compared with {first.name}: it takes timed laps of the same track.")
    return {
        **_labels(run),
        "where": config
        and f"{config.mission or 'a race'} on {_track_name(run)}, seed {config.seed}",
        "outcome": run.outcome,
        "dnf": explain_dnf(run, laps),
        "skidpad": _skidpad(run),
        "events": events_of(run, laps),
        "laps": laps and _plain_laps(laps),
        "notes": notes,
        "overlaid": run is first or share_a_track(run, first),
        "start": {"line": laps and round(float(laps.starts_s[0]), 3), "moving": moves_off_s(run)},
        "samples": {key: plain(rows[key][sampled]) for key in _COLUMNS.split() if key in rows}
        | _error_traces(run, estimate, times[sampled]),
        "planned": _plain_paths(run.followed),
        "views": msgspec.to_builtins(run.views),
        **race_scene(track, vehicle, objects),
        "absent": absences_of(run),
        "hits": run.hits if track else [],
        "map": _plain_columns(
            map_errors(run.telemetry, run.views, objects.truth(config.events), config.sensors.cones)
            if objects and config
            else {}
        ),
        "mapScores": run.scores and msgspec.to_builtins(run.scores.slam),
        "estimate": _plain_columns(
            {key: estimate[key] for key in ("true", "estimated") if estimate}
        ),
        "limits": list(seconds_at_limits(run).items()),
        "lost": lost and [plain(column) for column in lost],
        "grip": config and vehicle.tyre.D,
        "rays": config and [config.sensors.rays.mount_x_m, config.sensors.rays.range_m],
        "rayAngles": config and np.radians(config.sensors.rays.angles_deg).tolist(),
        "drive": None,
        **(describe_drive(run, run.drive, sampled) if run.drive else {}),
    }


def _labels(run: Run) -> dict[str, Any]:
    config, outcome = run.config, run.outcome or {}
    return {
        "driver": config and driver_name(config.controller, config.stages),
        "stages": config and describe_stages(config.stages),
        "reason": describe_reason(outcome.get("reason")),
        "ideal": describe_ideal(outcome.get("ideal") or ()),
        "forgets": bool(config and config.slam in FORGETTING_SLAMS),
    }


def _error_traces(run: Run, estimate: Mapping[str, Floats], times: Floats) -> dict[str, list[Any]]:
    known: dict[str, tuple[Floats, Floats]] = {}
    if followed := run.followed:
        known["cross_track"] = followed.times_s, followed.cross_track_m
        known["heading_error"] = followed.times_s, followed.heading_error
    if estimate:
        known["pose_error"] = estimate["t"], estimate["error"]
        known["yaw_error"] = estimate["t"], estimate["yaw_error"]
    return {key: _with_gaps(np.interp(times, *each, np.nan, np.nan)) for key, each in known.items()}


def _with_gaps(values: Floats) -> list[float | None]:
    return [each if math.isfinite(each) else None for each in values.round(4).tolist()]


def _plain_paths(followed: FollowedPaths | None) -> dict[str, Any] | None:
    if followed is None:
        return None
    paths = [path.round(2).tolist() for path in followed.paths]
    return {"t": plain(followed.times_s), "paths": paths}


def _skidpad(run: Run) -> dict[str, Any] | None:
    if not (run.track and run.track.event == "skidpad" and run.outcome):
        return None
    times = run.outcome["lap_times_s"]
    mean = skidpad_time(times) if len(times) == 4 else None
    return {"laps": _SKIDPAD_LAPS, "counted": _COUNTED_LAPS, "mean": mean}


def _plain_laps(laps: Laps) -> dict[str, Any]:
    sectors = [_with_gaps(row) for row in laps.sectors_s]
    marks = {"startsS": laps.starts_s, "startsM": laps.starts_m, "bounds": laps.bounds_m}
    return {key: plain(values) for key, values in (marks | {"apexes": laps.apexes}).items()} | {
        "sectors": sectors
    }


def _track_name(run: Run) -> str:
    source = run.config.track if run.config else ""
    return source.replace("\\", "/").rpartition("/")[2]


def _plain_columns(columns: Mapping[str, Floats]) -> dict[str, list[Any]] | None:
    return {key: plain(values) for key, values in columns.items()} or None
