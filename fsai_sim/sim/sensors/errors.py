"""The errors that one race's detector and lidar have, and what they do to its frames' times."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Mapping

import numpy as np
from msgspec.structs import asdict, fields, replace
from numpy.typing import NDArray

from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.support.clock import TICKS_PER_SECOND, Schedule, to_ticks
from fsai_sim.support.random_streams import random_stream

NO_ERRORS = SensorErrors()
_EITHER_WAY = "mount_yaw_deg", "mount_x_m", "skew_s_per_rad", "time_offset_s"
_SMALLEST_DRAW, LARGEST_DRAW = 0.75, 1.25  # as shares of the typical size
_SPACINGS = 0.5, 1.5  # between gaps, as shares of the mean
_LIMITS = {each.name: each.type.__metadata__[0].le for each in fields(SensorErrors)}


def draw_errors(
    typical: SensorErrors | None, pinned: Mapping[str, float], rng: np.random.Generator
) -> SensorErrors:
    """Each is within a quarter of its typical size. To pin one changes no other draw."""
    drawn = {}
    for name, size in asdict(typical).items() if typical else ():
        share, sign = rng.uniform(_SMALLEST_DRAW, LARGEST_DRAW), rng.choice([-1, 1])
        size = min(abs(size) * share, _LIMITS[name])
        drawn[name] = round(float(size * sign if name in _EITHER_WAY and size else size), 4)
    return SensorErrors(**{name: float(value) for name, value in {**drawn, **pinned}.items()})


class UnevenSchedule:
    """A `Schedule` with frames late, lost or in a gap. All that are made alike agree.

    The first frame is always taken, so that a driver has one by Go.
    """

    def __init__(self, even: Schedule, errors: SensorErrors, rng: np.random.Generator) -> None:
        self.period, self.delay = even
        self._even, self._errors, self._rng = even, errors, rng
        self._captures, self._newest_slot = array("q", [0]), 0
        self._gap_due = self._ticks_to_next_gap()

    def is_due(self, tick: int) -> bool:
        return self.newest_delivered(tick + self.delay) == tick

    def next_capture(self, tick: int) -> int:
        """The first capture after `tick`."""
        return self._captures[self._count_by(tick)]

    def newest_delivered(self, tick: int) -> int:
        """The capture tick of the newest frame delivered by `tick`; negative before the first."""
        count = self._count_by(tick - self.delay)
        return self._captures[count - 1] if count else -1

    def _count_by(self, tick: int) -> int:
        while self._captures[-1] <= tick:
            self._add_capture()
        return bisect_right(self._captures, tick)

    def _add_capture(self) -> None:
        errors, last = self._errors, self._captures[-1]
        earliest = last + 1
        if last >= self._gap_due:
            earliest = last + max(to_ticks(errors.gap_s), 1)
            self._gap_due += self._ticks_to_next_gap()
        while True:
            self._newest_slot = self._even.next_capture(self._newest_slot)
            chance, lateness = self._rng.random(2).tolist()
            tick = self._newest_slot + round(lateness * errors.uneven_rate * self.period)
            if tick >= earliest and chance >= errors.lost_frames:
                return self._captures.append(tick)

    def _ticks_to_next_gap(self) -> float:
        spacing, per_minute = self._rng.uniform(*_SPACINGS), self._errors.gaps_per_minute
        return spacing * 60 * TICKS_PER_SECOND / per_minute if per_minute else math.inf


def frames_taken(
    period: int, errors: SensorErrors, count: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Of so many in a row, for a kernel that takes its frames on the beat."""
    if not is_uneven(errors):
        return np.ones(count, bool)
    schedule = UnevenSchedule(Schedule(period), replace(errors, uneven_rate=0.0), rng)
    return np.array([schedule.is_due(frame * period) for frame in range(count)])


FrameSchedule = Schedule | UnevenSchedule


def is_uneven(errors: SensorErrors) -> bool:
    return bool(errors.uneven_rate or errors.lost_frames or errors.gap_s * errors.gaps_per_minute)


def with_errors(even: Schedule, errors: SensorErrors, seed: int) -> FrameSchedule:
    """A detector and a lidar of one rate lose the same frames."""
    return (
        UnevenSchedule(even, errors, random_stream(seed, "frames")) if is_uneven(errors) else even
    )
