"""A trained actor as an ONNX file that stands alone: normalisation and description included."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from fsai_sim.controllers.policy.model import METADATA_KEY, POLICY_FORMAT
from fsai_sim.learning.training.network import CLIP, ActorCritic
from fsai_sim.support.settings import Settings, Tree, to_tree

_OPSET, _IR_VERSION = 17, 8  # old enough for any onnxruntime that the package accepts


def onnx_bytes(model: ActorCritic, interface: Settings, training: Tree) -> bytes:
    nodes: list[Any] = []
    constants: list[Any] = []

    def apply(operation: str, source: str, *values: Any, name: str = "", **options: Any) -> str:
        inputs = [source]
        for value in values:
            inputs.append(f"constant{len(constants)}")
            array = value.detach().cpu().numpy() if hasattr(value, "detach") else np.asarray(value)
            constants.append(numpy_helper.from_array(array, inputs[-1]))
        name = name or f"value{len(nodes)}"
        nodes.append(helper.make_node(operation, inputs, [name], **options))
        return name

    features, (_, actions, choices, _) = model.seen, model.shape
    flow = apply("Sub", "observation", model.normalise.mean[:features])
    flow = apply("Mul", flow, model.normalise.scale[:features])
    flow = apply("Clip", flow, np.float32(-CLIP), np.float32(CLIP))
    for layer in model.actor:
        if isinstance(layer, nn.Linear):
            flow = apply("Gemm", flow, layer.weight, layer.bias, transB=1)
        else:
            flow = apply("Relu", flow)
    mean = apply("Gather", flow, np.arange(actions), axis=1)
    apply("Clip", mean, np.float32(-1), np.float32(1), name="action")
    outputs = [helper.make_tensor_value_info("action", TensorProto.FLOAT, ["cars", actions])]
    if choices:
        logits = apply("Gather", flow, actions + np.arange(choices), axis=1)
        apply("ArgMax", logits, name="choice", axis=1, keepdims=0)
        outputs.append(helper.make_tensor_value_info("choice", TensorProto.INT64, ["cars"]))

    seen = helper.make_tensor_value_info("observation", TensorProto.FLOAT, ["cars", features])
    exported = helper.make_model(
        helper.make_graph(nodes, "policy", [seen], outputs, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="fsai_sim",
    )
    described = {"format": POLICY_FORMAT, "interface": to_tree(interface), "training": training}
    helper.set_model_props(exported, {METADATA_KEY: json.dumps(described)})
    return bytes(exported.SerializeToString())
