"""The vector environment on one core and two, against highway-env's racetrack.

Needs `pip install highway-env`.
"""

import time

import gymnasium
import highway_env  # noqa: F401  registers its environments
import numpy as np

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.model import Policy
from fsai_sim.learning.racing.env import RaceVectorEnv

CARS, STEPS = 8192, 100


def ours(threads: int) -> float:
    """Steps a second, with the cars at racing speed. The policy's own time is left out."""
    env, policy = RaceVectorEnv(CARS, threads), Policy(None, "race", RaceInterface)
    seen, actions = env.reset(seed=0)[0], []
    for _ in range(2 * STEPS):
        actions.append(policy(seen)[0])
        seen = env.step(actions[-1])[0]
    rounds = []
    for _ in range(5):
        env.reset(seed=0)
        for step, action in enumerate(actions):
            if step == STEPS:
                began = time.perf_counter()
            env.step(action)
        rounds.append(time.perf_counter() - began)
    return CARS * STEPS / min(rounds)


def racetrack() -> float:
    env = gymnasium.make("racetrack-v0")
    env.reset(seed=0)
    began = time.perf_counter()
    for _ in range(300):
        if any(env.step(np.zeros(env.action_space.shape))[2:4]):
            env.reset()
    return 300 / (time.perf_counter() - began)


if __name__ == "__main__":
    one, two, theirs = ours(1), ours(2), racetrack()
    print(f"one core: {one / 1e6:.2f} million steps a second")
    print(f"two cores: {two / one:.2f} x")
    print(f"highway-env's racetrack: {theirs:.0f} steps a second; ratio {one / theirs:,.0f}")
