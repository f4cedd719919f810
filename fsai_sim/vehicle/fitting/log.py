"""A log of driving in SI units, whichever file it came from, and what makes one unusable."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fsai_sim.support.clock import TICK_S, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats

INPUTS = "vx", "steer"
REQUIRED = *INPUTS, "yaw_rate"
MOVING_MPS = 1.0
MAX_GAP_S = 0.5
MAX_DURATION_S = 1800
_NOTABLE_GAP_S = 0.1
_MIN_MOVING_S = 2.0
# Past these, the unit is wrong or the value is a logger's mark for "none".
_LARGEST = {"vx": 150, "vy": 150, "steer": 1.2, "yaw_rate": 20, "ax": 200, "ay": 200}
_LARGEST_PEDAL = 1.05
_TURN_RATIOS = 0.15, 4.0  # of the yaw rate to the kinematic one


class Series(NamedTuple):
    t: Floats  # from the log's origin
    values: Floats
    source: str  # the column or field, as the user knows it
    is_held: bool = False  # a command stands until the next

    def at(self, times: Floats) -> Floats:
        if self.is_held:  # it first acts in the tick that follows its stamp
            return self.values[np.maximum(np.searchsorted(self.t, times - TICK_S / 2) - 1, 0)]
        return np.interp(times, self.t, self.values)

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
            f"log, which is too much for {name}; if it has another unit, give that in brackets"
        )


def check_motion(log: Log) -> None:
    if log.t[-1] - log.t[0] > MAX_DURATION_S:
        raise InputError(f"longer than the limit of {MAX_DURATION_S // 60} minutes")
    if (log.smoothed("vx", 0.1) > MOVING_MPS).sum() * TICK_S < _MIN_MOVING_S:
        raise InputError(
            f"the car never moves: {log.channels['vx'].source} must be above {MOVING_MPS:g} m/s "
            f"for at least {_MIN_MOVING_S:g} s"
        )


def check_turning(log: Log, wheelbase_m: float) -> None:
    """A wrong sign or unit would otherwise come out as a strange car."""
    asked = smooth(log.kinematic_yaw_rate(wheelbase_m, log.ticks), 0.3)
    turned = log.smoothed("yaw_rate", 0.3)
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
    ratio = turned.std() / asked.std()
    if agreement > 0.8 and not _TURN_RATIOS[0] < ratio < _TURN_RATIOS[1]:
        raise InputError(
            f"{yaw_rate} is {ratio:.2g} times what {steer} and the speed would give; check their "
            "units, and that the angle is the road wheels', not the steering wheel's"
        )
