"""A perceptron's forward and backward passes, written out, in arrays that are made once.

Autograd and autocast spend as long on casts, temporaries and page faults as on the products.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fsai_sim.learning.flat_adam import FlatAdam

_CPU_ROWS = 2048  # fewer pay too much for each call, and more fall out of the cache
_GPU_ROWS = 1 << 15


class _Layer(NamedTuple):
    weight: Tensor
    bias: Tensor
    weight_gradient: Tensor
    bias_gradient: Tensor


class Backpropagation:
    """Passes take at most `rows` samples. Inputs have a row a sample, and outputs a column.

    The products are in `dtype`; the parameters and their summed gradients stay in float32.
    The caller adds to the `grad` of the `others`, which are clipped and stepped with the rest.
    """

    def __init__(
        self, network: nn.Sequential, dtype: torch.dtype, others: Sequence[nn.Parameter] = ()
    ) -> None:
        parameters = [*network.parameters(), *others]
        self.optimiser = FlatAdam(parameters)
        self._rounded = self.optimiser.values.to(dtype, copy=True)
        self._pass_gradient = torch.zeros_like(self._rounded)
        values, gradients = map(self.optimiser.parts, (self._rounded, self._pass_gradient))
        *self._hidden, self._last = (
            _Layer(*values[at : at + 2], *gradients[at : at + 2])
            for at in range(0, len(parameters) - len(others), 2)
        )
        self.rows = _CPU_ROWS if self._rounded.is_cpu else _GPU_ROWS
        self._activations = [
            each.bias.new_empty(self.rows, len(each.bias)) for each in self._hidden
        ]
        self._deltas = [torch.empty_like(each) for each in self._activations]
        self._inputs: list[Tensor] = []  # of each layer, in the latest forward pass
        # A float has the sign of its bits as an integer, and those need no conversion to compare.
        self._bits = torch.int16 if dtype == torch.bfloat16 else torch.int32

    def refresh(self) -> None:
        """Take up a change to the network's parameters."""
        self._rounded.copy_(self.optimiser.values)

    def outputs(self, inputs: Tensor) -> Tensor:
        """For any number of samples."""
        if len(inputs) <= self.rows:
            return self.forward(inputs)
        return torch.cat([self.forward(part) for part in torch.split(inputs, self.rows)], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        self._inputs = [inputs]
        for layer, space in zip(self._hidden, self._activations, strict=True):
            inputs = torch.addmm(layer.bias, inputs, layer.weight.T, out=space[: len(inputs)])
            inputs.view(self._bits).clamp_min_(0)
            self._inputs.append(inputs)
        outputs = torch.mm(inputs, self._last.weight.T).T
        return outputs.to(torch.float32, memory_format=torch.contiguous_format).add_(
            self._last.bias[:, None]
        )

    def backward(self, output_gradient: Tensor) -> None:
        """Add the gradient that follows from that of the latest forward pass's outputs."""
        self._last.bias_gradient.copy_(output_gradient.sum(1))
        layer, delta = self._last, output_gradient.to(self._rounded.dtype).T
        for number in reversed(range(len(self._hidden))):
            inputs = self._inputs[number + 1]
            torch.mm(delta.T, inputs, out=layer.weight_gradient)
            delta = torch.mm(delta, layer.weight, out=self._deltas[number][: len(inputs)])
            bits, layer = delta.view(self._bits), self._hidden[number]
            torch.ops.aten.threshold_backward.grad_input(
                bits, inputs.view(self._bits), 0, grad_input=bits
            )
            torch.sum(delta, 0, out=layer.bias_gradient)
        torch.mm(delta.T, self._inputs[0], out=layer.weight_gradient)
        self.optimiser.gradient += self._pass_gradient

    def descend(self) -> None:
        """One step of the optimiser, on the gradients added since the last."""
        self.optimiser.descend()
        self.refresh()
