"""This package's PPO against Stable-Baselines3, on the same environment, network and epochs.

With `--one-core`, each has one thread, and the time is the CPU's.
"""

import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from fsai_sim.learning.racing.env import RaceEnv, RaceVectorEnv
from fsai_sim.learning.training.ppo import Ppo
from fsai_sim.learning.training.settings import load_training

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


def rates(rounds: list[Callable[[], object]], steps: int) -> list[float]:
    """They take turns, so that other work on the machine slows each alike."""
    seconds = np.zeros((ROUNDS, len(rounds)))
    for turn, which in np.ndindex(seconds.shape):
        began = CLOCK()
        rounds[which]()
        seconds[turn, which] = CLOCK() - began
    return list(steps / np.median(seconds, axis=0))


def on_threads(threads: int, one_round: Callable[[], object]) -> None:
    torch.set_num_threads(threads)
    one_round()


def stable_baselines(env: VecEnv) -> Callable[[], object]:
    ppo, steps = SETTINGS.ppo, SETTINGS.cars * SETTINGS.ppo.horizon
    model = PPO(
        "MlpPolicy",
        VecNormalize(env),
        n_steps=steps // env.num_envs,
        batch_size=ppo.minibatch,
        n_epochs=ppo.epochs,
        policy_kwargs={"net_arch": list(ppo.hidden), "activation_fn": torch.nn.ReLU},
    )
    return partial(model.learn, steps, reset_num_timesteps=False)


def main() -> None:
    ppo = Ppo(RaceVectorEnv(SETTINGS.cars, THREADS), SETTINGS.ppo, seed=0, threads=THREADS)
    our_round = partial(on_threads, torch.get_num_threads(), partial(ppo.improve, 1.0))
    our_round()
    print(f"fsai_sim's memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    for name, env in (
        ("the native vector environment", NativeCars(SETTINGS.cars)),
        ("64 single environments", DummyVecEnv([RaceEnv] * 64)),
    ):
        learn = stable_baselines(env)
        their_rounds = [partial(on_threads, count + 1, learn) for count in range(THREADS)]
        ours, *theirs = rates([our_round, *their_rounds], ppo.steps_a_round)
        print(
            f"Steps a second: fsai_sim {ours:,.0f}; Stable-Baselines3 on {name} "
            f"{max(theirs):,.0f}; ratio {ours / max(theirs):.1f}"
        )


if __name__ == "__main__":
    main()
