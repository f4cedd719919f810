"""The graph with a VLP-16 and a camera, driven by `mpc` from points and pixels alone.

Further arguments go to the launch, such as `record:=true` or `conditions:=ideal`.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from race import FSAI

from fsai_sim.sim.results.result import read_result

RACE = "controller:=mpc", "detector:=lidar", "mission:=trackdrive", "laps:=2", "rviz:=false"
SENSORS = "sensors.lidar3d:=vlp16", "sensors.camera.width:=640", "sensors.camera.height:=360"
SAMPLE_S = 0.5


class Sample(NamedTuple):
    sim_s: float
    cpu_s: float
    resident_mb: float


def simulated_s(folder: Path) -> float:
    """From the telemetry's last whole row, so that measuring adds no subscriber."""
    try:
        return float((folder / "telemetry.csv").read_text().splitlines()[-2].partition(",")[0])
    except (FileNotFoundError, IndexError, ValueError):
        return 0.0


def sampled_launch(folder: Path, *arguments: str) -> tuple[dict[str, list[Sample]], str]:
    """Each node's samples, and what the launch printed."""
    command, log = [*FSAI, "launch", f"out:={folder}", *arguments], folder.with_suffix(".log")
    samples = defaultdict(list)
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as launch:
        while launch.poll() is None:
            sim_s = simulated_s(folder)
            with suppress(psutil.NoSuchProcess, IndexError):
                for node in psutil.Process(launch.pid).children():
                    used = sum(node.cpu_times()[:2]), node.memory_info().rss / 1e6
                    samples[node.cmdline()[3]].append(Sample(sim_s, *used))
            time.sleep(SAMPLE_S)
    if not (folder / "result.json").exists():
        sys.exit(log.read_text())
    # The processes that warm the kernels end before the race.
    return {node: own for node, own in samples.items() if own[-1].sim_s}, log.read_text()


def cores_used(samples: list[Sample]) -> float:
    """CPU seconds a simulated second, without the start and the exit."""
    first, *_, last = (each for each in samples if 0 < each.sim_s < samples[-1].sim_s)
    return (last.cpu_s - first.cpu_s) / (last.sim_s - first.sim_s)


def main(scratch: Path) -> None:
    # A node that compiles its kernels keeps the compiler's memory, so fill the cache first.
    warm = "race", "--controller", "mpc", "--detector", "lidar", "--out", "warm"
    subprocess.run([*FSAI, *warm], cwd=scratch, check=True, capture_output=True)
    for mode in "lockstep:=true", "lockstep:=false":
        folder = scratch / mode.replace(":=", "_")
        samples, printed = sampled_launch(folder, *RACE, *SENSORS, mode, *sys.argv[1:])
        result = read_result(folder / "result.json")
        print(
            f"{mode}: {result.reason or result.status}, {result.cones_hit} cones hit, "
            f"{result.sim_s / result.wall_s:.3f} x real time"
            + ", with frames skipped"
            * ("frames are skipped" in printed)
        )
        for node, own in samples.items():
            peak_mb = max(each.resident_mb for each in own)
            print(f"  {node:18}{cores_used(own):6.3f} CPU s a simulated s{peak_mb:6.0f} MB")
        print(f"  {'all':18}{sum(map(cores_used, samples.values())):6.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
