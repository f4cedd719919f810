"""Adam with a clipped gradient, on parameters that share one vector."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

_MAX_GRADIENT = 1.0


class FlatAdam(torch.optim.Adam):
    """It stores and loads torch's state. For a small network, torch's own step is mostly Python.

    Each parameter becomes a view of `values`, and its `grad` a view of `gradient`.
    """

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        super().__init__(parameters, eps=1e-5)
        self._parameters = parameters
        self.values = nn.utils.parameters_to_vector(parameters).detach()
        nn.utils.vector_to_parameters(self.values, parameters)
        self.gradient = torch.zeros_like(self.values)
        for parameter, gradient in zip(parameters, self.parts(self.gradient), strict=True):
            parameter.grad = gradient
        self._mean, self._square = torch.zeros_like(self.values), torch.zeros_like(self.values)
        self._steps = 0

    def parts(self, vector: Tensor) -> list[Tensor]:
        """Views in the shapes of the parameters."""
        pieces = torch.split(vector, [each.numel() for each in self._parameters])
        return [piece.view_as(each) for piece, each in zip(pieces, self._parameters, strict=True)]

    def descend(self) -> None:
        """Clip the gradient, take a step, and clear the gradient."""
        group, gradient = self.param_groups[0], self.gradient
        self._steps += 1
        first, second = group["betas"]
        gradient /= torch.linalg.vector_norm(gradient).clamp_min_(_MAX_GRADIENT) / _MAX_GRADIENT
        self._mean.lerp_(gradient, 1 - first)
        self._square.lerp_(gradient.mul_(gradient), 1 - second)
        unbias = math.sqrt(1 - second**self._steps)
        spread = torch.sqrt(self._square, out=gradient).add_(group["eps"] * unbias)
        self.values.addcdiv_(
            self._mean, spread, value=-group["lr"] * unbias / (1 - first**self._steps)
        )
        gradient.zero_()

    def state_dict(self) -> dict[str, Any]:
        for parameter, mean, square in self._moments():
            steps = torch.tensor(float(self._steps))
            self.state[parameter] = {"step": steps, "exp_avg": mean, "exp_avg_sq": square}
        return super().state_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        for parameter, mean, square in self._moments():
            state = self.state[parameter]
            mean.copy_(state["exp_avg"])
            square.copy_(state["exp_avg_sq"])
            self._steps = int(state["step"])

    def _moments(self) -> Iterator[tuple[nn.Parameter, Tensor, Tensor]]:
        return zip(self._parameters, self.parts(self._mean), self.parts(self._square), strict=True)
