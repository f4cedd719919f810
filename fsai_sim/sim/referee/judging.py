"""The rules of a timed mission, applied to each tick. `Referee` is the way in."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.sim import tick_log
from fsai_sim.sim.referee.contacts import Scene, least_clearance, survey
from fsai_sim.sim.referee.excursions import (
    EXCURSION_FIELDS,
    Allowance,
    follow_excursion,
    missed_the_course,
)
from fsai_sim.sim.referee.status import Clearance, Phase
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane_rules import is_stuck, note_progress
from fsai_sim.vehicle.state import AT_REST_MPS
from fsai_sim.vehicle.vcu_codes import State

# Why a car did not finish. The first stands for the VCU's own fault.
REASONS = (
    "",
    "off_course",
    "short_cut",
    "unsafe_stop",
    "finished_early",
    "placed",
    "lost",
    "stuck",
    "timeout",
)
_EBS, _OFF_COURSE, _SHORT_CUT, _UNSAFE, _EARLY, _PLACED, _LOST, _STUCK, _TIMEOUT = range(9)
_WAITING, _RACING, _STOPPING, _FINISHED, _DNF = map(int, Phase)
_VCU_DRIVING, _VCU_BRAKING = int(State.DRIVING), int(State.EMERGENCY_BRAKE)
_VCU_FINISHED = int(State.FINISHED)
_BACKING_M = 0.3  # behind its staging place, from where the clock runs

TALLY = np.dtype(
    [
        *((name, int) for name in ("phase", "reason", "unsafe_stop", "lines_crossed", "cones_hit")),
        *((name, int) for name in ("is_staged", "ticks_left")),
        *((name, float) for name in ("x", "y", "station", "staged_at", "backed_at_s")),
        *(
            (name, float)
            for name in ("best_station", "ticks_without_progress", "lap_time_s", "checkpoint_angle")
        ),
        *EXCURSION_FIELDS,
        *((f"closest_{name}", float) for name in Clearance.__struct_fields__),
    ]
)


class Course(NamedTuple):
    lines: Floats  # the stations at which the clock is read, in order
    start: float  # the nose's station
    is_timed: bool
    off_course_is_dnf: bool
    unsafe_stop_is_dnf: bool
    allowance: Allowance
    stop_within_m: float
    finish_within_s: float
    lost_m: float
    stuck_s: float


@inline
def judge_ticks(
    scene: Scene,
    course: Course,
    tallies: Any,
    crossed_s: Floats,
    rows: Floats,
    first: int,
    end: int,
) -> tuple[int, int, int]:
    """Fills in the referee's columns, until the race is over.

    Returns the end of the rows that it judged, the last one's tick, and the phase.
    """
    tally, index = tallies[0], first
    while index < end and tally.phase < _FINISHED:
        _judge_tick(scene, course, tally, crossed_s, rows[index])
        index += 1
    return index, int(rows[index - 1, tick_log.TICK]), tally.phase


@inline
def _judge_tick(scene: Scene, course: Course, tally: Any, crossed_s: Floats, row: Floats) -> None:
    tick, x, y, vcu = row[tick_log.TICK], row[tick_log.X], row[tick_log.Y], row[tick_log.VCU_STATE]
    clearance_m = least_clearance(scene, x, y, row[tick_log.YAW], tally.closest_least_m)
    station, offset, on_course, angle, knocked = survey(
        scene, x, y, row[tick_log.YAW], tally.station
    )
    if not tally.is_staged:  # a car that stands askew is short of `course.start`
        tally.is_staged, tally.staged_at, tally.x, tally.y = 1, min(station, course.start), x, y
    gained_m, moved_m = station - tally.station, math.hypot(x - tally.x, y - tally.y)
    tally.x, tally.y, tally.station = x, y, station
    tally.cones_hit += knocked
    if clearance_m < tally.closest_least_m:
        tally.closest_least_m, tally.closest_time_s = clearance_m, tick / TICKS_PER_SECOND
        tally.closest_progress_m, tally.closest_x, tally.closest_y = station - course.start, x, y

    if tally.phase == _WAITING and vcu == _VCU_DRIVING:
        tally.phase = _RACING
    if vcu == _VCU_BRAKING:
        # The record ends at the halt itself, which can come a tick after the car is at rest.
        if row[tick_log.VX] == 0 and abs(row[tick_log.VY]) < AT_REST_MPS:
            _retire(tally, _EBS)
    elif tally.phase != _WAITING:
        follow_excursion(tally, on_course, gained_m, moved_m)
        _judge_course(course, tally)
        _time_laps(course, tally, crossed_s, tick, gained_m)
        _judge_stop(course, tally, crossed_s, tick, vcu == _VCU_FINISHED, on_course)
        _judge_progress(course, tally, offset)

    crossed, lines = tally.lines_crossed, len(course.lines)
    is_timing = course.is_timed and 0 < crossed < lines
    tally.lap_time_s = tick / TICKS_PER_SECOND - crossed_s[crossed - 1] if is_timing else 0.0
    row[tick_log.LAP_TIME], tally.checkpoint_angle = tally.lap_time_s, angle
    row[tick_log.PHASE], row[tick_log.LAP] = tally.phase, min(crossed, lines - 1)
    row[tick_log.PROGRESS], row[tick_log.CHECKPOINT_ANGLE] = station - course.start, angle
    row[tick_log.CONES_HIT] = tally.cones_hit


@inline
def _judge_course(course: Course, tally: Any) -> None:
    if tally.excursions and course.off_course_is_dnf:
        _retire(tally, _OFF_COURSE)
    elif tally.excursions and tally.phase == _RACING and missed_the_course(tally, course.allowance):
        _retire(tally, _SHORT_CUT)


@inline
def _time_laps(course: Course, tally: Any, crossed_s: Floats, tick: float, gained_m: float) -> None:
    """Each line counts once, in order, so rocking over it or going backwards gains nothing."""
    if not tally.backed_at_s and tally.station < tally.staged_at - _BACKING_M:
        tally.backed_at_s = tick / TICKS_PER_SECOND  # a longer run-up must not be free
    line = tally.lines_crossed
    if tally.phase != _RACING or tally.station < course.lines[line]:
        return
    overshoot = tally.station - course.lines[line]
    now_s = (tick - overshoot / max(gained_m, overshoot, 1e-9)) / TICKS_PER_SECOND
    crossed_s[line] = tally.backed_at_s if tally.backed_at_s and not line else now_s
    tally.lines_crossed, tally.missed_in_lap_m = line + 1, 0.0
    if tally.lines_crossed == len(course.lines):
        tally.phase = _STOPPING


@inline
def _judge_stop(
    course: Course, tally: Any, crossed_s: Floats, tick: float, has_finished: bool, on_course: bool
) -> None:
    if tally.phase == _STOPPING:
        is_far = tally.station > course.lines[-1] + course.stop_within_m
        is_late = tick / TICKS_PER_SECOND > crossed_s[-1] + course.finish_within_s
        is_unsafe = is_far or is_late or (has_finished and not on_course)
        if is_unsafe or has_finished:
            _end_the_stop(course, tally, is_unsafe)
    elif has_finished:
        _retire(tally, _EARLY)


@inline
def _end_the_stop(course: Course, tally: Any, is_unsafe: bool) -> None:
    tally.unsafe_stop = is_unsafe
    if is_unsafe and course.unsafe_stop_is_dnf:
        _retire(tally, _UNSAFE)
    elif course.is_timed:
        tally.phase = _FINISHED
    else:
        _retire(tally, _PLACED)


@inline
def _judge_progress(course: Course, tally: Any, offset: float) -> None:
    tally.ticks_left -= 1
    tally.best_station, tally.ticks_without_progress = note_progress(
        tally.station, tally.best_station, tally.ticks_without_progress + 1
    )
    if max(offset, tally.best_station - tally.station) > course.lost_m:
        if tally.phase == _STOPPING:
            _end_the_stop(course, tally, True)
        _retire(tally, _LOST)
    elif tally.phase == _RACING:
        if is_stuck(tally.ticks_without_progress / TICKS_PER_SECOND, course.stuck_s):
            _retire(tally, _STUCK)
        elif tally.ticks_left <= 0:
            _retire(tally, _TIMEOUT)


@inline
def _retire(tally: Any, reason: int) -> None:
    if tally.phase < _FINISHED:
        tally.phase, tally.reason = _DNF, reason
