"""The city's world with its sensor: by size, by preset, against highway-env, and in the graph.

Needs `pip install highway-env`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import highway_env  # noqa: F401  registers its environments
import numpy as np

from fsai_sim.learning.city_env import CityVectorEnv
from fsai_sim.race.city.config import load_city
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.sim.city.settings import world_settings
from fsai_sim.sim.city.world import Town

STEPS = 60


def ours(cars: int, preset: str = "default") -> float:
    """Agent-steps a second in flowing traffic. The policy's own time is left out."""
    city = load_city(None, [{"cars": cars}])
    env = CityVectorEnv(city.world, [Town(city.layout, cars)])
    timed = CityVectorEnv(world_settings({"preset": preset}), [Town(city.layout, cars)])
    seen, seconds = env.reset(seed=0)[0], []
    timed.reset(seed=0)
    for _ in range(2 * STEPS):
        actions = city.policy(seen)
        # The timed world takes each step from where the shipped policy has brought its cars.
        timed.world.cars[:], timed.world.plant.state[:] = env.world.cars, env.world.plant.state
        timed.world.near = env.world.near
        began = time.perf_counter()
        timed.step(actions)
        seconds.append(time.perf_counter() - began)
        seen = env.step(actions)[0]
    return cars / float(np.median(seconds[STEPS:]))


def intersection() -> float:
    env = gymnasium.make("intersection-multi-agent-v1")
    env.reset(seed=0)
    began, agents = time.perf_counter(), len(env.unwrapped.controlled_vehicles)
    for _ in range(STEPS):
        if np.any(np.hstack(env.step((1,) * agents)[2:4])):
            env.reset()
    return STEPS * agents / (time.perf_counter() - began)


def graph(folder: Path, speed: str) -> float:
    arguments = "cars:=200", "seconds:=30", f"speed:={speed}", "record:=true", "rviz:=false"
    command = sys.executable, "-m", "fsai_sim", "launch", "city", f"out:={folder}", *arguments
    subprocess.run(command, check=True, capture_output=True)
    result = CityFolder(folder).read_result()
    return result.sim_s / result.wall_s


if __name__ == "__main__":
    rates = {cars: ours(cars) for cars in (200, 500, 1200)}
    for cars, rate in rates.items():
        print(f"{cars:5} cars: {rate:,.0f} agent-steps a second")
    print(f"the thesis preset, 500 cars: {ours(500, 'thesis'):,.0f}")
    theirs = intersection()
    print(f"highway-env's intersection: {theirs:.1f}; ratio {rates[500] / theirs:,.0f}")
    with tempfile.TemporaryDirectory() as scratch:
        for speed in ("1", "max"):
            print(f"graph, 200 cars, speed {speed}: {graph(Path(scratch, speed), speed):.2f} x")
