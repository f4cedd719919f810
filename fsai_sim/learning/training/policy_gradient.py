"""The gradient of PPO's loss for the actor, in closed form.

A sample's loss is a penalty on means beyond the bound, less the clipped surrogate gain (Schulman
and others, 2017), less a bonus for entropy. Likelihood and entropy are `ActorCritic.judge`'s.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softshrink

ACTION_BOUND = 1.1  # a mean far past the clip would never explore its way back
BOUND_COST = 0.01  # times the mean square of the excess


class PolicyGradient(NamedTuple):
    """Of the sum of the samples' losses."""

    outputs: Tensor
    log_std: Tensor
    ratios: Tensor  # of each action's probability to what it was when taken


def policy_gradient(
    outputs: Tensor, log_std: Tensor, decisions: Tensor, clip: float, entropy_bonus: float
) -> PolicyGradient:
    """A column a sample. The rows of `decisions` are the action, its likelihood and advantage."""
    count = len(log_std)
    means, has_choice = outputs[:count], len(outputs) > count
    inverse_std = log_std.neg().exp_()[:, None]
    errors = (decisions[:count] - means).mul_(inverse_std)
    squares = errors * errors
    likelihoods = squares.sum(0).mul_(-0.5).sub_(log_std.sum())
    if has_choice:
        logs, chosen = outputs[count:].log_softmax(0), decisions[count : count + 1].long()
        likelihoods += logs.gather(0, chosen)[0]
    ratios, advantages = likelihoods.sub_(decisions[-2]).exp_(), decisions[-1]

    # The gain's slope by the likelihood is the gain itself, or nothing where the clip holds it.
    slopes = ratios * advantages
    slopes.masked_fill_(slopes > ratios.clamp(1 - clip, 1 + clip).mul_(advantages), 0)
    by_outputs = softshrink(means, ACTION_BOUND).mul_(2 * BOUND_COST / count)
    by_outputs.addcmul_(errors.mul_(inverse_std), slopes, value=-1)
    by_log_std = slopes.sum() - squares.mul_(slopes).sum(1) - entropy_bonus * len(slopes)
    if has_choice:
        shares = logs.exp()
        by_logits = shares * (slopes + entropy_bonus * (logs - (shares * logs).sum(0)))
        by_outputs = torch.cat([by_outputs, by_logits.scatter_add_(0, chosen, -slopes[None])])
    return PolicyGradient(by_outputs, by_log_std, ratios)
