"""Where the car starts and where the clock is read, when a source says all, part or none of it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from fsai_sim.support.geometry import Floats, Pose, lengths, wrap_angle
from fsai_sim.track.cones import Colour, ConeMap
from fsai_sim.track.events import ACCELERATION_M, SKIDPAD_LAPS, SKIDPAD_RUN_UP_M, Skidpad
from fsai_sim.track.file_settings import REVERSE_FLAG
from fsai_sim.track.lane import RUN_UP_M, Lane

CIRCUIT_RUN_UP_M = 6.0  # from the front wheels; from the nose, if no cone or device marks the line
MIN_RUN_UP_M = 0.3  # also the acceleration event's own
MARKER_GROUP_M = 5.0
_MAX_OVERHANG_M = 10.0
_ON_THE_LINE_M = 1.5  # how far a start may be from a line that it still stands on
_SAME_PLACE_M = 0.1
_MOST_ORANGE_MARKERS = 8
_SNAP_RAD = math.radians(10)


class Staging(NamedTuple):
    start: Pose
    start_station: float
    timing_stations: tuple[float, ...]
    warnings: tuple[str, ...] = ()
    file_start: Pose | None = None
    marked_station: float | None = None


def stage_circuit(source: ConeMap, lane: Lane, nose_m: float, wheelbase_m: float) -> Staging:
    lines, (first, last) = _marked_lines(source, lane), lane.span_m
    to_line_m = CIRCUIT_RUN_UP_M + (wheelbase_m if lines else nose_m)
    start, warnings = _usable_start(source, lane)
    if start is not None:
        station = lane.nearest_station(np.array(start[:2]))
    else:
        station = _first_line(source, lane, lines, to_line_m) - to_line_m
        start = lane.pose_at(station)

    nose = station + nose_m
    if lane.closed:
        lines = [nose + (line - nose + _MAX_OVERHANG_M) % last - _MAX_OVERHANG_M for line in lines]
    halfway = math.inf if lane.closed else (max(nose, first) + last) / 2
    line = min((mark for mark in lines if mark < halfway), default=nose + CIRCUIT_RUN_UP_M)
    if line < station - _ON_THE_LINE_M:
        warnings += (
            f"the timing line is {station - line:.1f} m behind the start, so the car starts before "
            f"it; if blue was meant to be on the right, {REVERSE_FLAG}",
        )
        station = line - to_line_m
        start, nose = lane.pose_at(station), station + nose_m
    # Some files start the car with its nose over the line: the clock then starts as it moves off.
    timed = max(line, nose + MIN_RUN_UP_M)
    finish = max((mark for mark in lines if mark >= halfway), default=last)
    stations = (timed,) if lane.closed else (timed, finish)
    return Staging(start, station, stations, warnings, None, line if line < timed else None)


def _first_line(source: ConeMap, lane: Lane, lines: list[float], to_line_m: float) -> float:
    """For a source with no start."""
    first, last = lane.span_m
    if not lane.closed:
        return min(lines) if lines and min(lines) < (first + last) / 2 else first + to_line_m
    if lines:
        return lines[0]
    if source.first_point is not None:
        return lane.nearest_station(source.first_point)
    return _straightest(lane)


def stage_acceleration(source: ConeMap, lane: Lane, nose_m: float) -> Staging:
    first, _ = lane.span_m
    lines = _marked_lines(source, lane)
    line = min(lines, default=first)
    if line > first + ACCELERATION_M / 2:  # only the finish is marked
        line = max(line - ACCELERATION_M, first - 10)
    return _stage_event(source, lane, (line, line + ACCELERATION_M), MIN_RUN_UP_M, nose_m)


def stage_skidpad(source: ConeMap, lane: Lane, pad: Skidpad, nose_m: float) -> Staging:
    entry = RUN_UP_M + SKIDPAD_RUN_UP_M
    lines = tuple(
        lane.nearest_station(np.array(pad.crossing[:2]), entry + lap * math.tau * pad.radius)
        for lap in range(SKIDPAD_LAPS + 1)
    )
    return _stage_event(source, lane, lines, SKIDPAD_RUN_UP_M, nose_m)


def _stage_event(
    source: ConeMap, lane: Lane, lines: tuple[float, ...], run_up_m: float, nose_m: float
) -> Staging:
    """The run-up decides an event's time, so the rules place the car whatever the file says."""
    station = lines[0] - run_up_m - nose_m
    start = lane.pose_at(station)
    along, across = np.abs(start.to_local(np.zeros(2)))
    origin = Pose(0.0, 0.0, start.yaw) if along < _MAX_OVERHANG_M / 2 and across < 1 else None
    given = source.start or origin
    is_staged = given and lane.pose_at(lines[0]).to_local(np.array(given[:2]))[0] < -_ON_THE_LINE_M
    notes = _moved_from(source.start, start) if source.start else ()
    return Staging(start, station, lines, notes, given if is_staged else None)


def _moved_from(given: Pose, start: Pose) -> tuple[str, ...]:
    if (moved_m := math.dist(given[:2], start[:2])) < _SAME_PLACE_M:
        return ()
    return (
        f"the file's start is moved {moved_m:.1f} m, to ({start.x:.1f}, {start.y:.1f}), where the "
        "rules stage the car",
    )


def _start_at_origin(lane: Lane) -> Pose | None:
    """The start of a file that gives none, if the origin lies on its lane."""
    along = _lane_heading(lane, np.zeros(2))
    if along is None:
        return None
    # Such files are drawn with the car facing along an axis.
    axis = round(along / (math.pi / 2)) * math.pi / 2
    return Pose(0.0, 0.0, axis if abs(axis - along) < _SNAP_RAD else along)


def _usable_start(source: ConeMap, lane: Lane) -> tuple[Pose | None, tuple[str, ...]]:
    if (given := source.start) is None:
        start = _start_at_origin(lane) if source.origin_may_be_start else None
        is_backwards = start and not source.lane and math.cos(start.yaw) < -0.7
        note = (
            f"with blue on the left, the car leaves the origin towards -x; {REVERSE_FLAG} turns it"
        )
        return start, (note,) if is_backwards else ()
    along = _lane_heading(lane, np.array(given[:2]))
    if along is None:
        return None, ("the start is off the lane; the car starts on the lane instead",)
    if abs(wrap_angle(given.yaw - along)) > math.pi / 3:
        turned = (
            "the start does not face along the lane (blue is on the left); the car is turned, and "
            f"{REVERSE_FLAG} turns the lane instead",
        )
        return given._replace(yaw=along), turned
    return given._replace(yaw=wrap_angle(given.yaw)), ()


def _lane_heading(lane: Lane, point: Floats) -> float | None:
    """None where no car could start: off the lane, or in the second half of an open one."""
    station = lane.nearest_station(point)
    centre = lane.pose_at(station)
    first, last = lane.span_m
    in_range = lane.closed or first - _MAX_OVERHANG_M < station < (first + last) / 2
    on_lane = lengths(centre.to_local(point)) < np.median(lane.widths_m) / 2
    return centre.yaw if in_range and on_lane else None


def _marked_lines(source: ConeMap, lane: Lane) -> list[float]:
    """Stations of the timing devices, or else of groups of orange cones, largest first."""
    devices = source.timing_points[: len(source.timing_points) // 2 * 2]
    groups = _groups_along(lane, devices.reshape(-1, 2, 2).mean(axis=1))
    groups = groups or _groups_along(lane, source.cones.of(Colour.BIG_ORANGE))
    if not groups:  # small ones may stand for big ones, if they are a single gate
        groups = _groups_along(lane, source.cones.of(Colour.ORANGE))
        is_gate = len(groups) == 1 and 2 <= len(groups[0]) <= _MOST_ORANGE_MARKERS
        groups = groups if is_gate and np.ptp(groups[0]) < MARKER_GROUP_M else []
    first, last = lane.span_m
    lines = []
    for group in sorted(groups, key=len, reverse=True):
        is_stop_zone = not lane.closed and np.ptp(group) > 2 and group[0] > (first + last) / 2
        lines.append(float(np.mean(group[group < group[0] + 1] if is_stop_zone else group)))
    return lines


def _groups_along(lane: Lane, markers: Floats) -> list[Floats]:
    distances = lengths(lane.route.points[lane.nearest_points(markers)] - markers)
    beside = markers[distances < np.median(lane.widths_m)]
    stations = np.sort([lane.nearest_station(marker) for marker in beside])
    groups = np.split(stations, np.flatnonzero(np.diff(stations) > MARKER_GROUP_M) + 1)
    if (
        lane.closed
        and len(groups) > 1
        and stations[0] + lane.length_m - stations[-1] < MARKER_GROUP_M
    ):
        groups[0] = np.concatenate([groups.pop() - lane.length_m, groups[0]])
    return [group for group in groups if len(group)]


def _straightest(lane: Lane) -> float:
    window = round(20 / lane.route.spacing)
    return float(lane.stations[np.argmin(uniform_filter1d(lane.curvature**2, window, mode="wrap"))])
