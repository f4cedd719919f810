"""The bundled drivers on the reference circuits, by default and on race day.

Arguments choose the drivers, and a name that is none of them is a policy: `drivers.py ours.onnx`.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "test"))
from helpers import is_clean, reference_races

CONTROLLERS = "mpc", "policy", "lookahead", "fuzzy"


def measure(driver: str, conditions: str) -> None:
    chosen: dict[str, Any] = {"controller" if driver in CONTROLLERS else "policy": driver}
    races = list(reference_races(mission="trackdrive", laps=3, conditions=conditions, **chosen))
    finished = sum(result.status == "finished" for result, _ in races)
    clean, pace = sum(is_clean(result) for result, _ in races), np.median([p for _, p in races])
    print(f"{driver}, {conditions}: {finished} finished and {clean} clean of {len(races)}")
    print(f"  pace {pace:.3f}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or (*CONTROLLERS, "race"):
        for preset in ("default", "race_day"):
            measure(name, preset)
