"""The graph SLAM against the EKF: on a real drive, over a long race, and in `fsai map`."""

import pickle
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fsai_sim.controllers.driver import Driver
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.sim import Simulation
from fsai_sim.stack.registry import STAGES

sys.path.append(str(Path(__file__).parent.parent / "test"))
from real_drives import DRIVES, two_laps
from test_graph_slam import run_online

from helpers import fsai

LAPS = 100


def timed_step(slam: Any, observation: Any) -> float:
    began = time.process_time()
    slam.step(observation)
    return 1000 * (time.process_time() - began)


def describe(steps_ms: list[float]) -> str:
    usual, rare = np.mean(steps_ms), np.percentile(steps_ms, 99)
    return f"a step: mean {usual:.2f}, 99th percentile {rare:.1f}, worst {max(steps_ms):.0f} ms"


def real_drive() -> None:
    briefing, observations = two_laps()
    gaps_m = run_online(observations)[2]
    print(f"two_laps: {np.mean(gaps_m < 0.5):.1%} of lap 2's near detections on the closed map")
    for name in ("graph", "ekf"):
        slam = STAGES["slam"].find(name)()
        slam.reset(briefing)
        print(f"  {name}, {describe([timed_step(slam, each) for each in observations])}")


def long_race() -> None:
    """The SLAM watches a race that the true map drives."""
    settings = {"track": "competition:2", "conditions": "race_day", "laps": LAPS, "map": "known"}
    sim, driver = Simulation(prepare_race(load_config(None, [settings]))), Driver("lookahead")
    driver.reset(sim.briefing)
    slam, steps_ms, lap = STAGES["slam"].find("graph")(), [], 1
    slam.reset(replace(sim.briefing, track=None))
    for observation in sim.briefing.before_go:
        slam.step(observation)
    while not sim.is_over:
        steps_ms.append(timed_step(slam, sim.observation))
        sim.step(driver.step(sim.observation))
        if sim.status.lap > lap or sim.is_over:
            if lap in (1, 2, 10, LAPS):
                print(f"lap {lap}: {len(pickle.dumps(slam)) / 1e6:.2f} MB; {describe(steps_ms)}")
            lap, steps_ms = lap + 1, []


def mapping() -> None:
    for bag in ("clouds", "two_laps"):
        with tempfile.TemporaryDirectory() as scratch:
            began = time.perf_counter()
            fsai("map", DRIVES / bag, "--out", "map", cwd=scratch)
        peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"fsai map {bag}: {time.perf_counter() - began:.1f} s, at most {peak_mb:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        real_drive()
        mapping()
        long_race()
