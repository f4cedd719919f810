"""The city's agent-steps a second on one core, against those of another checkout.

python benchmarks/city_release.py CHECKOUT

The two take turns, so that both meet the same load on the machine.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from fsai_sim.learning.city_env import CityVectorEnv
from fsai_sim.race.city.config import load_city
from fsai_sim.sim.city.world import Town

SIZES, TURNS, STEPS = (200, 500, 1200), 25, 10


def serve() -> None:
    """For each line of input, a number of cars, prints a rate. The policy's time is left out."""
    running = {}
    for cars in map(int, sys.stdin):
        if cars not in running:
            city = load_city(None, [{"cars": cars}])
            env = CityVectorEnv(city.world, [Town(city.layout, cars)])
            running[cars] = city.policy, env, env.reset(seed=0)[0]
        (policy, env, seen), seconds = running[cars], 0.0
        for _ in range(STEPS):
            actions, began = policy(seen), time.thread_time()
            seen = env.step(actions)[0]
            seconds += time.thread_time() - began
        running[cars] = policy, env, seen
        print(cars * STEPS / seconds, flush=True)


def start(checkout: Path) -> subprocess.Popen[str]:
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, Path(__file__).resolve()],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def rate(server: subprocess.Popen[str], cars: int) -> float:
    print(cars, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def compare(checkout: Path) -> None:
    with start(Path(__file__).resolve().parents[1]) as ours, start(checkout) as theirs:
        for cars in SIZES:
            # The first turns are left out: the cars start at rest.
            turns = [(rate(ours, cars), rate(theirs, cars)) for _ in range(TURNS)][5:]
            here, there = map(statistics.median, zip(*turns, strict=True))
            ratio = statistics.median(one / other for one, other in turns)
            print(f"{cars:5} cars: {here:,.0f} against {there:,.0f}; ratio {ratio:.2f}")


if __name__ == "__main__":
    compare(Path(sys.argv[1]).resolve()) if sys.argv[1:] else serve()
