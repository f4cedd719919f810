"""Least squares over some of a vehicle's quantities, with a weak pull towards their start."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from fsai_sim.analysis.fitting.comparison import Comparison
from fsai_sim.analysis.fitting.quantities import Quantity, Values, with_values
from fsai_sim.analysis.fitting.replay import Prediction, Replay
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import Vehicle

_STEP = 3e-4  # of the finite differences, in priors
_SETTLED = 0.15  # the change in a weight
_MAX_TRIALS = 25
_NEGLIGIBLE = 0.05  # of chi squared


class Solution(NamedTuple):
    values: Values
    free: list[Quantity]
    chi_squared: float
    jacobian: Floats  # of the comparisons' residuals and then the priors', along the axes of `free`
    information: Floats  # the inverse of the covariance

    def deviations(self) -> dict[str, float]:
        spread = np.sqrt(np.diag(np.linalg.inv(self.information)))
        return {each.key: float(value) for each, value in zip(self.free, spread, strict=True)}


@dataclass
class Search:
    replay: Replay
    vehicle: Vehicle  # has whatever the values leave out
    quantities: list[Quantity]
    comparisons: list[Comparison]
    by_pedals: bool = False

    def predict(self, values: Values) -> Prediction:
        return self.replay.run(with_values(self.vehicle, values), self.by_pedals, values)

    def residuals(self, values: Values) -> Floats:
        prediction = self.predict(values)
        return np.concatenate([each.residuals(prediction) for each in self.comparisons])

    def reweigh(self, values: Values) -> None:
        prediction = self.predict(values)
        for comparison in self.comparisons:
            comparison.reweigh(prediction)

    def settle(self, values: Values, rounds: int = 1) -> Solution:
        """Solve with the weights that the errors call for; again, while those still change."""
        for _ in range(rounds):
            before = np.array([each.weight for each in self.comparisons])
            self.reweigh(values)
            solution = self.solve(values)
            values = solution.values
            after = np.array([each.weight for each in self.comparisons])
            if np.allclose(after, before, rtol=_SETTLED, atol=0):
                break
        return solution

    def solve(self, values: Values, fixed: Collection[str] = ()) -> Solution:
        """Over the quantities that are in `values`, from there."""
        free = [each for each in self.quantities if each.key in values and each.key not in fixed]
        priors = np.array([each.prior for each in free])
        places = [[q.to_axis(v) for v in (q.start, q.low, q.high, values[q.key])] for q in free]
        start, low, high, first = np.reshape(places, (-1, 4)).T / priors
        first = np.clip(first, low + _STEP, high - 2 * _STEP)
        origin = first - 1  # scipy's first trust region is as large as the first point
        newest: dict[bytes, Floats] = {}

        def values_at(x: Floats) -> Values:
            found = zip(free, ((x + origin) * priors).tolist(), strict=True)
            return values | {each.key: each.from_axis(place) for each, place in found}

        def residuals(x: Floats) -> Floats:
            found = np.concatenate([self.residuals(values_at(x)), x + origin - start])
            newest.clear()
            newest[x.tobytes()] = found
            return found

        def jacobian(x: Floats) -> Floats:
            here = newest[x.tobytes()] if x.tobytes() in newest else residuals(x)
            steps = _STEP * np.eye(len(x))
            return np.column_stack([(residuals(x + step) - here) / _STEP for step in steps])

        chi_squared = float(np.sum(residuals(first - origin) ** 2))
        if not free:
            return Solution(values, free, chi_squared, np.zeros((0, 0)), np.zeros((0, 0)))
        result = least_squares(
            residuals,
            first - origin,
            jacobian,
            (low - origin, high - origin - _STEP),
            ftol=min(max(_NEGLIGIBLE / max(chi_squared, 1.0), 2e-4), 1e-2),
            xtol=1e-4,
            max_nfev=_MAX_TRIALS,
        )
        slopes = result.jac / priors
        return Solution(values_at(result.x), free, 2 * result.cost, slopes, slopes.T @ slopes)
