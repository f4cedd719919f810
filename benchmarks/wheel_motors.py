"""What the allocator gains in the fast car on race day: on the skidpad, and on a circuit's lap.

Both sides race the same car with wheel motors, on the same seeds, with the grip pinned.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import FAST_CAR, FAST_CAR_LAPS, reference_races, result_of

CAR = {"vehicle": str(FAST_CAR), "vehicle__drive__wheel_motors": True, "actual__tyre__D": 1.5}


def measure(driver: str, allocator: bool, skidpads: int, laps: int, seeds: int) -> None:
    settings: dict[str, Any] = CAR | {"vehicle__drive__allocator": allocator}
    settings |= {"controller": driver, "conditions": "race_day"}
    runs = [
        result_of(track="skidpad", seed=seed, vcu__ready_s=5, **settings)
        for seed in range(skidpads)
    ]
    time_s = np.median([run.total_s - run.penalty_s if run.total_s else np.inf for run in runs])
    skidpad = f"skidpad {time_s:.2f} s, {sum(run.is_clean for run in runs)} clean of {len(runs)}"
    settings |= {"mission": "trackdrive", "laps": laps} if laps > 1 else {"mission": "autocross"}
    races = list(reference_races(FAST_CAR_LAPS, seeds, **settings))
    clean, pace = sum(result.is_clean for result, _ in races), np.median([p for _, p in races])
    circuits = f"pace {pace:.3f}, {clean} clean of {len(races)}"
    print(f"{driver}, allocator {allocator}: {skidpad}; {circuits}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", nargs="*", default=["mpc", "lookahead"])
    parser.add_argument("--skidpads", type=int, default=10)
    parser.add_argument("--laps", type=int, default=2)
    parser.add_argument("--seeds", type=int, choices=(1, 2, 3), default=1, help="for each circuit")
    asked = parser.parse_args()
    for name in asked.drivers:
        for is_on in (False, True):
            measure(name, is_on, asked.skidpads, asked.laps, asked.seeds)
