"""A few races, and the traces that release 38205f7 left of them."""

import json
import tempfile
from pathlib import Path

from fsai_sim.race.config import load_config
from helpers import EXACT_RACE_DAY, ROOT, raced, read_telemetry, released_track

FILE = ROOT / "test/released_38205f7/golden.json"
TRACK = released_track(1)
# As a stored run of `lookahead` opens today.
STORED = {"tuning": load_config(FILE.parent / "recorded/config.yaml").tuning}
# The estimates of the car and of its pose are free to improve, so a lap is compared without them.
AS_TOLD = STORED | {"tuning__learn_vehicle": False}
LOCATED = AS_TOLD | {"slam": "truth"}
RACES = {
    "lookahead": LOCATED | {"track": TRACK},
    "fuzzy": {"track": TRACK, "controller": "fuzzy", "tuning__preset": "unscaled"},
    "mpc": {"track": TRACK, "controller": "mpc", "slam": "ekf", "laps": 2},
    "policy": {"track": TRACK, "policy": "race_day"},
    "race day": LOCATED | {"track": TRACK, "conditions": EXACT_RACE_DAY, "seed": 2},
    "lidar": STORED | {"track": "acceleration", "detector": "lidar"},
    "skidpad": AS_TOLD | {"mission": "skidpad", "map": "known"},
    "odd rates": STORED
    | {"track": "acceleration", "control__rate_hz": 30, "sensors__cones__rate_hz": 13},
    "demonstration": {"mission": "demo"},
}


def trace_of(settings):
    """The result's times, and where the car was at each second."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = raced(Path(scratch), **settings)
        rows, result = read_telemetry(folder), json.loads((folder / "result.json").read_text())
    kept = {key: result[key] for key in ("status", "lap_times_s", "cones_hit", "sim_s")}
    return kept | {axis: rows[axis][::100].round(4).tolist() for axis in "xy"}
