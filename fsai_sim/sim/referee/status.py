"""The state of a race, as the referee announces it."""

from enum import IntEnum
from typing import NamedTuple

import msgspec


class Phase(IntEnum):
    WAITING = 0  # for Go
    RACING = 1
    STOPPING = 2  # the chequered flag is out
    FINISHED = 3
    DNF = 4


_FINISHED = Phase.FINISHED  # asked every tick, and an enum is slow to look up


class RaceStatus(NamedTuple):
    tick: int
    phase: Phase
    lap: int  # the one being timed, from 1; 0 before the line
    lap_time_s: float
    progress_m: float  # along the centre line, from the start
    checkpoint_angle: float  # rad, positive left
    lap_times_s: tuple[float, ...]
    hit_cones: tuple[int, ...]  # indices into the track's cones
    off_course: int
    penalty_s: float
    reason: str  # why the car did not finish; or unsafe_stop, of a finish

    @property
    def is_over(self) -> bool:
        return self.phase >= _FINISHED


class Clearance(msgspec.Struct, frozen=True):
    """The closest that the body came to a cone. If it hit any, this is the first."""

    least_m: float
    time_s: float
    progress_m: float  # these three as in telemetry.csv
    x: float
    y: float
