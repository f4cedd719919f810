"""Proximal policy optimisation, on any vector environment that resets within the step."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from fsai_sim.learning.training.backpropagation import Backpropagation
from fsai_sim.learning.training.network import ActorCritic, Shape
from fsai_sim.learning.training.policy_gradient import policy_gradient
from fsai_sim.learning.training.settings import PpoSettings
from fsai_sim.support.errors import InputError

# Cars that are shuffled together, since reading single rows at random misses the cache.
_BLOCK = 16

Episodes = dict[str, list[float]]


class _Rollout(NamedTuple):
    """With a column a step. The observations stay in `Ppo._observations`."""

    decisions: Tensor  # the action's rows, its likelihood and its advantage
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
        dtype = torch.bfloat16 if _uses_bfloat16(settings.precision, self.device) else torch.float32
        truths = getattr(env, "truth_features", 0)
        shape = Shape.of(env.single_observation_space, env.single_action_space, truths)
        spreads = settings.initial_std, settings.min_feature_std
        self.model = ActorCritic(shape, settings.hidden, *spreads).to(self.device)
        self._actor = Backpropagation(self.model.actor, dtype, [self.model.log_std])
        self._critic = Backpropagation(self.model.critic, dtype)
        self.optimisers = {"actor": self._actor.optimiser, "critic": self._critic.optimiser}
        self.steps_a_round = env.num_envs * settings.horizon
        self._block = math.gcd(_BLOCK, env.num_envs, settings.minibatch)
        self._observations = torch.empty(  # normalised
            self.steps_a_round, shape.features, dtype=dtype, device=self.device
        )
        self.restart(seed)

    def restart(self, seed: int) -> None:
        """Begin new episodes."""
        torch.manual_seed(seed)
        self._seen = self._tensor(self.env.reset(seed=seed)[0])
        self._discounted = torch.zeros(self.env.num_envs, device=self.device)

    def improve(
        self, remaining: float, steps_done: float = math.inf
    ) -> tuple[Episodes, dict[str, float]]:
        """One round, at `remaining` of the learning rate. Gives its episodes and losses."""
        for network in self._actor, self._critic:
            network.optimiser.param_groups[0]["lr"] = self._settings.learning_rate * remaining
            network.refresh()  # a checkpoint may have been loaded
        is_early = steps_done < self._settings.critic_first_steps and remaining > 0.9
        if is_early:  # the critic's advantages would be noise
            self._actor.optimiser.param_groups[0]["lr"] = 0.0
        rollout, episodes = self._collect()
        return episodes, self._learn(rollout, remaining)

    def act(self, observations: Any) -> Any:
        """The best actions, in the environment's form."""
        with torch.no_grad():
            return self.model.for_env(self.model.best(self._tensor(observations)))

    @torch.no_grad()
    def _collect(self) -> tuple[_Rollout, Episodes]:
        model, cars, steps, values = self.model, self.env.num_envs, [], []
        episodes: Episodes = defaultdict(list)
        cut_steps, cut_observations = [], []
        model.normalise.update(self._seen)
        for step, seen in enumerate(torch.split(self._observations, cars)):
            seen.copy_(model.normalise(self._seen))
            values.append(self._pool.submit(self._critic.outputs, seen))
            outputs = self._actor.outputs(seen[:, : model.seen])
            actions = model.sample(outputs.T)
            after, reward, terminated, truncated, infos = self.env.step(model.for_env(actions))
            if len(cut := np.flatnonzero(truncated & ~terminated)):
                cut_steps += (step * cars + cut).tolist()
                cut_observations.append(self._tensor(np.stack(infos["final_obs"][cut])))
            for key, figures in infos.items():
                if f"_{key}" in infos and not key.startswith("final_"):
                    episodes[key] += figures[infos[f"_{key}"]].tolist()
            going = self._tensor(~(terminated | truncated))
            steps.append((outputs, actions.T, self._tensor(reward)[None], going[None]))
            self._seen = self._tensor(after)
        outputs, actions, rewards, going = (torch.cat(c, 1) for c in zip(*steps, strict=True))
        value = torch.cat([each.result()[0] for each in values])
        last = model.normalise(torch.cat([self._seen, *cut_observations]))
        beyond = self._critic.outputs(last.to(seen.dtype))[0]
        following = torch.cat([value[cars:], beyond[:cars]]) * going[0]
        following[cut_steps] = beyond[cars:]  # an episode that was only cut short would earn on
        advantages = self._advantages(
            *(each.view(-1, cars) for each in (rewards, going, value, following))
        ).flatten()
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        likelihoods = model.judge(outputs.T, actions.T)[0]
        decisions = torch.vstack([actions, likelihoods, standardised])
        return _Rollout(decisions, advantages + value), episodes

    def _advantages(
        self, rewards: Tensor, going: Tensor, values: Tensor, following: Tensor
    ) -> Tensor:
        """Generalised advantage estimates, with rewards scaled by the spread of their returns."""
        gamma = self._settings.gamma
        for reward, goes_on in zip(rewards, going, strict=True):
            spread = self._discounted * gamma + reward
            self._discounted = spread * goes_on
        self.model.returns.update(spread[:, None])
        advantages = rewards * self.model.returns.scale + gamma * following - values
        carried = gamma * self._settings.gae_lambda * going
        for step in range(len(advantages) - 2, -1, -1):
            advantages[step].addcmul_(carried[step], advantages[step + 1])
        return advantages

    def _learn(self, rollout: _Rollout, remaining: float) -> dict[str, float]:
        blocks, size = self.steps_a_round // self._block, self._settings.minibatch // self._block
        batches = [
            batch
            for _ in range(self._settings.epochs)
            for batch in torch.split(torch.randperm(blocks, device=self.device), size)
        ]
        value_loss = self._pool.submit(self._fit_critic, rollout, batches)
        return {
            "divergence": self._fit_actor(rollout, batches, self._settings.entropy * remaining),
            "value_loss": value_loss.result(),
            "action_std": float(self.model.log_std.detach().exp().mean()),
        }

    def _fit_actor(self, rollout: _Rollout, batches: list[Tensor], entropy_bonus: float) -> float:
        actor, log_std, clip = self._actor, self.model.log_std, self._settings.clip
        assert log_std.grad is not None
        for batch in batches:
            ratios, share = [], 1 / (len(batch) * self._block)
            for seen, decisions in self._passes(batch, rollout.decisions, actor.rows):
                outputs = actor.forward(seen[:, : self.model.seen])
                found = policy_gradient(outputs, log_std.detach(), decisions, clip, entropy_bonus)
                actor.backward(found.outputs.mul_(share))
                log_std.grad.add_(found.log_std, alpha=share)
                ratios.append(found.ratios)
            actor.descend()
        ratio = torch.cat(ratios)
        return float((ratio - 1 - ratio.log()).mean())

    def _fit_critic(self, rollout: _Rollout, batches: list[Tensor]) -> float:
        """The loss is half the mean squared error."""
        critic = self._critic
        for batch in batches:
            errors, share = [], 1 / (len(batch) * self._block)
            for seen, returns in self._passes(batch, rollout.returns[None], critic.rows):
                errors.append(critic.forward(seen) - returns)
                critic.backward(errors[-1] * share)
            critic.descend()
        return float(torch.cat(errors, 1).square().mean())

    def _passes(self, batch: Tensor, table: Tensor, rows: int) -> Iterator[tuple[Tensor, Tensor]]:
        """The observations and the table's columns for a batch of blocks, `rows` at a time."""
        seen = self._observations.view(-1, self._block, self.model.shape.features)
        table = table.view(len(table), -1, self._block)
        for blocks in torch.split(batch, rows // self._block):
            yield (
                seen.index_select(0, blocks).flatten(0, 1),
                table.index_select(1, blocks).flatten(1),
            )

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)


class _InTurn(Executor):
    """For one thread: the work is done as it is submitted."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(work(*arguments, **named))
        return done


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("ppo.device: torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _uses_bfloat16(precision: str, device: torch.device) -> bool:
    """Without instructions for it, bfloat16 is far slower than float32."""
    if precision != "auto" or device.type != "cpu":
        return precision == "bfloat16"
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
