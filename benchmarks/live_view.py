"""What the live view costs the graph: with a page open at real time, and with none at `speed:=max`.

python benchmarks/live_view.py [--turns N] [--chromium PROGRAM]

A page opens and closes in turn during one race, so both meet the same load on the machine. It is a
plain reader of the page's stream, or with --chromium a real one, whose own CPU is given too.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

WINDOW_S, SETTLE_S = 4.0, 1.5
READER = (
    "import sys, urllib.request as u\n"
    "for _ in u.build_opener(u.ProxyHandler({})).open(sys.argv[1] + 'events'): pass"
)
SENSORS = "sensors.lidar3d.enabled:=true", "sensors.camera.enabled:=true"
CASES = {"default": (), "3D lidar and camera": SENSORS}


class Window(NamedTuple):
    cpu: float  # the graph's CPU seconds for each simulated one
    pace: float  # times real time
    page_cores: float


def command(folder: Path, *arguments: str) -> list[str]:
    fixed = f"out:={folder}", "force:=true", "rviz:=false", "browser:=false"
    return [sys.executable, "-m", "fsai_sim", "launch", *fixed, *arguments]


def cpu_s(parent: subprocess.Popen[bytes] | None) -> float:
    total, root = 0.0, parent and psutil.Process(parent.pid)
    for process in [root, *root.children(recursive=True)] if root else []:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def next_written_time(telemetry: Path) -> float:
    """It waits for a write, so that the time is the race's present one."""
    size = telemetry.stat().st_size
    while telemetry.stat().st_size == size:
        time.sleep(0.005)
    return float(telemetry.read_bytes().rsplit(b"\n", 2)[1].partition(b",")[0])


def measure(
    launch: subprocess.Popen[bytes], telemetry: Path, page: subprocess.Popen[bytes] | None
) -> Window:
    marks = []
    for wait_s in SETTLE_S, WINDOW_S:
        time.sleep(wait_s)
        marks.append((next_written_time(telemetry), time.monotonic(), cpu_s(launch), cpu_s(page)))
    simulated_s, wall_s, graph_s, page_s = (b - a for a, b in zip(*marks, strict=True))
    return Window(graph_s / simulated_s, simulated_s / wall_s, page_s / wall_s)


@contextmanager
def running(arguments: list[str], **options: int) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(arguments, **options) as process:  # type: ignore[call-overload]
        try:
            yield process
        finally:
            process.terminate()


def page_command(address: str, chromium: str | None, scratch: Path) -> list[str]:
    if not chromium:
        return [sys.executable, "-c", READER, address]
    flags = ["--headless", "--remote-debugging-port=0", "--window-size=1366,768"]
    flags += ["--disable-background-networking", f"--user-data-dir={scratch / 'profile'}"]
    flags += ["--no-sandbox"] * (os.getuid() == 0)
    return ["env", "-u", "LD_LIBRARY_PATH", chromium, *flags, address]


def at_real_time(name: str, turns: int, chromium: str | None, scratch: Path) -> None:
    folder, closed, opened = scratch / name, [], []
    telemetry = folder / "telemetry.csv"
    arguments = command(folder, "laps:=100", "vcu.ready_s:=0.2", *CASES[name])
    with running(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as launch:
        found = (re.match(rb"live view: (\S+)", line) for line in launch.stdout or ())
        address = next(filter(None, found))[1].decode()
        while not telemetry.exists() or telemetry.stat().st_size < 50_000:
            time.sleep(0.1)
        for _ in range(turns):
            closed.append(measure(launch, telemetry, None))
            opening = page_command(address, chromium, scratch)
            with running(opening, stderr=subprocess.DEVNULL) as page:
                time.sleep(5 if chromium else 0)
                opened.append(measure(launch, telemetry, page))
    ratios = sorted(a.cpu / b.cpu for a, b in zip(opened, closed, strict=True))
    print(f"{name}: {statistics.median(ratios):.3f} x CPU ({ratios[0]:.2f} to {ratios[-1]:.2f})")
    for label, windows in ("closed", closed), ("open", opened):
        cpu, pace, page_cores = map(statistics.median, zip(*windows, strict=True))
        page_text = f"; the browser {page_cores:.2f} cores" if chromium and page_cores else ""
        print(f"  {label:7}{cpu:.3f} cores at {pace:.2f} x real time{page_text}", flush=True)


def flat_out(folder: Path, *arguments: str) -> tuple[float, float]:
    """The whole launch's CPU seconds, and the race's pace."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command(folder, "speed:=max", *arguments), check=True, capture_output=True)
    used_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    result = json.loads((folder / "result.json").read_text())
    return used_s, result["sim_s"] / result["wall_s"]


def with_no_page(turns: int, folder: Path) -> None:
    flat_out(folder)  # fills the kernel cache
    pairs = [(flat_out(folder), flat_out(folder, "live:=false")) for _ in range(turns)]
    cpu, pace = (statistics.median(on[i] / off[i] for on, off in pairs) for i in (0, 1))
    print(f"no page at speed max, against live:=false: {cpu:.3f} x CPU, {pace:.2f} x the pace")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--chromium")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            at_real_time(case, given.turns, given.chromium, Path(scratch))
        with_no_page(given.turns, Path(scratch, "max"))
