"""Which quantities a log determines. The others go back to their start, the vaguest first."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.vehicle.fitting.quantities import Quantity, Values
from fsai_sim.vehicle.fitting.search import Search, Solution

# Standard deviations, as shares of the value.
DETERMINED = 0.025
_ROUGH = 0.15
_RULED_OUT = 9.0  # the rise in chi squared at three deviations
_CORRELATED = 0.4

Status = Literal["determined", "rough", "in_combination", "bounded", "undetermined"]


class Estimate(NamedTuple):
    key: str
    start: float
    value: float
    uncertainty: float | None  # two standard deviations, with every other quantity free
    status: Status
    partners: tuple[str, ...] = ()  # with which it trades off


def select(
    search: Search, full: Solution, unreached: Collection[str] = ()
) -> tuple[Values, list[Estimate]]:
    """`full` has every quantity free. Those in `unreached` go back whatever that costs."""
    bounded: set[str] = set()
    silent = [
        each.key
        for each, known in zip(full.free, np.diag(full.information), strict=True)
        if known * each.prior**2 < 1.001 and _is_at_start(each, full.values)
    ]
    dropped = {*silent, *unreached}
    solution = search.solve(_without(full.values, dropped)) if dropped else full
    while True:
        vague = {k: share for k, share in _shares(solution).items() if k not in bounded}
        key = max(vague, key=vague.__getitem__, default=None)
        if key is None or vague[key] <= _ROUGH:
            break
        trial = search.solve(_without(solution.values, {key}))
        if trial.chi_squared - solution.chi_squared > _RULED_OUT:
            bounded.add(key)
        else:
            solution = trial
    delays = {k: to_seconds(to_ticks(v)) for k, v in solution.values.items() if "delay" in k}
    values = search.solve(solution.values | delays, delays).values
    values |= {key: 0.0 for key, value in values.items() if "lag_s" in key and value < 0.004}
    return values, [_estimate(each, full, solution, values) for each in search.quantities]


def _is_at_start(quantity: Quantity, values: Values) -> bool:
    moved = quantity.to_axis(values[quantity.key]) - quantity.to_axis(quantity.start)
    return abs(moved) < 0.1 * quantity.prior


def _without(values: Values, keys: Collection[str]) -> Values:
    return {key: value for key, value in values.items() if key not in keys}


def _shares(solution: Solution) -> dict[str, float]:
    deviations = solution.deviations()
    return {q.key: q.share(deviations[q.key], solution.values[q.key]) for q in solution.free}


def _estimate(quantity: Quantity, full: Solution, kept: Solution, values: Values) -> Estimate:
    key, start = quantity.key, quantity.start
    if key not in full.values:
        return Estimate(key, start, start, None, "undetermined")
    partners = _partners(full, key)
    if key not in values:
        return Estimate(key, start, start, None, "undetermined", partners)
    value = values[key]
    # To hold the others at their start moved it, so that counts as uncertain too.
    moved = abs(quantity.to_axis(value) - quantity.to_axis(full.values[key]))
    deviation = max(full.deviations()[key], 0.0 if "delay" in key else moved / 2)
    uncertainty = 2 * deviation * (value if quantity.axis == "log" else 1.0)
    share = quantity.share(deviation, value)
    if share <= _ROUGH:
        status: Status = "determined" if share <= DETERMINED else "rough"
        return Estimate(key, start, value, uncertainty, status)
    status = "bounded" if _shares(kept)[key] > _ROUGH else "in_combination"
    return Estimate(key, start, value, uncertainty, status, partners)


def _partners(full: Solution, key: str) -> tuple[str, ...]:
    """None for a quantity that would be vague even with all the others known."""
    index = [each.key for each in full.free].index(key)
    if full.free[index].share(full.information[index, index] ** -0.5, full.values[key]) > _ROUGH:
        return ()
    covariance = np.linalg.inv(full.information)
    strength = np.abs(covariance[index]) / np.sqrt(np.diag(covariance) * covariance[index, index])
    strongest = np.argsort(-strength)[1:4]
    return tuple(full.free[other].key for other in strongest if strength[other] > _CORRELATED)
