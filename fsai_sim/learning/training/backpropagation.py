"""A perceptron's forward and backward passes, written out, in arrays that are made once.

Autograd and autocast spend as long on casts, temporaries and page faults as on the products.
benchmarks/autograd.py measures the difference.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fsai_sim.learning.training.flat_adam import FlatAdam

_CPU_ROWS = 2048  # fewer pay too much for each call, and more fall out of the cache
_GPU_ROWS = 1 << 15
_relu_backward = torch.ops.aten.threshold_backward.grad_input


class _Layer(NamedTuple):
    weight: Tensor
    bias: Tensor
    transposed: Tensor
    weight_gradient: Tensor
    bias_gradient: Tensor


class _Space(NamedTuple):
    """For one hidden layer's values, with a row a sample."""

    floats: Tensor
    bits: Tensor  # the same as integers, which have the same sign and are quicker to compare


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
            _Layer(values[at], values[at + 1], values[at].T, gradients[at], gradients[at + 1])
            for at in range(0, len(parameters) - len(others), 2)
        )
        self.rows = _CPU_ROWS if self._rounded.is_cpu else _GPU_ROWS
        self._activations, self._deltas = self._spaces(), self._spaces()
        self._inputs = torch.empty(0)  # of the latest forward pass

    def refresh(self) -> None:
        """Take up a change to the network's parameters."""
        self._rounded.copy_(self.optimiser.values)

    def outputs(self, inputs: Tensor) -> Tensor:
        """For any number of samples."""
        if len(inputs) <= self.rows:
            return self.forward(inputs)
        return torch.cat([self.forward(part) for part in torch.split(inputs, self.rows)], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        self._inputs = inputs
        for layer, space in zip(self._hidden, self._activations(inputs.shape[0]), strict=True):
            inputs = torch.addmm(layer.bias, inputs, layer.transposed, out=space.floats)
            space.bits.clamp_min_(0)
        outputs = torch.mm(inputs, self._last.transposed).T
        return outputs.to(torch.float32, memory_format=torch.contiguous_format).add_(
            self._last.bias.unsqueeze(1)
        )

    def backward(self, output_gradient: Tensor) -> None:
        """Add the gradient that follows from that of the latest forward pass's outputs."""
        rows, layer = self._inputs.shape[0], self._last
        delta = output_gradient.to(self._rounded.dtype).T
        torch.sum(delta, 0, out=layer.bias_gradient)
        earlier = zip(self._hidden, self._activations(rows), self._deltas(rows), strict=True)
        for before, activation, space in reversed(list(earlier)):
            torch.mm(delta.T, activation.floats, out=layer.weight_gradient)
            layer, delta = before, torch.mm(delta, layer.weight, out=space.floats)
            _relu_backward(space.bits, activation.bits, 0, grad_input=space.bits)
            torch.sum(delta, 0, out=layer.bias_gradient)
        torch.mm(delta.T, self._inputs, out=layer.weight_gradient)
        self.optimiser.gradient += self._pass_gradient

    def descend(self) -> None:
        """One step of the optimiser, on the gradients added since the last."""
        self.optimiser.descend()
        self.refresh()

    def _spaces(self) -> Callable[[int], list[_Space]]:
        """An array for each hidden layer. The result gives views of them for a number of rows."""
        arrays = [layer.bias.new_empty(self.rows, len(layer.bias)) for layer in self._hidden]
        integers = torch.int16 if self._rounded.dtype == torch.bfloat16 else torch.int32
        return lru_cache(8)(
            lambda rows: [_Space(a[:rows], a[:rows].view(integers)) for a in arrays]
        )
