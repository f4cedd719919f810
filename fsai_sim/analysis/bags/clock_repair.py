"""A steady time for a topic of someone else's bag, whose clocks may have been set as it ran.

Three things tell how long a message came after the last: its stamp, its time of recording, and,
for a pose, how far the car moved. The stamps are used, as they keep a simulator's own time, unless
the others show that they jumped or froze.
"""

from typing import NamedTuple

import numpy as np

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices, lengths

_LATE_S = 0.5  # a message may be this much out of order
_JITTER_S, _JITTER_PERIODS = 0.1, 2
_MOVING_M_S, _NEIGHBOURS = 1.0, 5
_LEAST_UNSEEN_STEP_S = 1.0  # of both clocks at once; a shorter one may be a SLAM that stalled
_LONG_GAP_S, _ABSURD_GAP_S = 1.0, 600.0


class SteadyTimes(NamedTuple):
    rows: Indices  # the messages that have a time of their own, in order
    times_s: Floats  # from the first
    stamps_s: Floats  # of those rows: filled in, but with their jumps
    notes: list[str]


def recording_times(heard_s: Floats, rows: Indices, values: Floats) -> Floats:
    """Of all messages, as written. Where the recorder's clock was set back, that is undone.

    `values` are those of one topic, whose messages are the `rows`.
    """
    by_time = np.argsort(heard_s[rows], kind="stable")
    if not _is_smoother(values, values[by_time]):
        return heard_s
    steps = np.diff(heard_s, prepend=heard_s[0])
    return heard_s - np.cumsum(np.where(steps < -_LATE_S, steps - 1e-3, 0))  # with no tie


def steady_times(
    heard_s: Floats, stamps_s: Floats, values: Floats, are_places: bool = True
) -> SteadyTimes:
    """The messages come by their time of recording, each with a row of `values`."""
    is_stamped = np.mean(np.diff(stamps_s) > 0) > 0.5 or len(set(stamps_s)) > len(stamps_s) / 2
    rows, stamps_s, notes = _filled(heard_s, stamps_s if is_stamped else heard_s, values)
    stretches = np.cumsum(np.abs(np.diff(stamps_s[rows], prepend=0)) > _LATE_S)
    by_stamp = rows[np.lexsort((stamps_s[rows], stretches))]
    rows = rows if _is_smoother(values[rows], values[by_stamp]) else by_stamp
    rows = rows[np.diff(stamps_s[rows], prepend=-np.inf) != 0]
    stamped = np.diff(stamps_s[rows])
    if np.sum(stamped > 0) < 2:
        raise InputError("its messages all have one time")
    moved_m = lengths(np.diff(values[rows], axis=0)) if are_places else 0 * stamped
    steady = _steady_steps(stamped, np.diff(heard_s[rows]), moved_m)
    times_s = np.concatenate([[0], np.cumsum(steady)])
    if len(jumps := np.flatnonzero(np.abs(steady - stamped) > _JITTER_S)):
        notes.append(
            f"Its clock jumps {len(jumps)} time(s), first by {(stamped - steady)[jumps[0]]:+.1f} s "
            f"at {times_s[jumps[0]]:.1f} s. The jumps are taken out of its times."
        )
    if len(gaps := np.flatnonzero(steady > _LONG_GAP_S + np.median(steady))):
        notes.append(
            f"Its times include {len(gaps)} gap(s), of {steady[gaps].sum():.1f} s in all, "
            f"first at {times_s[gaps[0]]:.1f} s."
        )
    return SteadyTimes(rows, times_s, stamps_s[rows], notes)


def _filled(heard_s: Floats, stamps_s: Floats, values: Floats) -> tuple[Indices, Floats, list[str]]:
    """The rows that have a stamp, once those that stay zero or frozen go on by the recording."""
    # A simulator's time may start at zero. Any other zero is a stamp that was not filled in.
    is_set = (stamps_s != 0) | (np.maximum.accumulate(stamps_s) == 0)
    if stamps_s[np.argmax(stamps_s != 0)] > _LATE_S:
        is_set = stamps_s != 0
    is_new = np.diff(stamps_s, prepend=-np.inf) != 0
    good, firsts = np.flatnonzero(is_new & is_set), np.flatnonzero(is_new)
    lasted_s = np.maximum.reduceat(heard_s, firsts) - heard_s[firsts]
    stamped, heard = np.diff(stamps_s[good]), np.diff(heard_s[good])
    is_running = (stamped > 0) & (np.maximum(stamped, heard) <= 2 * _LATE_S)
    pace = stamped[is_running].sum() / heard[is_running].sum() if heard[is_running].any() else 1.0
    is_long = (pace * lasted_s > _LATE_S)[np.cumsum(is_new) - 1]
    # A paused simulator repeats its values too.
    has_changed = np.diff(values, axis=0, prepend=values[:1]).any(axis=1)
    is_filled = is_long & (~is_set | (~is_new & has_changed))
    last = good[np.maximum(np.searchsorted(good, np.arange(len(is_set)), "right") - 1, 0)]
    filled = np.where(is_filled, stamps_s[last] + pace * (heard_s - heard_s[last]), stamps_s)
    counts = {
        "Timed {} message(s) with a frozen or zero stamp by their recording.": is_filled.sum(),
        "Left out {} message(s) with a stamp of zero.": np.sum(~is_set & ~is_filled),
    }
    notes = [note.format(count) for note, count in counts.items() if count]
    return np.flatnonzero(is_set | is_filled), filled, notes


def _is_smoother(path: Floats, other: Floats) -> bool:
    """Of one set of values in two orders: a wrong order zigzags, and so is longer."""
    own_m, other_m = (np.linalg.norm(np.diff(v, axis=0), axis=1).sum() for v in (path, other))
    return bool(own_m < other_m - 0.01)


def _steady_steps(stamped: Floats, heard: Floats, moved_m: Floats) -> Floats:
    """The time from each message to the next."""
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
    return np.where(steady > max(_ABSURD_GAP_S, longest), period, steady)
