"""An exported policy as the actor that a training starts from. The critic starts anew."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from fsai_sim.controllers.policy.model import Policy
from fsai_sim.learning.network import ActorCritic
from fsai_sim.learning.task import Task
from fsai_sim.support.errors import InputError

_SETTLED = 1e6  # observations that its normalisation counts as, so that it moves slowly


def load_actor(model: ActorCritic, file: str, name: str, task: Task) -> None:
    if Policy(file, name, type(task.interface)).interface != task.interface:
        raise InputError(f"start_from: {file} observes or acts otherwise than `env` says")
    graph = onnx.load_from_string(Path(file).expanduser().read_bytes()).graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    stored = [
        torch.tensor(constants[source])
        for node in graph.node
        for source in node.input
        if node.op_type in ("Sub", "Mul", "Gemm") and source in constants
    ]
    moments = model.normalise
    targets = [moments.mean[: model.seen], moments.variance[: model.seen]]
    targets += model.actor.parameters()
    if [each.shape for each in stored] != [each.shape for each in targets]:
        raise InputError(f"start_from: {file} is not a network of the size ppo.hidden")
    stored[1] = stored[1] ** -2  # it holds the scale
    with torch.no_grad():
        for target, values in zip(targets, stored, strict=True):
            target.copy_(values)
        moments.count.fill_(_SETTLED)
