"""`fsai race` and the ROS graph against the wall clock, and the memory of each node."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from fsai_sim.sim.results.result import read_result

FSAI = [sys.executable, "-m", "fsai_sim"]
Memory = dict[str, list[float]]


def factor(folder: Path) -> float:
    result = read_result(folder / "result.json")
    return result.sim_s / result.wall_s


def in_process(folder: Path, *arguments: str) -> tuple[float, float]:
    """Times real time, and the seconds that the command spends outside the race itself."""
    began = time.perf_counter()
    command = [*FSAI, "race", "--out", folder, "--force", *arguments]
    subprocess.run(command, check=True, capture_output=True)
    elapsed = time.perf_counter() - began
    return factor(folder), elapsed - read_result(folder / "result.json").wall_s


def graph(folder: Path, *arguments: str) -> tuple[float, Memory]:
    """Times real time, and each node's resident megabytes, sampled every second."""
    command = [*FSAI, "launch", f"out:={folder}", "force:=true", "rviz:=false", *arguments]
    memory: Memory = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as launch:
        while launch.poll() is None:
            with suppress(psutil.NoSuchProcess, IndexError):
                for node in psutil.Process(launch.pid).children():
                    memory.setdefault(node.cmdline()[3], []).append(node.memory_info().rss / 1e6)
            time.sleep(1)
    if launch.returncode:
        sys.exit(f"the launch with {arguments} failed")
    return factor(folder), memory


def main(folder: Path) -> None:
    in_process(folder)  # fills the kernel cache
    factors, starts = zip(*(in_process(folder) for _ in range(7)), strict=True)
    print(f"fsai race: {statistics.median(factors):.0f} x real time")
    print(f"  start and exit: {statistics.median(starts):.2f} s")
    ideal = [in_process(folder, "--conditions=ideal")[0] for _ in range(7)]
    print(f"  ideal: {statistics.median(ideal) / statistics.median(factors):.2f} of that")
    for arguments in ("speed:=max", "speed:=max one_process:=false", "speed:=1 record:=true"):
        print(f"graph, {arguments}: {graph(folder, *arguments.split())[0]:.3f} x")

    _, memory = graph(folder, "speed:=max", "record:=true", "mission:=trackdrive", "laps:=18")
    print(f"a race of {read_result(folder / 'result.json').sim_s:.0f} s: peak MB, growth")
    for node, samples in memory.items():
        settled = samples[len(samples) // 4 : -3]
        print(f"  {node:22}{max(samples):5.0f}{settled[-1] - settled[0]:+6.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
