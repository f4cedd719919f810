"""Refuses a log that no car could have made, and names the unit or sign that is likely wrong.

A car turns at about speed x steering / wheelbase. A wrong unit in any of the three would otherwise
come out as a strange steering gain or strange tyres, and fit well.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsai_sim.analysis.fitting.log import Log, smooth
from fsai_sim.analysis.fitting.quantities import HEIGHT, STIFFNESSES, Values
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_TURN_RATIOS = 0.25, 2.0  # of the yaw rate to the kinematic one, with any understeer or oversteer
_GAINS = 0.65, 1.5  # over the start's
_RACING = 0.55, 1.3  # the turn ratios of cars that are driven hard
_BETTER = 0.8
_LEAST_STIFFNESS = 4.0  # a road tyre has about 10, and a slick about 25
_MOST_FRICTION = 3.0
_USUAL_FRICTION = 1.8
_LOCKS_DEG = 15, 40
_MOST_HEIGHT_FACTOR, _SMALL_HEIGHT_M = 1.8, 0.1
_DEGREE = math.pi / 180


class _Misreading(NamedTuple):
    channel: str
    factor: float  # from the values as they were read to the true ones
    words: str
    unit: str  # as `--column` takes it
    rarity: float  # as chi squared


def check_turning(log: Log, start: Vehicle) -> None:
    """What shows without a fit."""
    asked, turned = _yaw_rates(log, start)
    steer, yaw_rate = log.channels["steer"].source, log.channels["yaw_rate"].source
    for name in ("steer", "yaw_rate"):
        if not np.ptp(log.channels[name].values) and max(asked.std(), turned.std()) > 0.05:
            raise InputError(f"{log.channels[name].source} never changes, yet the car turns")
    if not asked.std() or not turned.std():
        return
    agreement = np.corrcoef(asked, turned)[0, 1]
    if agreement < -0.5 and np.ptp(log.smoothed("steer", 0.3)) > 0.02:
        raise InputError(
            f"the sign of {steer} is opposite to that of {yaw_rate}; both are positive to the "
            "left, and a minus turns one over, as in --column steer=-NAME"
        )
    ratio = turn_ratio(log, start)
    if agreement > 0.8 and not _TURN_RATIOS[0] < ratio < _TURN_RATIOS[1]:
        finding = f"{yaw_rate} is {ratio:.2g} times what {steer} and the speed would give"
        raise _refusal(finding, log, start, ratio)
    friction = float(np.quantile(log.friction_used(start), 0.98))
    if friction > _MOST_FRICTION:
        raise _refusal(f"the tyres would need a friction of {friction:.2g}", log, start, ratio)


def check_fitted(
    log: Log, start: Vehicle, values: Values, error: float, error_of: Callable[[Log], float]
) -> None:
    """`error` is the fit's in the yaw rate, and `error_of` fits another log."""
    turning, speed, errors = turn_ratio(log, start), log.channels["vx"], {}
    for each in _misreadings(log, start, turning) if turning < _GAINS[0] else ():
        if each.channel == "vx" and _RACING[0] < turning / each.factor < _RACING[1]:
            converted = speed._replace(values=speed.values * each.factor)
            other = dataclasses.replace(log, channels=log.channels | {"vx": converted})
            errors[each] = error_of(other) / max(error, 1e-9)
    gain, softest = values["steering.gain"], min(STIFFNESSES, key=values.__getitem__)
    ratio = gain / start.steering.gain
    if not _GAINS[0] < ratio < _GAINS[1]:
        finding = f"the wheels would turn by {gain:.2g} times {log.channels['steer'].source}"
        raise _refusal(finding, log, start, ratio if 0.35 < gain < 1.9 else turning, errors)
    if values[softest] < min(_LEAST_STIFFNESS, *(t.B * t.C * t.D / 2 for t in start.axle_tyres)):
        finding = f"{softest} would be {values[softest]:.2g}, which is far too soft for a tyre"
        raise _refusal(finding, log, start, turning, errors)
    if min(errors.values(), default=1) < _BETTER:  # sliding tyres hide a speed that is too high
        finding = f"no car turns so little at the speeds in {speed.source}"
        raise _refusal(finding, log, start, turning, errors)


def check_height(start: Vehicle, fitted: Vehicle) -> None:
    """A wrong speed and a wrong steering scale can cancel in the turning, but not in the loads."""
    low, high = sorted([start.cog_height_m, fitted.cog_height_m])
    if high > _MOST_HEIGHT_FACTOR * max(low, _SMALL_HEIGHT_M):
        raise InputError(
            f"{HEIGHT} would move from {start.cog_height_m:.2f} to {fitted.cog_height_m:.2f}. "
            "Most likely the speed's unit and the steering's scale are both wrong, and hide each "
            "other. If the log is right, measure that height again"
        )


def _yaw_rates(log: Log, start: Vehicle) -> tuple[Floats, Floats]:
    """The kinematic one, in a form that is in proportion to the steering, and the measured."""
    speed, steer = (log.channels[name].at(log.ticks) for name in ("vx", "steer"))
    asked = speed * steer * start.steering.gain / start.wheelbase_m
    return smooth(asked, 0.3), log.smoothed("yaw_rate", 0.3)


def turn_ratio(log: Log, start: Vehicle) -> float:
    """How much the car turned, over how much it would have without slip."""
    asked, turned = _yaw_rates(log, start)
    return max(float(turned.std()), 1e-9) / max(float(asked.std()), 1e-9)


def _refusal(
    finding: str,
    log: Log,
    start: Vehicle,
    ratio: float,
    errors: dict[_Misreading, float] | None = None,
) -> InputError:
    """`ratio` is how much the car turned, over how much it should have.

    `errors` are those of fits in other units, over the error of the fit as it was read.
    """
    doubts = {each: _doubt(each, log, start, ratio) for each in _misreadings(log, start, ratio)}
    for each, error in (errors or {}).items():
        doubts[each] += math.copysign((math.log(error) / 0.15) ** 2, error - 1)
    likely = sorted(doubts, key=doubts.__getitem__)[:3]
    advice = [
        f"{series.source} is {each.words}: {series.flag(each.channel, each.unit)}"
        for each in likely
        if doubts[each] < doubts[likely[0]] + 8
        for series in [log.channels[each.channel]]
    ]
    return InputError(
        f"{finding}. Most likely {'. Or '.join(advice)}. If the log is right, check the start's "
        "distances to the axles and its steering.gain"
    )


def _misreadings(log: Log, start: Vehicle, ratio: float) -> list[_Misreading]:
    steer = log.channels["steer"]
    lock = round(np.clip(ratio * abs(steer.factor) / _DEGREE, *_LOCKS_DEG))
    if abs(lock / start.steering.max_deg - 1) < 0.1:
        lock = start.steering.max_deg
    geared = f"a steering wheel's angle, at about {1 / ratio:.2g} to 1 (give your own ratio)"
    if ratio > 1:
        geared = f"about {ratio:.2g} times too small for the road wheels' angle"
    found = [
        _Misreading("vx", 0.44704, "in mph", "[mph]", 0),
        _Misreading("vx", 1 / 3.6, "in km/h", "[km/h]", 0),
        _Misreading("vx", 0.51444, "in knots", "[kn]", 4),
        _Misreading("vx", 1.0, "in m/s", "[m/s]", 0),
        _Misreading("steer", _DEGREE, "in degrees", "[deg]", 0),
        _Misreading("steer", 1.0, "in radians", "[rad]", 0),
        _Misreading("yaw_rate", _DEGREE, "in deg/s", "[deg/s]", 0),
        _Misreading("yaw_rate", 1.0, "in rad/s", "[rad/s]", 0),
    ]
    if np.abs(steer.values / steer.factor).max() <= 1.02:
        words = f"from -1 to 1, of a lock such as {lock:.3g} degrees"
        found.append(_Misreading("steer", lock * _DEGREE, words, f"[deg]*{lock:.3g}", 1))
    others = [
        each._replace(factor=factor, rarity=each.rarity + 4 * bool(series.unit))
        for each in found
        for series in [log.channels[each.channel]]
        if not math.isclose(factor := each.factor / abs(series.factor), 1, rel_tol=1e-3)
    ]
    return [*others, _Misreading("steer", ratio, geared, steer.scaled_unit(ratio), 4)]


def _doubt(misreading: _Misreading, log: Log, start: Vehicle, ratio: float) -> float:
    """As chi squared: how strange the log would still be, if it were read that way."""
    on_speed, on_steer, on_yaw = (
        misreading.factor if misreading.channel == name else 1.0
        for name in ("vx", "steer", "yaw_rate")
    )
    speed = on_speed * log.smoothed("vx", 0.3)
    lateral = speed * on_yaw * log.smoothed("yaw_rate", 0.3)
    load = GRAVITY + start.downforce_kg_per_m * speed**2 / start.mass_kg
    excesses = (
        np.abs(lateral / load).max() / _USUAL_FRICTION,
        speed.max() * start.rpm_per_mps / max(start.drive.max_rpm, 1),
        on_steer * np.abs(log.smoothed("steer", 0.1)).max() / (1.2 * start.max_steer_rad),
    )
    strangeness = [math.log(max(each, 1)) for each in excesses]
    strangeness.append(math.log(ratio * on_yaw / (on_speed * on_steer)))
    if "ay" in log.channels and lateral.std():  # an accelerometer tells the speed's unit
        strangeness.append(math.log(log.smoothed("ay", 0.3).std() / lateral.std()))
    return misreading.rarity + sum((each / 0.15) ** 2 for each in strangeness)
