"""Proximal policy optimisation, on any vector environment that resets within the step."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from fsai_sim.errors import InputError
from fsai_sim.learning.network import ActorCritic, Shape
from fsai_sim.learning.training_settings import PpoSettings

_MAX_GRADIENT = 1.0
_ACTION_BOUND = 1.1  # a mean far past the clip would never explore its way back

Episodes = dict[str, list[float]]


class _Rollout(NamedTuple):
    observations: Tensor  # normalised
    actions: Tensor
    likelihoods: Tensor
    advantages: Tensor
    returns: Tensor


class Ppo:
    def __init__(self, env: VectorEnv[Any, Any, Any], settings: PpoSettings, seed: int) -> None:
        torch.manual_seed(seed)
        self.env, self._settings = env, settings
        self.device = _device(settings.device)
        self._half = _uses_bfloat16(settings.precision, self.device)
        shape = Shape.of(env.single_observation_space, env.single_action_space)
        spreads = settings.initial_std, settings.min_feature_std
        self.model = ActorCritic(shape, settings.hidden, *spreads).to(self.device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), eps=1e-5, fused=True)
        self.steps_a_round = env.num_envs * settings.horizon
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin new episodes."""
        torch.manual_seed(seed)
        self._seen = self._tensor(self.env.reset(seed=seed)[0])
        self._discounted = torch.zeros(self.env.num_envs, device=self.device)

    def improve(self, remaining: float) -> tuple[Episodes, dict[str, float]]:
        """One round, at `remaining` of the learning rate. Gives its episodes and losses."""
        for group in self.optimiser.param_groups:
            group["lr"] = self._settings.learning_rate * remaining
        rollout, episodes = self._collect()
        return episodes, self._learn(rollout, remaining)

    def act(self, observations: Any) -> Any:
        """The best actions, in the environment's form."""
        with torch.no_grad():
            return self.model.for_env(self.model.best(self._tensor(observations)))

    @torch.no_grad()
    def _collect(self) -> tuple[_Rollout, Episodes]:
        model, gamma, steps = self.model, self._settings.gamma, []
        episodes: Episodes = defaultdict(list)
        model.normalise.update(self._seen)
        with self._precision():
            for _ in range(self._settings.horizon):
                seen = model.normalise(self._seen).to(torch.bfloat16 if self._half else torch.float)
                outputs = model.actor(seen)
                actions = model.sample(outputs)
                after, reward, terminated, truncated, infos = self.env.step(model.for_env(actions))
                ended, rewards = terminated | truncated, self._tensor(reward)
                going = self._tensor(~ended)
                self._discounted = self._discounted * gamma + rewards
                spread = self._discounted
                self._discounted = self._discounted * going
                # An episode that was only cut short would have gone on earning.
                beyond = torch.zeros_like(rewards)
                if len(cut := np.flatnonzero(truncated & ~terminated)):
                    beyond[cut] = self._value(self._tensor(np.stack(infos["final_obs"][cut])))
                for key, values in infos.items():
                    if f"_{key}" in infos and not key.startswith("final_"):
                        episodes[key] += values[infos[f"_{key}"]].tolist()
                value = model.critic(seen)[:, 0].float()
                likelihood = model.judge(outputs, actions)[0]
                steps.append((seen, actions, likelihood, value, rewards, going, beyond))
                self._seen = self._tensor(after)
            last = self._value(self._seen)
        model.returns.update(spread[:, None])
        seen, actions, likelihoods, values, rewards, going, beyond = map(
            torch.stack, zip(*steps, strict=True)
        )
        following = torch.cat([values[1:], last[None]]) * going + beyond
        advantages = rewards * model.returns.scale + gamma * following - values
        for step in range(len(advantages) - 2, -1, -1):
            advantages[step] += (
                gamma * self._settings.gae_lambda * going[step] * advantages[step + 1]
            )
        columns = seen, actions, likelihoods, advantages / (advantages.std() + 1e-8)
        return _Rollout._make(c.flatten(0, 1) for c in (*columns, advantages + values)), episodes

    def _learn(self, rollout: _Rollout, remaining: float) -> dict[str, float]:
        model, settings, clip = self.model, self._settings, self._settings.clip
        rollout.advantages.sub_(rollout.advantages.mean())
        for _ in range(settings.epochs):
            order = torch.randperm(self.steps_a_round, device=self.device)
            for rows in torch.split(order, settings.minibatch):
                batch = _Rollout._make(column.index_select(0, rows) for column in rollout)
                with self._precision():
                    outputs = model.actor(batch.observations).float()
                    values = model.critic(batch.observations)[:, 0].float()
                likelihoods, entropy = model.judge(outputs, batch.actions)
                ratio = (likelihoods - batch.likelihoods).exp()
                gain = torch.minimum(
                    ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages
                )
                value_loss = (values - batch.returns).square().mean()
                excess = (outputs[:, : model.shape.actions].abs() - _ACTION_BOUND).relu()
                loss = 0.5 * value_loss - gain.mean() + 0.01 * excess.square().mean()
                self.optimiser.zero_grad()
                (loss - settings.entropy * remaining * entropy).backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), _MAX_GRADIENT, foreach=True)
                self.optimiser.step()
        with torch.no_grad():
            return {
                "value_loss": float(value_loss),
                "divergence": float((ratio - 1 - ratio.log()).mean()),
                "action_std": float(model.log_std.exp().mean()),
            }

    def _value(self, observations: Tensor) -> Tensor:
        return self.model.critic(self.model.normalise(observations))[:, 0].float()

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._half)


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("ppo.device: torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is far slower than float32."""
    if precision != "auto" or device.type != "cpu":
        return precision == "bfloat16"
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
