"""This package's PPO against Stable-Baselines3, on the same environment, network and epochs.

With `--one-core`, each has one thread, and the time is the CPU's.
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from fsai_sim.learning.ppo import Ppo
from fsai_sim.learning.race_env import RaceEnv, RaceVectorEnv
from fsai_sim.learning.training_settings import load_training

SETTINGS = load_training("race", None, [])
ROUNDS = 8
THREADS, CLOCK = (1, time.process_time) if "--one-core" in sys.argv else (2, time.perf_counter)


class NativeCars(DummyVecEnv):
    """The native vector environment behind Stable-Baselines3's interface: its fastest option."""

    def __init__(self, cars: int) -> None:
        self.cars = RaceVectorEnv(cars, THREADS)
        self.envs = [RaceEnv()] * cars
        VecEnv.__init__(self, cars, self.envs[0].observation_space, self.envs[0].action_space)

    def reset(self) -> Any:
        return self.cars.reset(seed=0)[0]

    def step_wait(self) -> Any:
        seen, rewards, terminated, truncated, infos = self.cars.step(self.actions)
        details: list[dict[str, Any]] = [{}] * self.num_envs
        for car in np.flatnonzero(terminated | truncated):
            last = infos["final_obs"][car]
            details[car] = {"terminal_observation": last, "TimeLimit.truncated": truncated[car]}
        return seen, rewards.astype(np.float32), terminated | truncated, details


def rate(one_round: Callable[[], object], steps: int) -> float:
    seconds = []
    for _ in range(ROUNDS):
        began = CLOCK()
        one_round()
        seconds.append(CLOCK() - began)
    return steps / float(np.median(seconds))


def stable_baselines(env: VecEnv) -> float:
    ppo, steps = SETTINGS.ppo, SETTINGS.cars * SETTINGS.ppo.horizon
    model = PPO(
        "MlpPolicy",
        VecNormalize(env),
        n_steps=steps // env.num_envs,
        batch_size=ppo.minibatch,
        n_epochs=ppo.epochs,
        policy_kwargs={"net_arch": list(ppo.hidden), "activation_fn": torch.nn.ReLU},
    )
    rates = []
    for threads in range(1, THREADS + 1):
        torch.set_num_threads(threads)
        rates.append(rate(lambda: model.learn(steps, reset_num_timesteps=False), steps))
    return max(rates)


def main() -> None:
    ppo = Ppo(RaceVectorEnv(SETTINGS.cars, THREADS), SETTINGS.ppo, seed=0, threads=THREADS)
    ours = rate(lambda: ppo.improve(1.0), ppo.steps_a_round)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"fsai_sim: {ours:,.0f} steps a second, in {peak:.2f} GB")
    for name, env in (
        ("the native vector environment", NativeCars(SETTINGS.cars)),
        ("64 single environments", DummyVecEnv([RaceEnv] * 64)),
    ):
        theirs = stable_baselines(env)
        print(f"Stable-Baselines3 on {name}: {theirs:,.0f}; ratio {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
