"""mpc from cones alone on the reference circuits: laps, the map's error, and the time of a step."""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.controllers.mpc.controller import MpcController
from fsai_sim.race.runner import run_race

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import SHARED, is_clean, race_of, reference_laps

SEEDS = 3


class Timed(MpcController):
    seconds: list[float] = []  # noqa: RUF012  of every race

    def step(self, observation: Any) -> Any:
        began = time.perf_counter()
        command = super().step(observation)
        self.seconds.append(time.perf_counter() - began)
        return command


def main() -> None:
    rows = []
    for name, reference in reference_laps().items():
        for seed in range(SEEDS):
            settings = {"controller": "__main__:Timed", "mission": "trackdrive", "laps": 3}
            result = run_race(race_of(track=str(SHARED / name), seed=seed, **settings))
            laps = np.array(result.lap_times_s or [np.inf]) / float(reference["reference_lap_s"])
            scores = result.scores.by_name() if result.scores else {}
            error = scores.get("slam.map_rms_m", np.inf)
            rows.append((result.status == "finished", is_clean(result), laps.min(), laps[0], error))
            print(f"{name:36}{seed} {result.status} {result.cones_hit} {laps.round(3)} {error:.3f}")
    finished, clean, best, first, errors = np.array(rows).T
    print(f"{finished.sum():.0f} finished and {clean.sum():.0f} clean of {len(rows)}")
    print(f"best lap {np.median(best):.3f}, first {np.median(first):.3f}")
    print(f"map error {np.median(errors):.3f} m, at worst {errors.max():.3f} m")
    median, high, most = 1000 * np.percentile(Timed.seconds, [50, 99, 100])
    print(f"a step: median {median:.1f} ms, 99th percentile {high:.1f}, most {most:.0f}")


if __name__ == "__main__":
    main()
