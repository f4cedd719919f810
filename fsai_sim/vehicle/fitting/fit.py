"""The whole fit: cornering from the yaw rate, and the drive and brakes from the speed."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.settings import to_tree, validate
from fsai_sim.vehicle.fitting.comparison import Comparison, Trace
from fsai_sim.vehicle.fitting.log import Log, check_turning
from fsai_sim.vehicle.fitting.quantities import (
    HEIGHT,
    PEAKS,
    Values,
    cornering_quantities,
    pedal_quantities,
    with_values,
)
from fsai_sim.vehicle.fitting.replay import Replay
from fsai_sim.vehicle.fitting.search import Search, Solution
from fsai_sim.vehicle.fitting.selection import Estimate, doubted_keys, select
from fsai_sim.vehicle.fitting.start import widen_limits
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_TOLERATED_LOSS = 1.15  # in the main channel's error, for the sake of another channel
_MAX_UNEXPLAINED = 0.25
_CAPS_REFUTED = 0.7  # the error without them, over the error with them


class Fit(NamedTuple):
    vehicle: Vehicle
    estimates: list[Estimate]
    traces: dict[str, Trace]
    notes: list[str]


def fit_vehicle(log: Log, start: Vehicle) -> Fit:
    check_turning(log, start.wheelbase_m)
    start, notes = widen_limits(start, log)
    replay = Replay(log, start, log.smoothed("yaw_rate", 0.03))
    friction = _friction_used(log, start)
    yaw_rate = Comparison("yaw_rate", log, replay)
    cornering = Search(replay, start, cornering_quantities(start), [yaw_rate])
    guess = {each.key: each.start for each in cornering.quantities}
    guess |= {key: min(max(guess[key], 1.2 * friction), 3.0) for key in PEAKS}  # or it would spin
    full = cornering.settle(cornering.solve(guess).values)
    full = _add_channels(cornering, full, log, ("ay", "vy"), notes)

    pedal_values: Values = {}
    pedal_estimates: list[Estimate] = []
    traces = {}
    if log.channels.keys() >= {"throttle", "brake"}:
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
        pedal_values, pedal_estimates = select(pedals, pedals_full)
        traces = _traces(pedals, pedal_values)
        cornering.vehicle = with_values(start, pedal_values)
    else:
        notes.append("without throttle and brake, the drive, brakes and drag are taken as given")

    full = cornering.settle(full.values, 4)
    values, estimates = select(cornering, full, doubted_keys(cornering, full, friction))
    notes += _peak_notes(estimates, friction)
    if yaw_rate.unexplained(cornering.predict(values)) > _MAX_UNEXPLAINED:
        notes.append("the model follows the yaw rate badly: check the mass, geometry and columns")
    rounded = {key: float(f"{value:.5g}") for key, value in (values | pedal_values).items()}
    vehicle = validate(to_tree(with_values(start, rounded)), Vehicle, "fitted")
    estimates = _as_written(estimates, vehicle) + pedal_estimates
    return Fit(vehicle, estimates, _traces(cornering, values) | traces, notes)


def _friction_used(log: Log, vehicle: Vehicle) -> float:
    """The most force over load that the car kept up for a moment."""
    speed = log.smoothed("vx", 0.2)
    used = np.hypot(np.gradient(speed, TICK_S), speed * log.smoothed("yaw_rate", 0.2))
    return float(np.max(used / (GRAVITY + vehicle.downforce_kg_per_m * speed**2 / vehicle.mass_kg)))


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
        if each.key != HEIGHT or each.status != "undetermined"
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


def _traces(search: Search, values: Values) -> dict[str, Trace]:
    prediction = search.predict(values)
    return {each.name: each.trace(prediction) for each in search.comparisons}
