"""The whole fit: cornering from the yaw rate, and the drive and brakes from the speed."""

import dataclasses
import math
from typing import NamedTuple

from msgspec.structs import replace

from fsai_sim.analysis.fitting.comparison import Comparison, Trace
from fsai_sim.analysis.fitting.log import Log
from fsai_sim.analysis.fitting.plausibility import (
    check_fitted,
    check_turning,
    turn_ratio,
)
from fsai_sim.analysis.fitting.quantities import (
    GIVEN,
    PEAKS,
    Values,
    cornering_quantities,
    drag_quantity,
    pedal_quantities,
    with_values,
)
from fsai_sim.analysis.fitting.replay import Prediction, Replay, run_freely
from fsai_sim.analysis.fitting.search import Search, Solution
from fsai_sim.analysis.fitting.selection import Estimate, doubted_keys, select
from fsai_sim.analysis.fitting.start import widen_limits
from fsai_sim.support.settings import to_tree, validate
from fsai_sim.vehicle.parameters import Vehicle

_TOLERATED_LOSS = 1.15  # in the main channel's error, for the sake of another channel
_MAX_UNEXPLAINED = 0.25
_USUAL_TURNING = 0.75, 1.25  # of the yaw rate to the kinematic one
_CAPS_REFUTED = 0.7  # the error without them, over the error with them


class Fit(NamedTuple):
    vehicle: Vehicle
    estimates: list[Estimate]
    traces: dict[str, Trace]
    notes: list[str]


def check_units(log: Log, vehicle: Vehicle) -> None:
    """The fit's checks alone. It skips the search where the car turns about as it is steered."""
    check_turning(log, vehicle)
    if not _USUAL_TURNING[0] < turn_ratio(log, vehicle) < _USUAL_TURNING[1]:
        _checked_cornering(log, vehicle, widen_limits(vehicle, log)[0])


def fit_vehicle(log: Log, start: Vehicle) -> Fit:
    check_turning(log, start)
    given, (start, notes) = start, widen_limits(start, log)
    cornering, full = _checked_cornering(log, given, start)
    replay, yaw_rate = cornering.replay, cornering.comparisons[0]
    friction = float(log.friction_used(start).max())
    full = _add_channels(cornering, full, log, ("ay", "vy"), notes)

    pedal_values: Values = {}
    pedal_estimates: list[Estimate] = []
    traces = {}
    if log.has_pedals:
        pedals, pedals_full = _search_pedals(log, replay, with_values(start, full.values), notes)
        pedals_full = _add_channels(pedals, pedals_full, log, ("ax",), notes)
        start = replace(start, drive=pedals.vehicle.drive)
        # Good pedals show the forces on the tyres more sharply than the speed's slope does.
        driven = with_values(start, pedals_full.values)
        by_pedals = dataclasses.replace(cornering, vehicle=driven, by_pedals=True)
        if _error(by_pedals, full) < _error(cornering, full) or _is_exact(pedals, pedals_full):
            cornering, full = by_pedals, by_pedals.settle(full.values)
            pedals.vehicle = with_values(start, full.values)
            pedals_full = pedals.settle(pedals_full.values)
        pedal_values, pedal_estimates = select(pedals, pedals_full, log.channels["throttle"])
        traces = _traces(pedals, pedals.predict(pedal_values))
        cornering.vehicle = with_values(start, pedal_values)
    else:
        notes.append("without throttle and brake, the drive and brakes are taken as given")

    full = cornering.settle(full.values, 4)
    doubted = doubted_keys(cornering, full, friction)
    values, estimates = select(cornering, full, log.channels["steer"], doubted)
    notes += _peak_notes(estimates, friction)
    if yaw_rate.unexplained(cornering.predict(values)) > _MAX_UNEXPLAINED:
        notes.append("the model follows the yaw rate badly: check the mass, geometry and columns")
    rounded = {key: float(f"{value:.5g}") for key, value in (values | pedal_values).items()}
    vehicle = validate(to_tree(with_values(start, rounded)), Vehicle, "fitted")
    estimates = _as_written(estimates, vehicle) + pedal_estimates
    return Fit(vehicle, estimates, _traces(cornering, run_freely(log, vehicle)) | traces, notes)


def _checked_cornering(log: Log, given: Vehicle, start: Vehicle) -> tuple[Search, Solution]:
    cornering, full = _search_cornering(log, start)

    def error_of(other: Log) -> float:
        return _error(*_search_cornering(other, start))

    check_fitted(log, given, full.values, _error(cornering, full), error_of)
    return cornering, full


def _search_cornering(log: Log, start: Vehicle) -> tuple[Search, Solution]:
    """From two guesses: a car that turns too little has either sliding tyres or a low gain."""
    replay, friction = Replay(log, start, is_guided=True), float(log.friction_used(start).max())
    quantities = cornering_quantities(start) + ([] if log.has_pedals else [drag_quantity(start)])
    search = Search(replay, start, quantities, [Comparison("yaw_rate", log, replay)])
    guess = {each.key: each.start for each in search.quantities}
    guess |= {key: min(max(guess[key], 1.2 * friction), 3.0) for key in PEAKS}  # or it would spin
    geared = guess | {"steering.gain": turn_ratio(log, start) * guess["steering.gain"]}
    best = min(map(search.solve, (guess, geared)), key=lambda each: each.chi_squared)
    return search, search.settle(best.values)


def _peak_notes(estimates: list[Estimate], friction: float) -> list[str]:
    peaks = [each for each in estimates if each.key in PEAKS]
    if any(each.status in ("determined", "rough") for each in peaks):
        return []
    note = f"the tyres' peak is not determined: the log uses a friction of {friction:.2f}"
    if any(each.value > each.start for each in peaks):
        note += "; the D that is written only keeps the tyres linear, so set your own"
    return [note]


def _as_written(estimates: list[Estimate], vehicle: Vehicle) -> list[Estimate]:
    """A stiffness whose B is left alone changes with its D, and a rear D with the front's."""
    written = {each.key: each.start for each in cornering_quantities(vehicle)}
    return [
        each._replace(value=written[each.key], status="follows")
        if each.status == "undetermined" and not math.isclose(written[each.key], each.start)
        else each
        for each in estimates
        if each.key not in GIVEN or each.status != "undetermined"
    ]


def _add_channels(
    search: Search, solution: Solution, log: Log, names: tuple[str, ...], notes: list[str]
) -> Solution:
    """Each that the model can follow, at little cost to the first."""
    for name in (name for name in names if name in log.channels):
        added = Comparison(name, log, search.replay)
        wider = dataclasses.replace(search, comparisons=[*search.comparisons, added])
        trial = wider.settle(solution.values)
        is_missed = added.unexplained(wider.predict(trial.values)) > _MAX_UNEXPLAINED
        if is_missed or _error(search, trial) > _TOLERATED_LOSS * _error(search, solution):
            source, first = log.channels[name].source, search.comparisons[0].name
            notes.append(f"{source} is left out: no car fits both it and {first}")
        else:
            search.comparisons, solution = wider.comparisons, trial
    return solution


def _search_pedals(
    log: Log, replay: Replay, vehicle: Vehicle, notes: list[str]
) -> tuple[Search, Solution]:
    """With the start's caps on torque and power, unless the log is far from them."""
    uncapped = replace(vehicle, drive=replace(vehicle.drive, torque_caps=(), max_power_w=None))
    found = []
    for car in dict.fromkeys([vehicle, uncapped]):
        search = Search(replay, car, pedal_quantities(car), [Comparison("vx", log, replay)], True)
        found.append((search, search.settle({q.key: q.start for q in search.quantities}, 2)))
    if _error(*found[-1]) < _CAPS_REFUTED * _error(*found[0]):
        notes.append("the drive's caps on torque and power are removed: the log does not obey them")
        return found[-1]
    return found[0]


def _is_exact(pedals: Search, solution: Solution) -> bool:
    return pedals.comparisons[0].unexplained(pedals.predict(solution.values)) < 0.01


def _error(search: Search, solution: Solution) -> float:
    return search.comparisons[0].rms(search.predict(solution.values))


def _traces(search: Search, prediction: Prediction) -> dict[str, Trace]:
    return {each.name: each.trace(prediction) for each in search.comparisons}
