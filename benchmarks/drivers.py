"""The bundled drivers on the reference circuits: clean races, and the pace against the reference.

A driver that is none of the bundled ones is a policy: `drivers.py ours.onnx`. The grip is pinned
to the reference's, so that the pace measures the driver and not the draw.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import FAST_CAR, FAST_CAR_LAPS, REFERENCE_LAPS, reference_races

CONTROLLERS = "mpc", "policy", "lookahead", "fuzzy"
CARS: dict[str, tuple[dict[str, Any], Path]] = {
    "ads_dv": ({"actual__tyre__D": 0.8}, REFERENCE_LAPS),
    "fast": ({"vehicle": str(FAST_CAR), "actual__tyre__D": 1.5}, FAST_CAR_LAPS),
}


def measure(driver: str, car: str, conditions: str, laps: int, seeds: int) -> None:
    settings, references = CARS[car]
    settings = settings | {"controller" if driver in CONTROLLERS else "policy": driver}
    settings |= {"mission": "trackdrive", "laps": laps} if laps > 1 else {"mission": "autocross"}
    races = list(reference_races(references, seeds, conditions=conditions, **settings))
    finished = sum(result.status == "finished" for result, _ in races)
    clean, pace = sum(result.is_clean for result, _ in races), np.median([p for _, p in races])
    counts = f"{finished} finished and {clean} clean of {len(races)}"
    print(f"{driver}, {car}, {conditions}: {counts}; pace {pace:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", nargs="*", default=CONTROLLERS)
    parser.add_argument("--cars", nargs="+", choices=CARS, default=list(CARS))
    parser.add_argument("--conditions", default="race_day")
    parser.add_argument("--laps", type=int, default=3)
    parser.add_argument("--seeds", type=int, choices=(1, 2, 3), default=3, help="for each circuit")
    asked = parser.parse_args()
    for name in asked.drivers:
        for car_name in asked.cars:
            measure(name, car_name, asked.conditions, asked.laps, asked.seeds)
