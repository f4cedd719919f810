"""How far from the truth a solution may be. The curvature of chi squared alone says too little.

It takes the errors as even, yet they are largest near the limit, where the log says most; and it
takes the inputs as exact.
"""

import dataclasses
import math

import numpy as np

from fsai_sim.analysis.fitting.quantities import RATE
from fsai_sim.analysis.fitting.search import Search, Solution
from fsai_sim.support.geometry import Floats

_STRETCH_S = 1.5  # about one corner
_LEAST_STRETCHES, _MOST_STRETCHES = 8, 40


def deviations_of(search: Search, solution: Solution) -> dict[str, float]:
    """Standard deviations along each quantity's axis."""
    if not solution.free:
        return {}
    residuals = search.residuals(solution.values)
    slopes = solution.jacobian[: len(residuals)]
    covariance = np.linalg.inv(solution.information)
    scatter = np.maximum(np.diag(covariance), _jackknife(search, solution, slopes, residuals))
    # To smooth the speed once more moves the values about as far as the first smoothing did.
    blurred = dataclasses.replace(search, replay=search.replay.smoothed_again())
    bias = covariance @ slopes.T @ (blurred.residuals(solution.values) - residuals)
    found = np.sqrt(scatter + bias**2).tolist()
    deviations = {each.key: value for each, value in zip(solution.free, found, strict=True)}
    if RATE in deviations:  # a limit that the log barely reaches is sharp only from below
        faster = search.solve(solution.values | {RATE: 2 * solution.values[RATE]}, [RATE])
        rise = max(faster.chi_squared - solution.chi_squared, 1.0)
        deviations[RATE] = max(deviations[RATE], math.log(2) / math.sqrt(rise))
    return deviations


def _jackknife(search: Search, solution: Solution, slopes: Floats, residuals: Floats) -> Floats:
    """Variances, from how the values would move without each stretch of the log in turn."""
    times = np.concatenate([each.times for each in search.comparisons])
    first, last = np.nanmin(times), np.nanmax(times)
    count = int(np.clip((last - first) / _STRETCH_S, _LEAST_STRETCHES, _MOST_STRETCHES))
    stretches = np.floor((times - first) / (last - first + 1e-6) * count)
    moves = [
        np.linalg.solve(solution.information - part.T @ part, part.T @ residuals[inside])
        for inside in (stretches == index for index in range(count))
        for part in [slopes[inside]]
    ]
    return np.sum(np.square(moves), axis=0)
