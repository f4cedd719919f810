"""A sweep of 1,000 races on one core and two, and reports of a ten-lap bag and of 1,000 laps."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FSAI = [sys.executable, "-m", "fsai_sim"]
RACES = 1000


def timed(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    child = subprocess.Popen([*FSAI, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"fsai {arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def sweep(folder: Path, races: int, jobs: int) -> float:
    file = folder / "sweep.yaml"
    file.write_text(f"base: {{controller: lookahead}}\ngrid: {{seed: 0..{races - 1}}}\n")
    return timed("sweep", file, "--jobs", jobs, "--out", folder / f"{races}-{jobs}")[0]


def main(folder: Path) -> None:
    sweep(folder, 2, 1)  # fills the kernel cache
    start = sweep(folder, 1, 1)
    two, one = sweep(folder, RACES, 2), start + 10 * (sweep(folder, RACES // 10, 1) - start)
    print(f"{RACES} races: {two:.0f} s on two cores, {one / two:.2f} x one")
    run = folder / "run"
    timed(
        "launch", "mission:=trackdrive", "speed:=max", "record:=true", "rviz:=false", f"out:={run}"
    )
    seconds, megabytes = timed("report", run / "bag", "--out", folder / "report.html")
    size = sum(file.stat().st_size for file in (run / "bag").iterdir()) / 1e6
    print(f"report of ten laps, {size:.0f} MB: {seconds:.1f} s in {megabytes:.0f} MB")
    timed("race", "--mission", "trackdrive", "--laps", 1000, "--out", folder / "long")
    seconds, megabytes = timed("report", folder / "long", "--out", folder / "report.html")
    print(f"report of 1,000 laps: {seconds:.1f} s in {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
