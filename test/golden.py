"""A few races, and the traces that release 38205f7 left of them."""

import json
import tempfile
from pathlib import Path

from helpers import EXACT_RACE_DAY, ROOT, raced, read_telemetry, released_track

FILE = ROOT / "test/released_38205f7/golden.json"
TRACK = released_track(1)
RACES = {
    "lookahead": {"track": TRACK},
    "fuzzy": {"track": TRACK, "controller": "fuzzy", "tuning__preset": "unscaled"},
    "mpc": {"track": TRACK, "controller": "mpc", "slam": "ekf", "laps": 2},
    "policy": {"track": TRACK, "controller": "policy"},
    "race day": {"track": TRACK, "conditions": EXACT_RACE_DAY, "seed": 2},
    "lidar": {"track": "acceleration", "detector": "lidar"},
    "skidpad": {"mission": "skidpad", "map": "known"},
    "odd rates": {"track": "acceleration", "control__rate_hz": 30, "sensors__cones__rate_hz": 13},
    "demonstration": {"mission": "demo"},
}


def trace_of(settings):
    """The result's times, and where the car was at each second."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = raced(Path(scratch), **settings)
        rows, result = read_telemetry(folder), json.loads((folder / "result.json").read_text())
    kept = {key: result[key] for key in ("status", "lap_times_s", "cones_hit", "sim_s")}
    return kept | {axis: rows[axis][::100].round(4).tolist() for axis in "xy"}
