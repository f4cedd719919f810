"""The graph at `speed:=max`, against that of another checkout.

python benchmarks/graph_release.py CHECKOUT [TURNS]

The two take turns, so that both meet the same load on the machine. Both use this environment's
messages, which include every released one.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parents[1]
OUTSIDE = "controller:=none", "lockstep:=true"
CASES = {
    "recording": ("record:=true",),
    "an outside node, recording": ("record:=true", *OUTSIDE),
    "an outside node": OUTSIDE,
}


class Timing(NamedTuple):
    pace: float  # times real time, from the first tick to the result
    wall_s: float  # of the whole command
    cpu_s: float  # of all its processes, and the outside node's


def start(checkout: Path, *arguments: str | Path) -> subprocess.Popen[bytes]:
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def launch(checkout: Path, folder: Path, *arguments: str) -> Timing:
    began, cpu_s = time.perf_counter(), children_cpu_s()
    node = start(HERE, "examples/ackermann_node.py") if OUTSIDE[0] in arguments else None
    command = "-m", "fsai_sim", "launch", "speed:=max", f"out:={folder}", "force:=true"
    status = start(checkout, *command, "rviz:=false", *arguments).wait()
    wall_s = time.perf_counter() - began
    if node:
        node.terminate()
        node.wait()
    if status:
        sys.exit(f"the launch with {arguments} failed in {checkout}")
    result = json.loads((folder / "result.json").read_text())
    return Timing(result["sim_s"] / result["wall_s"], wall_s, children_cpu_s() - cpu_s)


def compare(checkout: Path, turns: int, scratch: Path) -> None:
    folders = {HERE: scratch / "ours", checkout: scratch / "theirs"}
    for each, folder in folders.items():
        launch(each, folder, "track:=acceleration")  # fills the kernel cache
    start(HERE, "-m", "fsai_sim", "race", "--out", scratch / "loop").wait()
    for name, arguments in CASES.items():
        timings = [[launch(*each, *arguments) for each in folders.items()] for _ in range(turns)]
        ratios = sorted(ours.pace / theirs.pace for ours, theirs in timings)
        print(f"{name}: {statistics.median(ratios):.1f} x ({ratios[0]:.1f} to {ratios[-1]:.1f})")
        for whose, own in zip(("ours", "theirs"), zip(*timings, strict=True), strict=True):
            pace, wall_s, cpu_s = map(statistics.median, zip(*own, strict=True))
            print(f"  {whose:7}{pace:5.1f} x real time; in all {wall_s:.1f} s, {cpu_s:.1f} CPU s")
        if OUTSIDE[0] not in arguments:
            graph, loop = ((scratch / n / "telemetry.csv").read_bytes() for n in ("ours", "loop"))
            print(f"  telemetry equal to that of fsai race: {graph == loop}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        compare(Path(sys.argv[1]).resolve(), int([*sys.argv, 3][2]), Path(name))
