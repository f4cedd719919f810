"""What `fsai tune` gains on held-back tracks, from a deliberately poor tuning of lookahead.

python benchmarks/tune.py [MINUTES [CORES]]
"""

import csv
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

POOR = """
base:
  controller: lookahead
  tuning: {cornering_share: 0.45, braking_share: 0.3, speed_horizon: 1.5, steering_horizon: 0.2}
grid: {track: competition, seed: 0..7}
held_back: {seed: 100..119}
search:
  tuning.cornering_share: 0.2..1.3
  tuning.braking_share: 0.2..1.3
  tuning.speed_horizon: log 0.2..3
  tuning.steering_horizon: 0..0.6
  tuning.yaw_damping: 0..3
  tuning.steering_lead_s: 0..0.4
"""


def main(folder: Path, minutes: str = "10", cores: str = "2") -> None:
    file, out = folder / "poor.yaml", folder / "out"
    file.write_text(POOR)
    arguments = "tune", file, "--minutes", minutes, "--jobs", cores, "--out", out
    subprocess.run([sys.executable, "-m", "fsai_sim", *arguments], check=True)
    trials, held_back = (
        list(csv.DictReader((out / name).read_text().splitlines()))
        for name in ("trials.csv", "held_back.csv")
    )
    races = [int(trial["races"]) for trial in trials]
    cost = statistics.fmean(float(r["cost"]) for r in held_back if r["settings"] == "winner")
    start = statistics.fmean(float(r["cost"]) for r in held_back if r["settings"] == "start")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(trials)} trials; pruning saved {1 - statistics.fmean(races) / races[0]:.0%} of races"
    )
    print(f"{usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, with the winner's test")
    print(f"gain on the held-back tracks, with faults counted: {1 - cost / start:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
