"""Ten laps over CAN at real time with the car's own 100 ms, and the handshake's round trip.

Arguments go to the launch: `can_bus.py track:=ours.csv controller:=lookahead`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from fsai_sim.sim.results.result import read_result
from fsai_sim.vehicle.can.bus import join_bus
from fsai_sim.vehicle.can.settings import CanSettings

VCU_STATUS, DRIVING = 0x520, 3
RACE = "interface:=can", "controller:=mpc", "mission:=trackdrive", "rviz:=false", "force:=true"


def flips_of_the_handshake(launch: "subprocess.Popen[bytes]") -> list[tuple[float, int]]:
    """As a third node on the bus hears them while the car drives: the time, and the tick."""
    while not (bus := join_bus(CanSettings())).is_connected and launch.poll() is None:
        time.sleep(0.1)
    flips, bit, tick = [], 0, 0
    while bus.is_connected:
        for frame in bus.receive(1.0):
            if frame.id == VCU_STATUS:
                if frame.data[0] & 1 != bit and frame.data[2] & 15 == DRIVING:
                    flips.append((time.perf_counter(), tick))
                bit, tick = frame.data[0] & 1, tick + 1
    return flips


def main(folder: Path) -> None:
    command = [sys.executable, "-m", "fsai_sim", "launch", f"out:={folder}", *RACE, *sys.argv[1:]]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as launch:
        seconds, ticks = np.diff(flips_of_the_handshake(launch), axis=0).T
    result = read_result(folder / "result.json")
    print(f"{len(result.lap_times_s)} laps, EBS: {result.shutdown and result.shutdown.describe()}")
    print(f"{ticks.sum() / 100 / seconds.sum():.3f} x real time")
    for clock, trips_ms in (("the wall clock", 1000 * seconds), ("the car's clock", 10 * ticks)):
        median, high, worst = np.percentile(trips_ms, [50, 99, 100])
        print(
            f"flip to flip, by {clock}: median {median:.1f}, 99th {high:.1f}, most {worst:.0f} ms"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
