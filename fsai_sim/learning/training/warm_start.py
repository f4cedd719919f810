"""Starts an actor from a policy's file, so that training goes on from what that one knows."""

import logging
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.model import DEFAULT_RACE_POLICY, Policy, race_policy_file
from fsai_sim.learning.training.ppo import Ppo
from fsai_sim.support.errors import InputError, prefix_errors

_MEASURED_STEPS = 150
_HELD_COUNT = 2e6  # as if the moments were of so many observations, so that they move slowly
_log = logging.getLogger(__name__)


@torch.no_grad()
def start_from(name: str, ppo: Ppo, interface: RaceInterface) -> None:
    """Further inputs and wider layers begin with no effect, so that it drives as the file does."""
    model, file = ppo.model, race_policy_file(name)
    own = [layer for layer in model.actor if isinstance(layer, nn.Linear)]
    with prefix_errors("start_from"):
        stored = Policy(file, "race", RaceInterface).interface
        mean, scale, layers = _read(file)
        widths, misfit = [len(bias) for _, bias in layers], None
        pairs = zip(own, widths, strict=False)
        if not interface.extends(stored):
            misfit = f"{name} has other rays, or an observation that this one lacks"
        elif len(own) != len(layers) or any(layer.out_features < width for layer, width in pairs):
            misfit = f"ppo.hidden must be {widths[:-1]}, as in {name}, or wider"
        if misfit and name != DEFAULT_RACE_POLICY:
            raise InputError(misfit)
    if misfit:  # the default is no choice of the user's
        _log.warning("start_from: %s; so this trains from scratch", misfit)
        return
    for layer, (weight, bias) in zip(own, layers, strict=True):
        layer.weight[: len(bias)] = 0.0
        layer.weight[: len(bias), : weight.shape[1]], layer.bias[: len(bias)] = weight, bias
    moments, seen = model.normalise, ppo.env.reset(seed=0)[0]
    for _ in range(_MEASURED_STEPS):  # for the features that the file lacks
        moments.update(torch.as_tensor(seen, device=ppo.device))
        moments.mean[: len(mean)], moments.variance[: len(mean)] = mean, scale**-2
        seen = ppo.env.step(ppo.act(seen))[0]
    moments.count.fill_(_HELD_COUNT)


def _read(file: Path) -> tuple[Tensor, Tensor, list[tuple[Tensor, Tensor]]]:
    """The normalisation's mean and scale, and each layer's weights and biases."""
    graph = onnx.load(file).graph
    values = {each.name: np.array(numpy_helper.to_array(each)) for each in graph.initializer}
    steps = [
        (node.op_type, [torch.from_numpy(values[each]) for each in node.input if each in values])
        for node in graph.node
    ]
    layers = [constants for kind, constants in steps if kind == "Gemm"]
    dense = ["Gemm", "Relu"] * len(layers)
    if [kind for kind, _ in steps] != ["Sub", "Mul", "Clip", *dense[:-1], "Gather", "Clip"]:
        raise InputError(f"{file} was not made by `fsai train race`")
    return steps[0][1][0], steps[1][1][0], [(weight, bias) for weight, bias in layers]
