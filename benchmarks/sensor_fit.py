"""How well sensors.yaml finds hidden sensor settings: python benchmarks/sensor_fit.py [DRIVES]

Each drive is two laps of a generated track under race_day, with its own random settings.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "test"))
from hidden_sensors import RANGES, round_trip

if __name__ == "__main__":
    trips = [round_trip(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 12)]
    print(f"{'':28}{'hidden in':>16}{'found':>7}{'bias':>10}{'median':>10}{'worst':>10}")
    for key, (low, high) in RANGES.items():
        errors = [found[key] - hidden[key] for hidden, found in trips if key in found]
        sizes = np.abs(errors or np.nan)
        figures = np.median(errors or np.nan), np.median(sizes), np.max(sizes)
        row = "".join(f"{each:10.2g}" for each in figures)
        print(f"{key:28}{f'{low} to {high}':>16}{len(errors):7}{row}")
