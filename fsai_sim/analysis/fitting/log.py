"""A log of driving in SI units, whichever file it came from, and what makes one unusable."""

import shlex
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.clock import TICK_S, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

INPUTS = "vx", "steer"
REQUIRED = *INPUTS, "yaw_rate"
PEDALS = "throttle", "brake"
MOVING_MPS = 1.0
MAX_GAP_S = 0.5
MAX_DURATION_S = 1800
_NOTABLE_GAP_S = 0.1
_MIN_MOVING_S = 2.0
# Past these, the unit is wrong or the value is a logger's mark for "none".
_LARGEST = {"vx": 150, "vy": 150, "steer": 1.2, "yaw_rate": 20, "ax": 200, "ay": 200}
_LARGEST_PEDAL = 1.05
# The likely unit of a channel that is too large.
_LARGER_UNITS = {"vx": "mm/s", "vy": "mm/s", "steer": "deg", "yaw_rate": "deg/s"}
_LARGER_UNITS |= {"throttle": "%", "brake": "%"}


class Series(NamedTuple):
    t: Floats  # from the log's origin
    values: Floats
    source: str  # the column or field, as the user knows it
    is_held: bool = False  # a command stands until the next
    unit: str = ""  # as the file or the user gave it
    scale: float = 1.0  # the user's own, with its sign
    factor: float = 1.0  # from the file's numbers to `values`

    def flag(self, channel: str, unit: str) -> str:
        """The option that reads it in another unit, such as `[deg]` or `[deg]*0.25`."""
        return "--column " + shlex.quote(f"{channel}={'-' * (self.scale < 0)}{self.source}{unit}")

    def scaled_unit(self, by: float) -> str:
        return f"[{self.unit}]" * bool(self.unit) + f"*{abs(self.scale) * by:.2g}"

    def at(self, times: Floats) -> Floats:
        if self.is_held:  # it first acts in the tick that follows its stamp
            return self.values[np.maximum(np.searchsorted(self.t, times - TICK_S / 2) - 1, 0)]
        return np.interp(times, self.t, self.values)

    @property
    def timing_error_s(self) -> float:
        """How far from where `at` puts it a step may have come, between two samples."""
        return 0.0 if self.is_held else max(float(np.median(np.diff(self.t))) - TICK_S, 0.0) / 2

    def within(self, first: float, last: float) -> "Series":
        kept = (self.t >= first) & (self.t <= last)
        return self._replace(t=self.t[kept], values=self.values[kept])


@dataclass
class Log:
    t: Floats  # of each row, from `origin`
    origin: float
    channels: dict[str, Series]
    notes: list[str] = field(default_factory=list)  # what the reader assumed

    @property
    def ticks(self) -> Floats:
        """The times at which a replay steps."""
        return self.t[0] + TICK_S * np.arange(to_ticks(self.t[-1] - self.t[0]) + 2)

    def smoothed(self, name: str, width_s: float) -> Floats:
        """At each tick."""
        return smooth(self.channels[name].at(self.ticks), width_s)

    def friction_used(self, vehicle: Vehicle) -> Floats:
        """Force over load at each tick, as the car kept it up for a moment."""
        speed = self.smoothed("vx", 0.2)
        used = np.hypot(np.gradient(speed, TICK_S), speed * self.smoothed("yaw_rate", 0.2))
        return used / (GRAVITY + vehicle.downforce_kg_per_m * speed**2 / vehicle.mass_kg)

    @property
    def has_pedals(self) -> bool:
        return self.channels.keys() >= set(PEDALS)

    def kinematic_yaw_rate(self, wheelbase_m: float, times: Floats) -> Floats:
        speed, steer = (self.channels[name].at(times) for name in INPUTS)
        return speed * np.tan(steer) / wheelbase_m


def smooth(by_tick: Floats, width_s: float) -> Floats:
    return gaussian_filter1d(by_tick, width_s / TICK_S, mode="nearest")


def check_series(name: str, series: Series, log: Log) -> None:
    if not len(series.t):
        raise InputError(f"{series.source} has no values")
    edges = np.concatenate([log.t[:1], series.within(log.t[0], log.t[-1]).t, log.t[-1:]])
    steps = np.diff(edges)
    if np.median(steps) > MAX_GAP_S:
        raise InputError(
            f"the samples of {series.source} are {np.median(steps):.3g} s apart, and the limit is "
            f"{MAX_GAP_S} s; if the time is not in seconds, give its unit, as in 'time [ms]'"
        )
    if steps.max() > MAX_GAP_S:
        raise InputError(
            f"a gap of {steps.max():.3g} s in {series.source}, {edges[steps.argmax()]:.2f} s into "
            f"the log; the limit is {MAX_GAP_S} s, so keep the part on one side of it"
        )
    if steps.max() > max(_NOTABLE_GAP_S, 3 * np.median(steps)) and not series.is_held:
        log.notes.append(f"gaps of up to {steps.max():.2g} s in {series.source} are interpolated")
    worst = np.abs(series.values).argmax()
    if abs(series.values[worst]) > _LARGEST.get(name, _LARGEST_PEDAL):
        raise InputError(
            f"{series.source} reaches {series.values[worst]:.4g}, {series.t[worst]:.2f} s into the "
            f"log, which is too much for {name}; {_unit_advice(name, series)}"
        )


def _unit_advice(name: str, series: Series) -> str:
    advice = []
    if name in _LARGER_UNITS and not series.unit:
        unit = _LARGER_UNITS[name]
        advice.append(f"if it is in {unit}: {series.flag(name, f'[{unit}]')}")
    if name == "steer":
        flag = series.flag(name, series.scaled_unit(0.25))
        advice.append(f"if it is a steering wheel's angle, at say 4 to 1: {flag}")
    return "; ".join(advice) or "if it has another unit, give that in brackets"


def check_motion(log: Log) -> None:
    if log.t[-1] - log.t[0] > MAX_DURATION_S:
        raise InputError(f"longer than the limit of {MAX_DURATION_S // 60} minutes")
    if (log.smoothed("vx", 0.1) > MOVING_MPS).sum() * TICK_S < _MIN_MOVING_S:
        raise InputError(
            f"the car never moves: {log.channels['vx'].source} must be above {MOVING_MPS:g} m/s "
            f"for at least {_MIN_MOVING_S:g} s"
        )
