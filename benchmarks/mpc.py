"""mpc from cones alone on the reference circuits: its laps, its map, and the time of a step.

Arguments choose the rows: `mpc.py default wet`.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.controllers.mpc.controller import MpcController

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import EXACT_RACE_DAY, is_clean, reference_races

LAPS = {"mission": "trackdrive", "laps": 3}
ROWS: dict[str, tuple[dict[str, Any], float]] = {  # the settings, and a factor on the reference
    "default": (LAPS, 1.0),
    "single_lap": ({"mission": "autocross"}, 1.0),
    "race_day": (LAPS | {"conditions": EXACT_RACE_DAY, "actual__tyre__D": 0.8}, 1.0),
    "wet": (LAPS | {"conditions": EXACT_RACE_DAY, "actual__tyre__D": 0.5}, 1.265),
}


class Timed(MpcController):
    seconds: list[float] = []  # noqa: RUF012  of every race

    def step(self, observation: Any) -> Any:
        began = time.thread_time()
        command = super().step(observation)
        self.seconds.append(time.thread_time() - began)
        return command


def measure(row: str) -> None:
    (settings, factor), results = ROWS[row], []
    settings = settings | {"controller": "__main__:Timed", "slam": "ekf"}
    Timed.seconds.clear()
    for result, pace in reference_races(**settings):
        error = (result.scores.by_name() if result.scores else {}).get("slam.map_rms_m", np.inf)
        results.append((result.status == "finished", is_clean(result), pace / factor, error))
    finished, clean, best, errors = np.array(results).T
    median, high = 1000 * np.percentile(Timed.seconds, [50, 99])
    print(f"{row}: {finished.sum():.0f} finished and {clean.sum():.0f} clean of {len(results)}")
    print(f"  pace {np.median(best):.3f}; map error {np.median(errors):.3f}, {errors.max():.3f} m")
    print(f"  a step: median {median:.2f} ms, 99th percentile {high:.1f}", flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ROWS:
        measure(chosen)
