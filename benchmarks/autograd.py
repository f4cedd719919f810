"""Whole rounds of PPO with our gradients and Adam, against torch's autograd and fused Adam.

python benchmarks/autograd.py [race] [race_day] [city]

On one thread, by CPU time, in turns. torch is tried on whole minibatches and on passes that fit
the cache, and under autocast too where the processor has bfloat16. The quickest of those counts.
"""

import sys
import time
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from fsai_sim.learning.training.policy_gradient import ACTION_BOUND, BOUND_COST
from fsai_sim.learning.training.ppo import Ppo, _Rollout, _uses_bfloat16
from fsai_sim.learning.training.run import make_task
from fsai_sim.learning.training.settings import load_training
from fsai_sim.support.settings import preset_file

ROUNDS = 9


class Autograd:
    """In place of `Backpropagation`."""

    def __init__(self, network: nn.Module, half: bool, rows: int, *others: nn.Parameter) -> None:
        self.network, self.half, self.rows = network, half, rows
        self.parameters = [*network.parameters(), *others]
        self.optimiser = torch.optim.Adam(self.parameters, eps=1e-5, fused=True)

    def refresh(self) -> None:
        """It keeps no copy of the parameters."""

    def outputs(self, inputs: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=self.half):
            return self.network(inputs).T.to(torch.float32, memory_format=torch.contiguous_format)

    def descend(self) -> None:
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        self.optimiser.step()
        self.optimiser.zero_grad()


class AutogradPpo(Ppo):
    def use_autograd(self, half: bool, rows: int) -> "AutogradPpo":
        self._observations = self._observations.to(torch.bfloat16 if half else torch.float32)
        self._actor = Autograd(self.model.actor, half, rows, self.model.log_std)
        self._critic = Autograd(self.model.critic, half, rows)
        return self

    def _fit_actor(self, rollout: _Rollout, batches: list[Tensor], entropy_bonus: float) -> float:
        model, clip = self.model, self._settings.clip
        for batch in batches:
            for seen, decisions in self._passes(batch, rollout.decisions, self._actor.rows):
                outputs = self._actor.outputs(seen[:, : model.seen]).T
                likelihoods, entropy = model.judge(outputs, decisions[:-2].T)
                ratio, advantages = (likelihoods - decisions[-2]).exp(), decisions[-1]
                gain = torch.min(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
                excess = nn.functional.softshrink(outputs[:, : model.shape.actions], ACTION_BOUND)
                loss = BOUND_COST * excess.square().mean() - gain.mean() - entropy_bonus * entropy
                (loss * (len(seen) / (len(batch) * self._block))).backward()
            self._actor.descend()
        return (ratio - 1 - ratio.log()).mean().item()

    def _fit_critic(self, rollout: _Rollout, batches: list[Tensor]) -> float:
        for batch in batches:
            for seen, returns in self._passes(batch, rollout.returns[None], self._critic.rows):
                loss = nn.functional.mse_loss(self._critic.outputs(seen), returns, reduction="sum")
                (loss / (2 * len(batch) * self._block)).backward()
            self._critic.descend()
        return loss.item() / len(seen)


def compare(preset: str) -> None:
    task = "city" if preset == "city" else "race"
    few = {} if task == "city" else {"env": {"tracks": [{"track": "competition", "count": 16}]}}
    settings = load_training(task, preset_file("training", preset), [{"threads": 1}, few])

    def make(kind: type[Ppo]) -> Ppo:
        made = make_task(settings)
        made.enter_stage(made.stages - 1)
        return kind(made.env, settings.ppo, seed=0)

    halves = {False, _uses_bfloat16("auto", torch.device("cpu"))}
    ways = list(product(halves, {2048, settings.ppo.minibatch}))
    trainers = [make(Ppo), *(make(AutogradPpo).use_autograd(*way) for way in ways)]
    seconds = np.zeros((ROUNDS, len(trainers)))
    for turn, which in np.ndindex(seconds.shape):
        began = time.process_time()
        trainers[which].improve(1.0)
        seconds[turn, which] = time.process_time() - began
    ours, *theirs = trainers[0].steps_a_round / np.median(seconds, axis=0)
    best = max(theirs)
    print(f"{preset}: {ours:,.0f} steps/s; with torch {best:,.0f}; ratio {ours / best:.2f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("race", "race_day", "city"):
        compare(name)
