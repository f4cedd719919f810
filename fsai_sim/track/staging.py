"""Where the car starts and where the clock is read, when a source says all, part or none of it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from fsai_sim.support.geometry import Floats, Pose, lengths, wrap_angle
from fsai_sim.track.cones import Colour, ConeMap
from fsai_sim.track.events import ACCELERATION_M, SKIDPAD_LAPS, SKIDPAD_RUN_UP_M, Skidpad
from fsai_sim.track.lane import RUN_UP_M, Lane

CIRCUIT_RUN_UP_M = 6.0  # from the front wheels; the two events measure from the nose
MIN_RUN_UP_M = 0.3  # also the acceleration event's own
_MARKER_GROUP_M = 5.0
_MAX_OVERHANG_M = 10.0
SNAP_RAD = math.radians(10)


class Staging(NamedTuple):
    start: Pose
    start_station: float
    timing_stations: tuple[float, ...]
    warnings: tuple[str, ...] = ()
    file_start: Pose | None = None


def stage_circuit(source: ConeMap, lane: Lane, nose_m: float, wheelbase_m: float) -> Staging:
    to_line_m = wheelbase_m + CIRCUIT_RUN_UP_M
    lines = _marked_lines(source, lane)
    start, warnings = _usable_start(source.start, lane)
    first, last = lane.span_m
    if start is not None:
        station = lane.nearest_station(np.array(start[:2]))
    else:
        if lines and (lane.closed or min(lines) < (first + last) / 2):
            line = lines[0] if lane.closed else min(lines)
        else:
            line = _straightest(lane) if lane.closed else first + to_line_m
        station = line - to_line_m
        start = lane.pose_at(station)

    nose = station + nose_m
    if lane.closed:
        lines = [nose + (line - nose + _MAX_OVERHANG_M) % last - _MAX_OVERHANG_M for line in lines]
    opening = [line for line in lines if lane.closed or line < (nose + last) / 2]
    # Some files start the car with its nose over the line: the clock then starts as it moves off.
    line = max(min(opening, default=station + to_line_m), nose + MIN_RUN_UP_M)
    if lane.closed:
        return Staging(start, station, (line,), warnings)
    finish = max((mark for mark in lines if mark >= (nose + last) / 2), default=last)
    return Staging(start, station, (line, finish), warnings)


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
    return Staging(start, station, lines, file_start=source.start or origin)


def start_at_origin(lane: Lane) -> Pose | None:
    """The start of a file that gives none, if the origin lies on its lane."""
    along = _lane_heading(lane, np.zeros(2))
    if along is None:
        return None
    # Such files are drawn with the car facing along an axis.
    axis = round(along / (math.pi / 2)) * math.pi / 2
    return Pose(0.0, 0.0, axis if abs(axis - along) < SNAP_RAD else along)


def _usable_start(given: Pose | None, lane: Lane) -> tuple[Pose | None, tuple[str, ...]]:
    if given is None:
        return start_at_origin(lane), ()
    along = _lane_heading(lane, np.array(given[:2]))
    if along is None:
        return None, ("the start is off the lane; the car starts on the lane instead",)
    if abs(wrap_angle(given.yaw - along)) > math.pi / 3:
        turned = (
            "the start does not face along the lane (blue is on the left); the car is turned",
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
    """Stations of the timing devices, or else of groups of big orange cones, largest first."""
    devices = source.timing_points[: len(source.timing_points) // 2 * 2]
    markers: Floats = devices.reshape(-1, 2, 2).mean(axis=1)
    if not len(markers):
        markers = source.cones.of(Colour.BIG_ORANGE)
    distances = lengths(lane.route.points[lane.nearest_points(markers)] - markers)
    beside = markers[distances < np.median(lane.widths_m)]
    stations = np.sort([lane.nearest_station(marker) for marker in beside])
    groups = np.split(stations, np.flatnonzero(np.diff(stations) > _MARKER_GROUP_M) + 1)
    if (
        lane.closed
        and len(groups) > 1
        and stations[0] + lane.length_m - stations[-1] < _MARKER_GROUP_M
    ):
        groups[0] = np.concatenate([groups.pop() - lane.length_m, groups[0]])
    return [float(group.mean()) for group in sorted(groups, key=len, reverse=True) if len(group)]


def _straightest(lane: Lane) -> float:
    window = round(20 / lane.route.spacing)
    return float(lane.stations[np.argmin(uniform_filter1d(lane.curvature**2, window, mode="wrap"))])
