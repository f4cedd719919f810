"""Which quantities a log determines. The others go back to their start, the nearest first."""

import math
from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np

from fsai_sim.analysis.fitting.log import Series
from fsai_sim.analysis.fitting.quantities import GIVEN, PEAKS, RATE, Quantity, Values
from fsai_sim.analysis.fitting.search import Search, Solution
from fsai_sim.analysis.fitting.uncertainty import deviations_of
from fsai_sim.support.clock import to_seconds, to_ticks

# Standard deviations, as shares of the value.
_DETERMINED = 0.025
_ROUGH = 0.15
_SMALL_DETERMINED = 0.05  # of a value that is held to its floor's tolerances
_LEAST = 0.0025  # the search stops, and the sensors are calibrated, no closer
_RULED_OUT = 4.0  # the rise in chi squared at two deviations
_CORRELATED = 0.4
_PEAK_REACHED = 0.7  # of the grip
_AT_LIMIT = 0.85  # of both axles' grip
_NEEDED = 1.5  # the error without some quantities, over the error with them

Status = Literal["determined", "rough", "in_combination", "bounded", "undetermined", "follows"]


class Estimate(NamedTuple):
    key: str
    start: float
    value: float
    uncertainty: float | None  # two standard deviations, with every other quantity free
    status: Status
    partners: tuple[str, ...] = ()  # with which it trades off


def select(
    search: Search, full: Solution, requests: Series, doubted: Collection[str] = ()
) -> tuple[Values, list[Estimate]]:
    """`full` has every quantity free. Those in `doubted` always return to their start."""
    bounded: set[str] = set()
    silent = [
        each.key
        for each, known in zip(full.free, np.diag(full.information), strict=True)
        if known * each.prior**2 < 1.001 and _is_at_start(each, full.values)
    ]
    dropped = {*silent, *doubted}
    solution = search.solve(_without(full.values, dropped)) if dropped else full
    while vague := _vague(solution, bounded):
        key = min(vague, key=vague.__getitem__)
        trial = search.solve(_without(solution.values, {key}))
        if trial.chi_squared - solution.chi_squared > _RULED_OUT:
            bounded.add(key)
        else:
            solution = trial
    delays = {k: to_seconds(to_ticks(v)) for k, v in solution.values.items() if "delay" in k}
    not_lags = [key for key in solution.values if "lag_s" not in key]
    values = search.solve(solution.values | delays, not_lags).values  # they take up the rounding
    values |= {key: 0.0 for key, value in values.items() if "lag_s" in key and value < 0.004}
    deviations = deviations_of(search, full)
    for key in deviations:
        if key.endswith(("delay_s", "lag_s")):
            deviations[key] += requests.timing_error_s / 2
    return values, [_estimate(q, full, deviations, solution, values) for q in search.quantities]


def doubted_keys(search: Search, full: Solution, friction: float) -> list[str]:
    """A real car is never quite the model, and these would take up the difference.

    Far below the peak, a slight curvature has many other causes, and a peak that is set too low
    makes the car spin in the first faster corner. So significance is not enough for them.
    """
    deviations, are_peaks_needed = full.deviations(), _are_needed(search, full, PEAKS)
    doubted = [key for key in GIVEN if key in full.values and not _are_needed(search, full, [key])]
    is_at_limit = friction >= _AT_LIMIT * max(full.values[key] for key in PEAKS)
    for key, start in ((q.key, q.start) for q in search.quantities if q.key in PEAKS):
        if friction >= _PEAK_REACHED * start:
            is_trusted = are_peaks_needed or is_at_limit or full.values[key] > 0.95 * start
        else:
            is_trusted = are_peaks_needed and deviations[key] <= 2 * _DETERMINED
        doubted += [] if is_trusted else [key]
    return doubted


def _are_needed(search: Search, full: Solution, keys: Collection[str]) -> bool:
    without = search.solve(_without(full.values, keys))
    predictions = search.predict(without.values), search.predict(full.values)
    return any(
        each.unexplained(predictions[0]) > _NEEDED * each.unexplained(predictions[1])
        for each in search.comparisons
    )


def _vague(solution: Solution, settled: Collection[str]) -> dict[str, float]:
    """Those that may return to their start, and how many deviations each is from it."""
    shares, deviations = _shares(solution), solution.deviations()
    return {
        q.key: abs(q.to_axis(solution.values[q.key]) - q.to_axis(q.start)) / deviations[q.key]
        for q in solution.free
        if q.key not in settled and shares[q.key] > _ROUGH
    }


def _is_at_start(quantity: Quantity, values: Values) -> bool:
    moved = quantity.to_axis(values[quantity.key]) - quantity.to_axis(quantity.start)
    return abs(moved) < 0.1 * quantity.prior


def _without(values: Values, keys: Collection[str]) -> Values:
    return {key: value for key, value in values.items() if key not in keys}


def _shares(solution: Solution) -> dict[str, float]:
    deviations = solution.deviations()
    return {q.key: q.share(deviations[q.key], solution.values[q.key]) for q in solution.free}


def _estimate(
    quantity: Quantity, full: Solution, deviations: Values, kept: Solution, values: Values
) -> Estimate:
    key, start = quantity.key, quantity.start
    if key not in full.values:
        return Estimate(key, start, start, None, "undetermined")
    partners = _partners(full, key)
    if key not in values:
        return Estimate(key, start, start, None, "undetermined", partners)
    value = values[key]
    # To hold the others at their start moved it, so that counts as uncertain too.
    moved = abs(quantity.to_axis(value) - quantity.to_axis(full.values[key]))
    least = _LEAST / quantity.share(1.0, value)
    deviation = math.hypot(deviations[key], least) + moved / 2
    uncertainty = quantity.reach(value, 2 * deviation)
    share = quantity.share(deviation, value)
    if quantity.axis == "log" and not 1.02 * quantity.low < value < quantity.high / 1.02:
        return Estimate(key, start, value, uncertainty, "bounded")  # by the search's own range
    if share <= _ROUGH:
        is_close = share <= _DETERMINED and uncertainty <= 2 * _SMALL_DETERMINED * abs(value)
        status: Status = "determined" if is_close else "rough"
        return Estimate(key, start, value, uncertainty, status)
    status = "bounded" if key == RATE or _shares(kept)[key] > _ROUGH else "in_combination"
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
