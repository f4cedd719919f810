"""From runs to the page's data. The drawing is in pages/."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from plotly.offline import get_plotlyjs

from fsai_sim.analysis.html import render
from fsai_sim.analysis.report.figures import seconds_at_limits, share_a_track, time_lost
from fsai_sim.analysis.report.run import Run
from fsai_sim.analysis.report.slam_errors import map_errors, pose_errors
from fsai_sim.analysis.scenes import plain, race_scene
from fsai_sim.analysis.score_table import score_table
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import load_vehicle

_STRIDE = 4
_MAX_SAMPLES = 30_000  # a longer race is sampled more thinly, so that the page stays quick
_MAX_VIEWS = 10_000
_COLUMNS = "t x y yaw vx yaw_rate ax ay steer steer_cmd throttle brake progress lap"


def report_html(runs: Sequence[Run]) -> str:
    counts: Counter[str] = Counter()
    described = []
    for run in runs:
        counts[run.name] += 1
        name = run.name if counts[run.name] == 1 else f"{run.name} ({counts[run.name]})"
        described.append({**_describe(run, runs[0]), "name": name})
    laps = max(len(run.outcome["lap_times_s"]) if run.outcome else 0 for run in runs)
    scores = score_table(
        [
            (each["name"], run.scores.by_name())
            for each, run in zip(described, runs, strict=True)
            if run.scores
        ]
    )
    return render("report.html", runs=described, laps=laps, scores=scores, plotly=get_plotlyjs())


def _describe(run: Run, first: Run) -> dict[str, Any]:
    rows, config, track = run.telemetry, run.config, run.track
    vehicle = config.vehicle if config else load_vehicle()
    stride = max(_STRIDE, math.ceil(len(rows.get("t", ())) / _MAX_SAMPLES))
    lost = None if run is first else time_lost(run, first)
    notes = list(run.notes)
    if run is not first and lost is None:
        notes.append(f"Not compared with {first.name}: it takes timed laps of the same track.")
    return {
        "driver": config and config.controller + (f", map {config.map}" if config.map else ""),
        "where": config
        and f"{config.mission or 'a race'} on {_track_name(run)}, seed {config.seed}",
        "outcome": run.outcome,
        "notes": notes,
        "overlaid": run is first or share_a_track(run, first),
        "samples": {key: plain(rows[key][::stride]) for key in _COLUMNS.split() if key in rows},
        "views": msgspec.to_builtins(run.views[:: math.ceil(len(run.views) / _MAX_VIEWS) or 1]),
        **race_scene(track, vehicle),
        "hits": run.hits if track else [],
        "map": _plain_columns(map_errors(run)),
        "estimate": _plain_columns(pose_errors(run, _MAX_VIEWS)),
        "limits": list(seconds_at_limits(run).items()),
        "lost": lost and [plain(column) for column in lost],
        "grip": vehicle.tyre.D,
        "rays": config and [config.sensors.rays.mount_x_m, config.sensors.rays.range_m],
        "rayAngles": config and np.radians(config.sensors.rays.angles_deg).tolist(),
    }


def _track_name(run: Run) -> str:
    source = run.config.track if run.config else ""
    return source.replace("\\", "/").rpartition("/")[2]


def _plain_columns(columns: Mapping[str, Floats]) -> dict[str, list[Any]] | None:
    return {key: plain(values) for key, values in columns.items()} or None
