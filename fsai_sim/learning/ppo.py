"""Proximal policy optimisation, on any vector environment that resets within the step."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from fsai_sim.learning.network import ActorCritic, Shape
from fsai_sim.learning.training_settings import PpoSettings
from fsai_sim.support.errors import InputError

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
    def __init__(
        self, env: VectorEnv[Any, Any, Any], settings: PpoSettings, seed: int, threads: int = 1
    ) -> None:
        # The networks are too small for torch to split well, so the critic gets its own threads.
        torch.set_num_threads(max(threads // 2, 1))
        self._pool = ThreadPoolExecutor(1) if threads > 1 else _InTurn()
        torch.manual_seed(seed)
        self.env, self._settings = env, settings
        self.device = _device(settings.device)
        self._half = _uses_bfloat16(settings.precision, self.device)
        truths = getattr(env, "truth_features", 0)
        shape = Shape.of(env.single_observation_space, env.single_action_space, truths)
        spreads = settings.initial_std, settings.min_feature_std
        self.model = ActorCritic(shape, settings.hidden, *spreads).to(self.device)
        adam = partial(torch.optim.Adam, eps=1e-5, fused=True)
        self.optimisers = {
            "actor": adam([*self.model.actor.parameters(), self.model.log_std]),
            "critic": adam(self.model.critic.parameters()),
        }
        self.steps_a_round = env.num_envs * settings.horizon
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin new episodes."""
        torch.manual_seed(seed)
        self._seen = self._tensor(self.env.reset(seed=seed)[0])
        self._discounted = torch.zeros(self.env.num_envs, device=self.device)

    def improve(self, remaining: float) -> tuple[Episodes, dict[str, float]]:
        """One round, at `remaining` of the learning rate. Gives its episodes and losses."""
        for optimiser in self.optimisers.values():
            optimiser.param_groups[0]["lr"] = self._settings.learning_rate * remaining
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
        for _ in range(self._settings.horizon):
            seen = model.normalise(self._seen).to(torch.bfloat16 if self._half else torch.float)
            value = self._pool.submit(self._value, seen)
            with self._precision():
                outputs = model.actor(seen[:, : model.seen]).float()
            actions = model.sample(outputs)
            likelihood = model.judge(outputs, actions)[0]
            after, reward, terminated, truncated, infos = self.env.step(model.for_env(actions))
            rewards, going = self._tensor(reward), self._tensor(~(terminated | truncated))
            spread = self._discounted * gamma + rewards
            self._discounted = spread * going
            # An episode that was only cut short would have gone on earning.
            beyond = torch.zeros_like(rewards)
            if len(cut := np.flatnonzero(truncated & ~terminated)):
                final = self._tensor(np.stack(infos["final_obs"][cut]))
                beyond[cut] = self._value(model.normalise(final))
            for key, values in infos.items():
                if f"_{key}" in infos and not key.startswith("final_"):
                    episodes[key] += values[infos[f"_{key}"]].tolist()
            steps.append((seen, actions, likelihood, value.result(), rewards, going, beyond))
            self._seen = self._tensor(after)
        last = self._value(model.normalise(self._seen))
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
        rollout.advantages.sub_(rollout.advantages.mean())
        batches = [
            rows
            for _ in range(self._settings.epochs)
            for rows in torch.split(
                torch.randperm(self.steps_a_round, device=self.device), self._settings.minibatch
            )
        ]
        value_loss = self._pool.submit(self._fit_critic, rollout, batches)
        return {
            "divergence": self._fit_actor(rollout, batches, self._settings.entropy * remaining),
            "value_loss": value_loss.result(),
            "action_std": float(self.model.log_std.detach().exp().mean()),
        }

    def _fit_actor(self, rollout: _Rollout, batches: list[Tensor], entropy_bonus: float) -> float:
        model, clip = self.model, self._settings.clip
        for rows in batches:
            batch = _Rollout._make(column.index_select(0, rows) for column in rollout)
            with self._precision():
                outputs = model.actor(batch.observations[:, : model.seen]).float()
            likelihoods, entropy = model.judge(outputs, batch.actions)
            ratio = (likelihoods - batch.likelihoods).exp()
            gain = torch.minimum(
                ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages
            )
            excess = (outputs[:, : model.shape.actions].abs() - _ACTION_BOUND).relu()
            loss = 0.01 * excess.square().mean() - gain.mean() - entropy_bonus * entropy
            _descend(self.optimisers["actor"], loss)
        return float((ratio - 1 - ratio.log()).detach().mean())

    def _fit_critic(self, rollout: _Rollout, batches: list[Tensor]) -> float:
        for rows in batches:
            with self._precision():
                values = self.model.critic(rollout.observations.index_select(0, rows))
            loss = (values.flatten().float() - rollout.returns[rows]).square().mean()
            _descend(self.optimisers["critic"], 0.5 * loss)
        return float(loss.detach())

    def _value(self, normalised: Tensor) -> Tensor:
        with torch.no_grad(), self._precision():
            return self.model.critic(normalised)[:, 0].float()

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._half)


class _InTurn(Executor):
    """For one thread: the work is done as it is submitted."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(work(*arguments, **named))
        return done


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], _MAX_GRADIENT, foreach=True)
    optimiser.step()


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("ppo.device: torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is far slower than float32."""
    if precision != "auto" or device.type != "cpu":
        return precision == "bfloat16"
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
