"""mpc from cones alone on the reference circuits: its laps, its map, and the time of a step.

Arguments choose the rows: `mpc.py default wet`. With `--draws 1000` it instead races uniform random
draws from the ranges that `fsai falsify` searches, and counts those that are not clean.
"""

import argparse
import random
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.controllers.mpc.controller import MpcController
from fsai_sim.experiments.falsify.draws import uniform_draw
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.race.runner import run_race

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


def race_draws(numbers: range) -> None:
    """A draw depends on its number alone, so several processes can share them out."""
    plan, unclean, unfinished = FalsifyPlan(None, options=[{"controller": "mpc"}]), 0, 0
    for number in numbers:
        result = run_race(plan.race(uniform_draw(plan.space, random.Random(number))))
        unclean, unfinished = unclean + (not result.is_clean), unfinished + (not result.is_finished)
        if not result.is_clean:
            faults = f"{result.cones_hit} cones, {result.off_course} off course"
            print(f"  {number}, on {result.track}: {result.reason or faults}", flush=True)
    print(f"{unclean} of {len(numbers)} draws are not clean, and {unfinished} did not finish")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=ROWS, help=", ".join(ROWS))
    parser.add_argument("--draws", type=int, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the number of the first draw")
    asked = parser.parse_args()
    if asked.draws:
        race_draws(range(asked.first, asked.first + asked.draws))
    for chosen in () if asked.draws else asked.rows:
        measure(chosen)
