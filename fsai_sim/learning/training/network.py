"""An actor and a critic, for continuous actions and, optionally, one discrete choice."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from gymnasium.spaces import Box, Discrete, Space, Tuple
from torch import Tensor, nn

CLIP = 10.0  # standard deviations, for a normalised feature


class Shape(NamedTuple):
    features: int
    actions: int
    choices: int  # 0 where there is no discrete action
    truths: int = 0  # the last features, which only the critic sees

    @classmethod
    def of(cls, observation: Space[Any], action: Space[Any], truths: int = 0) -> "Shape":
        """The action space is a Box, or a Tuple of a Box and a Discrete."""
        box, choice = action.spaces if isinstance(action, Tuple) else (action, None)
        if not (isinstance(observation, Box) and isinstance(box, Box)):
            raise TypeError("observations and continuous actions must be Box spaces")
        choices = int(choice.n) if isinstance(choice, Discrete) else 0
        return cls(observation.shape[0], box.shape[0], choices, truths)


class RunningMoments(nn.Module):
    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, size: int, min_std: float = 0.01) -> None:
        super().__init__()
        self._min_variance = min_std**2
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    def update(self, batch: Tensor) -> None:
        self.count += len(batch)
        share, shift = len(batch) / float(self.count), batch.mean(0) - self.mean
        spread = batch.var(0, correction=0) + (1 - share) * shift**2
        self.variance += share * (spread - self.variance)
        self.mean += share * shift

    @property
    def scale(self) -> Tensor:
        return self.variance.clamp_min(self._min_variance).rsqrt()

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean).mul_(self.scale).clamp_(-CLIP, CLIP)


class ActorCritic(nn.Module):
    """An action is a row of the continuous values, then the choice if there is one."""

    def __init__(
        self, shape: Shape, hidden: Sequence[int], initial_std: float, min_feature_std: float = 0.01
    ) -> None:
        super().__init__()
        self.shape = shape
        self.normalise = RunningMoments(shape.features, min_feature_std)
        self.returns = RunningMoments(1)
        self.seen = shape.features - shape.truths
        self.actor = _perceptron([self.seen, *hidden, shape.actions + shape.choices], 0.01)
        self.critic = _perceptron([shape.features, *hidden, 1], 1.0)
        self.log_std = nn.Parameter(torch.full((shape.actions,), math.log(initial_std)))

    def sample(self, outputs: Tensor) -> Tensor:
        mean, logits = self._split(outputs)
        noise = torch.randn(mean.T.shape, device=mean.device).T  # laid out as training's outputs
        action = mean + self.log_std.exp() * noise
        if not self.shape.choices:
            return action
        gumbel = -torch.rand_like(logits).log().neg().log()
        return torch.cat([action, (logits + gumbel).argmax(1, keepdim=True)], 1)

    def best(self, observations: Tensor) -> Tensor:
        """What the exported policy does."""
        mean, logits = self._split(self.actor(self.normalise(observations)[:, : self.seen]))
        choice = [logits.argmax(1, keepdim=True)] if self.shape.choices else []
        return torch.cat([mean.clamp(-1, 1), *choice], 1)

    def judge(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log-probability, less a constant, and the mean entropy."""
        mean, logits = self._split(outputs)
        error = (actions[:, : self.shape.actions] - mean) * (-self.log_std).exp()
        entropy = self.log_std.sum()
        likelihood = -0.5 * error.square().sum(1) - entropy
        if self.shape.choices:
            logs = logits.log_softmax(1)
            likelihood = likelihood + logs.gather(1, actions[:, -1:].long())[:, 0]
            entropy = entropy - (logs.exp() * logs).sum(1).mean()
        return likelihood, entropy

    def for_env(self, actions: Tensor) -> Any:
        rows = actions.contiguous().cpu().numpy()
        return (rows[:, :-1], rows[:, -1].astype(int)) if self.shape.choices else rows

    def _split(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = outputs.float()
        return outputs[:, : self.shape.actions], outputs[:, self.shape.actions :]


def _perceptron(sizes: Sequence[int], last_gain: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for number, (inputs, outputs) in enumerate(pairwise(sizes), 2):
        layer = nn.Linear(inputs, outputs)
        nn.init.orthogonal_(layer.weight, last_gain if number == len(sizes) else math.sqrt(2))
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])
