"""A steady time for the poses of someone else's bag, whose clocks may have been set as it ran.

Three things tell how long a pose came after the last: its stamp, its time of recording, and how
far the car moved. The stamps are used, as they keep a simulator's own time, unless the others
show that they jumped.
"""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices, lengths

_LATE_S = 0.5  # a message may be this much out of order
_JITTER_S, _JITTER_PERIODS = 0.1, 2
_MOVING_M_S, _NEIGHBOURS = 1.0, 5
_LEAST_UNSEEN_STEP_S = 1.0  # of both clocks at once; a shorter one may be a SLAM that stalled


class PoseTimes(NamedTuple):
    rows: Indices  # the poses that have a time of their own, in order
    times_s: Floats  # from the first
    notes: list[str]


def recording_times(heard_s: Floats, pose_rows: Indices, places: Floats) -> Floats:
    """Of all messages, as written. Where the recorder's clock was set back, that is undone."""
    by_time = np.argsort(heard_s[pose_rows], kind="stable")
    if not _is_smoother(places, places[by_time]):
        return heard_s
    steps = np.diff(heard_s, prepend=heard_s[0])
    return heard_s - np.cumsum(np.where(steps < -_LATE_S, steps, 0))


def pose_times(heard_s: Floats, stamps_s: Floats, places: Floats) -> PoseTimes:
    """The poses come by their time of recording."""
    is_stamped = np.mean(np.diff(stamps_s) > 0) > 0.5 or len(set(stamps_s)) > len(stamps_s) / 2
    stamps_s = stamps_s if is_stamped else heard_s
    # A simulator's time may start at zero. Any other zero is a stamp that was not filled in.
    is_set = (stamps_s != 0) | (np.maximum.accumulate(stamps_s) == 0)
    if stamps_s[np.argmax(stamps_s != 0)] > _LATE_S:
        is_set = stamps_s != 0
    rows = np.flatnonzero(is_set)
    notes = [f"Left out {np.sum(~is_set)} pose(s) with a stamp of zero."] * (not is_set.all())
    stretches = np.cumsum(np.abs(np.diff(stamps_s[rows], prepend=0)) > _LATE_S)
    by_stamp = rows[np.lexsort((stamps_s[rows], stretches))]
    rows = rows if _is_smoother(places[rows], places[by_stamp]) else by_stamp
    rows = rows[np.diff(stamps_s[rows], prepend=-np.inf) != 0]
    stamped = np.diff(stamps_s[rows])
    if np.sum(stamped > 0) < 2:
        raise InputError("its poses all have one time")
    steady = _steady_steps(stamped, np.diff(heard_s[rows]), lengths(np.diff(places[rows], axis=0)))
    times_s = np.concatenate([[0], np.cumsum(steady)])
    if len(jumps := np.flatnonzero(np.abs(steady - stamped) > _JITTER_S)):
        notes.append(
            f"Its clock jumps {len(jumps)} time(s), first by {(stamped - steady)[jumps[0]]:+.1f} s "
            f"at {times_s[jumps[0]]:.1f} s. The jumps are taken out of its times."
        )
    return PoseTimes(rows, times_s, notes)


def _is_smoother(path: Floats, other: Floats) -> bool:
    """Of one set of poses in two orders: a wrong order zigzags, and so is longer."""
    own_m, other_m = (lengths(np.diff(each, axis=0)).sum() for each in (path, other))
    return bool(own_m < other_m - 0.01)


def _steady_steps(stamped: Floats, heard: Floats, moved_m: Floats) -> Floats:
    """The time from each pose to the next."""
    period = float(np.median(stamped[stamped > 0]))
    longest = period + max(_JITTER_S, _JITTER_PERIODS * period)
    is_usual = (stamped > 0) & (stamped <= longest)
    # A simulator's clock may run at any pace against the recorder's.
    running = is_usual & (heard <= 3 * np.percentile(heard[is_usual], 99))
    heard = heard * stamped[running].sum() / max(heard[running].sum(), 1e-9)
    is_periodic = np.abs(stamped - period)[running].sum() <= np.abs(stamped - heard)[running].sum()
    steady = stamped.copy()
    for row in np.flatnonzero(~is_usual):
        near = slice(max(row - _NEIGHBOURS, 0), row + _NEIGHBOURS + 1)
        speeds = (moved_m[near] / stamped[near])[is_usual[near]]
        speed = float(np.median(speeds)) if len(speeds) else 0.0
        by_motion = moved_m[row] / speed if speed > _MOVING_M_S else np.inf
        if 0.5 < stamped[row] / max(by_motion, 1e-9) < 2:
            continue  # poses were lost
        if heard[row] <= longest:
            periods = max(round(min(by_motion, heard[row]) / period), 1)
            steady[row] = periods * period if is_periodic or heard[row] <= 0 else heard[row]
        elif by_motion <= longest and not 0 < stamped[row] < _LEAST_UNSEEN_STEP_S:
            steady[row] = period  # both clocks were set
        elif not 0 < stamped[row] < 1.5 * heard[row]:
            steady[row] = heard[row]
    return steady
