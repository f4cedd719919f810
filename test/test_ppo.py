import copy

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete, Tuple
from msgspec.structs import replace

from fsai_sim.learning.training.flat_adam import FlatAdam
from fsai_sim.learning.training.policy_gradient import ACTION_BOUND, BOUND_COST
from fsai_sim.learning.training.ppo import Ppo
from fsai_sim.learning.training.settings import load_training


class Noise:
    """Random observations, rewards and endings, of which it keeps a record."""

    num_envs, truth_features = 700, 3
    single_observation_space = Box(-9, 9, (10,))

    def __init__(self, choices):
        box = Box(-1, 1, (2,))
        self.single_action_space = Tuple([box, Discrete(choices)]) if choices else box

    def reset(self, seed):
        self.random, self.steps = np.random.default_rng(seed), []
        self.seen = [self.random.normal(size=(self.num_envs, 10))]
        return self.seen[0], {}

    def step(self, actions):
        seen, final = self.random.normal(size=(2, self.num_envs, 10))
        terminated, truncated = self.random.random((2, self.num_envs)) < 0.2
        rewards = self.random.normal(size=self.num_envs)
        self.seen.append(seen)
        self.steps.append((rewards, terminated, truncated, final))
        return seen, rewards, terminated, truncated, {"final_obs": final}


def ppo_of(choices=0, threads=1, **changes):
    settings = replace(load_training("race", None, []).ppo, horizon=4, device="cpu", **changes)
    return Ppo(Noise(choices), settings, seed=0, threads=threads), settings


@pytest.mark.parametrize(
    ("choices", "hidden", "precision", "tolerance"),
    [
        (0, (24, 17), "float32", 1e-4),
        (3, (24, 17, 8), "float32", 1e-4),
        (3, (), "float32", 1e-4),
        (3, (24, 17), "bfloat16", 0.15),
    ],
)
def test_the_gradients_are_autograds(choices, hidden, precision, tolerance):
    ppo, settings = ppo_of(choices, hidden=hidden, precision=precision)
    rollout, _ = ppo._collect()
    with torch.no_grad():  # so that the clip and the bound hold some samples and not others
        ppo.model.actor[-1].weight.normal_(0, 0.15)
        ppo.model.actor[-1].bias[:2] = torch.tensor([ACTION_BOUND, -ACTION_BOUND])
        ppo.model.log_std += torch.tensor([0.2, -0.1])
    ppo._actor.refresh()
    model, seen = copy.deepcopy(ppo.model), ppo._observations.float()
    model.zero_grad()
    outputs = model.actor(seen[:, : model.seen])
    likelihoods, entropy = model.judge(outputs, rollout.decisions[:-2].T)
    ratio, advantages = (likelihoods - rollout.decisions[-2]).exp(), rollout.decisions[-1]
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    gain = torch.minimum(ratio * advantages, clipped * advantages).mean()
    excess = (outputs[:, :2].abs() - ACTION_BOUND).relu()
    assert excess.any()
    assert 0 < (clipped == ratio).float().mean() < 1
    value_loss = (model.critic(seen)[:, 0] - rollout.returns).square().mean()
    (BOUND_COST * excess.square().mean() - gain - 0.05 * entropy + value_loss / 2).backward()

    for optimiser in ppo.optimisers.values():
        optimiser.descend = lambda: None  # which leaves the gradients to be read
    batches = [torch.randperm(ppo.steps_a_round // ppo._block)]  # a whole pass and part of another
    ppo._fit_actor(rollout, batches, 0.05)
    assert ppo._fit_critic(rollout, batches) == pytest.approx(value_loss.item(), tolerance)
    for ours, theirs in zip(ppo.model.parameters(), model.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() < tolerance * theirs.grad.norm()


def test_flat_adam_goes_on_from_torchs_state_as_torch_does():
    torch.manual_seed(0)
    theirs = list(torch.nn.Linear(5, 3).parameters())
    reference = torch.optim.Adam(theirs, lr=0.01, eps=1e-5, fused=True)

    def step(gradients):
        for parameter, gradient in zip(theirs, gradients, strict=True):
            parameter.grad = gradient.clone()
        torch.nn.utils.clip_grad_norm_(theirs, 1.0)
        reference.step()

    step(map(torch.randn_like, theirs))
    ours = copy.deepcopy(theirs)
    flat = FlatAdam(ours)
    flat.load_state_dict(copy.deepcopy(reference.state_dict()))
    for size in 5, 0.1, 1e-5:
        flat.gradient += size * torch.randn(18)
        step(each.grad for each in ours)
        flat.descend()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(flat.state_dict()["state"], reference.state_dict()["state"])


@pytest.mark.parametrize("threads", [1, 2])
@torch.no_grad()
def test_only_an_episode_that_is_cut_short_earns_beyond_its_end(threads):
    ppo, settings = ppo_of(threads=threads, precision="float32")
    returns, model, env = ppo._collect()[0].returns.view(4, -1).numpy(), ppo.model, ppo.env

    def value(seen):
        return model.critic(model.normalise(torch.tensor(seen).float()))[:, 0].numpy()

    expected = value(env.seen[-1])
    for step, (rewards, terminated, truncated, final) in reversed(list(enumerate(env.steps))):
        onward = np.average(
            [expected, value(env.seen[step + 1])], 0, [settings.gae_lambda, 1 - settings.gae_lambda]
        )
        onward = np.select([terminated, truncated], [0, value(final)], onward)
        expected = rewards * model.returns.scale.item() + settings.gamma * onward
        assert returns[step] == pytest.approx(expected, abs=1e-4)


def test_a_loaded_state_learns_as_the_one_that_was_saved():
    saved, loaded = ppo_of(3)[0], ppo_of(3)[0]
    saved.improve(1.0)
    loaded.model.load_state_dict(saved.model.state_dict())
    for name, optimiser in loaded.optimisers.items():
        optimiser.load_state_dict(copy.deepcopy(saved.optimisers[name].state_dict()))
    for ppo in saved, loaded:
        ppo.restart(1)
        ppo.improve(1.0)
    torch.testing.assert_close(loaded.model.state_dict(), saved.model.state_dict())
