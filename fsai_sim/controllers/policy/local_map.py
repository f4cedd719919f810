"""The cones and the lane around each car, from its detections alone. Training and driving share it.

The planner's gate search finds the lane, with a narrower beam. Nothing is kept for the next lap.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.frame_alignment import (
    BEARING,
    LEAST_WEIGHT,
    Capture,
    Detector,
    align_frame,
    start_alignment,
)
from fsai_sim.controllers.policy.motion_filter import MOTION, ToldCar, correct_motion
from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.stack.planning.corridor import DEAD_END_M, count_passed, is_astray, set_gate_at
from fsai_sim.stack.planning.gate_scores import END_FIELDS, HEADING, REAL, Weights
from fsai_sim.stack.planning.gate_search import Effort, copy_gate, middle_of, search_gates
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.prefetch import prefetch
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.cone_edges import BLUENESS, SIGHTINGS, UNSEEN, X, Y, remember_cones
from fsai_sim.track.cones import Colour

CONES, FRAMES, GATES, EDGES, LINE_NODES, LEFT_POINTS, RIGHT_POINTS = range(7)  # of `counts`
_MOST_CONES, _MOST_GATES, MOST_POINTS, MOST_NODES = 96, 36, 24, 22
_BLUE, _YELLOW, _UNKNOWN = int(Colour.BLUE), int(Colour.YELLOW), int(Colour.UNKNOWN)
_WEIGHTS, _EFFORT = Weights(), Effort(beam=3, max_gap=12.0)
_MATCH_M, _MATCH_WITHIN_M = 0.4, 12.0
_BLIND_M = 3.5  # a detector may see nothing this near
_GAP_S = 0.25  # longer without a frame is a gap
_DOUBT_WITHIN = 0.8  # of the reach: nearer, a cone that was seen but once is taken for false
_SEARCH_AFTER_M = 1.6  # without a frame; otherwise the lane is searched for at every other one
_RUN_BACK_M, RUN_ON_M = 4.0, 30.0
_SETTLED_M, _SETTLED_SIGHTINGS = 10.0, 4  # gates of such cones are not searched for again


class LocalMaps(NamedTuple):
    """The first index of each array is the car."""

    reach: float
    colour_reach: float
    calibrates: bool  # as version 4 does; it also allows for a blind zone and for gaps
    detector: Detector
    motion: NDArray[Any]  # of MOTION
    cones: Floats  # a table of cone_edges.py
    gates: Floats
    rows: Floats  # each side's points, run on at both ends: x, y and the distance along
    edges: Floats  # of both rows, without the run ahead
    lines: Floats  # the nodes of the last line that was planned
    counts: Indices


def local_maps(cars: int, sensor: ConeSettings, calibrates: bool = False) -> LocalMaps:
    return LocalMaps(
        float(sensor.range_m),
        float(sensor.colour_range_m),
        calibrates,
        Detector(*map(float, (sensor.mount.x_m, sensor.range_noise_m, sensor.bearing_noise_rad))),
        np.zeros(cars, MOTION),
        np.zeros((cars, _MOST_CONES, BEARING + 1)),
        np.zeros((cars, _MOST_GATES, 2, END_FIELDS)),
        np.zeros((cars, 2, MOST_POINTS, 3)),
        np.zeros((cars, 2 * MOST_POINTS, 4)),
        np.zeros((cars, MOST_NODES, 2)),
        np.zeros((cars, RIGHT_POINTS + 1), np.intp),
    )


@inline
def prefetch_map(maps: LocalMaps, i: int) -> None:
    """Thousands of cars' maps do not fit in the cache."""
    for row in range(maps.counts[i, CONES]):
        prefetch(maps.cones[i], row)
    for row in range(maps.counts[i, GATES]):
        prefetch(maps.gates[i], row)
        prefetch(maps.gates[i, row], 1)
    for row in range(0, MOST_NODES, 2):
        prefetch(maps.lines[i], row)
        prefetch(maps.edges[i], row)
        prefetch(maps.rows[i, 0], row)
        prefetch(maps.rows[i, 1], row)


@subkernel
def take_in_frame(
    told: ToldCar,
    maps: LocalMaps,
    i: int,
    at: Capture,
    positions: Floats,
    colours: NDArray[np.uint8],
) -> None:
    """It may change `positions`."""
    car, table, counts = maps.motion[i], maps.cones[i], maps.counts[i]
    unseen_m = car.u * car.since_frame_s if maps.calibrates and counts[FRAMES] else 0.0
    if maps.calibrates:
        if not counts[FRAMES]:
            start_alignment(car)
        align_frame(told, maps.detector, car, table[: counts[CONES]], at, positions)
        _keep_nearest(table[: counts[CONES]], at.x + car.shift_x, at.y + car.shift_y, maps.detector)
    else:
        pose = at.x + car.shift_x, at.y + car.shift_y, at.yaw
        error_x, error_y = _mean_error(table, counts[CONES], pose, positions)
        correct_motion(car, error_x, error_y)
    pose = at.x + car.shift_x, at.y + car.shift_y, at.yaw
    counts[CONES] = remember_cones(table, counts[CONES], pose, positions, colours, LEAST_WEIGHT)
    settled = _follow_gates(maps, i)
    counts[FRAMES] += 1
    if counts[FRAMES] % 2 or settled <= 0 or unseen_m > _SEARCH_AFTER_M:  # the search is slow
        _find_lane(maps, i, settled, pose[0], pose[1], _DOUBT_WITHIN * maps.reach - 1.5 * unseen_m)
    _lay_rows(maps, i)


@inline
def bridge_gap(maps: LocalMaps, i: int) -> None:
    """Call at each decision. Without frames, the rows must still begin just behind the car."""
    if maps.calibrates and maps.motion[i].since_frame_s > _GAP_S and maps.counts[i, GATES]:
        _drop_passed(maps, i)
        _lay_rows(maps, i)


@inline
def _keep_nearest(table: Floats, x: float, y: float, detector: Detector) -> None:
    reach = _BLIND_M + max(detector.mount_x, 0.0)
    for cone in table:
        if (
            cone[SIGHTINGS] >= _SETTLED_SIGHTINGS
            and (cone[X] - x) ** 2 + (cone[Y] - y) ** 2 < reach**2
        ):
            cone[UNSEEN] = 0.0


@inline
def _drop_passed(maps: LocalMaps, i: int) -> None:
    car, counts, gates = maps.motion[i], maps.counts[i], maps.gates[i]
    passed = count_passed(gates[: counts[GATES]], car.x + car.shift_x, car.y + car.shift_y)
    for gate in range(passed, counts[GATES] if passed else 0):
        copy_gate(gates[gate], gates[gate - passed])
    counts[GATES] -= passed


@inline
def _lay_rows(maps: LocalMaps, i: int) -> None:
    maps.counts[i, EDGES] = 0
    for side in range(2):
        _lay_row(maps.gates[i], side, maps.rows[i, side], maps.edges[i], maps.counts[i])


@inline
def _mean_error(
    table: Floats, count: int, pose: tuple[float, float, float], positions: Floats
) -> tuple[float, float]:
    (x, y, yaw), sum_x, sum_y, matches = pose, 0.0, 0.0, 0
    cos, sin = cos_and_sin(yaw)
    for cone in range(len(positions)):
        ahead, left = positions[cone, 0], positions[cone, 1]
        if ahead * ahead + left * left < _MATCH_WITHIN_M**2:
            at_x, at_y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
            for row in range(count):
                dx, dy = table[row, X] - at_x, table[row, Y] - at_y
                if dx * dx + dy * dy < _MATCH_M**2:
                    sum_x, sum_y, matches = sum_x + dx, sum_y + dy, matches + 1
    return sum_x / (matches + 1), sum_y / (matches + 1)


@subkernel
def _find_lane(
    maps: LocalMaps, i: int, settled: int, seen_x: float, seen_y: float, doubt_m: float
) -> None:
    car, table, gates, counts = maps.motion[i], maps.cones[i], maps.gates[i], maps.counts[i]
    positions, count = np.empty((counts[CONES], 2)), 0
    colours, inspected = np.empty(counts[CONES], np.uint8), np.empty(counts[CONES], np.bool_)
    for row in range(counts[CONES]):
        distance = math.sqrt((table[row, X] - seen_x) ** 2 + (table[row, Y] - seen_y) ** 2)
        if table[row, SIGHTINGS] > 1 or not counts[GATES] or distance > doubt_m:
            positions[count, 0], positions[count, 1] = table[row, X], table[row, Y]
            blueness = table[row, BLUENESS]
            colours[count] = _BLUE if blueness > 0 else _YELLOW if blueness < 0 else _UNKNOWN
            inspected[count] = blueness != 0 or distance < maps.colour_reach - 1.0
            count += 1
    cones = positions[:count], colours[:count], inspected[:count]

    x, y, first = car.x + car.shift_x, car.y + car.shift_y, np.empty((2, END_FIELDS))
    longest = -math.inf
    # A wrong cone in a gate can hide the way on: then from the last gate passed, or from the car.
    for start in range(2 if settled < 0 else 0 if settled else 1, 3):
        kept = settled if start == 0 else 0
        copy_gate(gates[kept], first)
        if start == 2:
            set_gate_at(first, x, y, car.yaw)
        middle_x, middle_y = middle_of(first)
        behind = math.sqrt((middle_x - x) ** 2 + (middle_y - y) ** 2) * (-1.0 if kept else 1.0)
        found, length = search_gates(_WEIGHTS, _EFFORT, first, behind, maps.reach + 2.0, *cones)
        if length > longest:
            longest, counts[GATES] = length + DEAD_END_M, min(kept + len(found), _MOST_GATES)
            for gate in range(kept, counts[GATES]):
                copy_gate(found[gate - kept], gates[gate])
        if length > (_SETTLED_M if kept else DEAD_END_M):
            break


@inline
def _follow_gates(maps: LocalMaps, i: int) -> int:
    """Drops the gates that are passed, and moves the near ones to where their cones now are.

    Returns the last that is settled, or -1 if the car is not in that lane.
    """
    car, counts, gates = maps.motion[i], maps.counts[i], maps.gates[i]
    x, y, table = car.x + car.shift_x, car.y + car.shift_y, maps.cones[i, : counts[CONES]]
    _drop_passed(maps, i)
    if is_astray(gates[: counts[GATES]], x, y):
        return -1
    for gate in range(counts[GATES]):
        for side in range(2):
            end, least, match = gates[gate, side], _MATCH_M**2, -1
            for row in range(len(table)):
                gap = (table[row, X] - end[X]) ** 2 + (table[row, Y] - end[Y]) ** 2
                least, match = (gap, row) if gap < least else (least, match)
            is_sure = match >= 0 and table[match, SIGHTINGS] >= _SETTLED_SIGHTINGS
            is_near = (end[X] - x) ** 2 + (end[Y] - y) ** 2 < _SETTLED_M**2
            if is_sure and is_near and end[REAL] and table[match, BLUENESS] * (side - 0.5) <= 0:
                end[X], end[Y] = table[match, X], table[match, Y]
            elif gate:
                return gate - 1
    return int(counts[GATES] - 1)


@inline
def _lay_row(gates: Floats, side: int, row: Floats, edges: Floats, counts: Indices) -> None:
    end = gates[0, side]
    cos, sin = cos_and_sin(end[HEADING])
    row[0, 0], row[0, 1], row[0, 2] = end[X] - _RUN_BACK_M * cos, end[Y] - _RUN_BACK_M * sin, 0.0
    count = 1
    for gate in range(counts[GATES]):
        x, y, last = gates[gate, side, X], gates[gate, side, Y], row[count - 1]
        gap = math.sqrt((x - last[0]) ** 2 + (y - last[1]) ** 2)
        if gap > _MATCH_M and count < len(row) - 1:  # nearer, it is the same cone again
            edge, end = edges[counts[EDGES]], gates[gate, side]
            edge[0], edge[1], edge[2], edge[3] = last[0], last[1], x, y
            row[count, 0], row[count, 1], row[count, 2] = x, y, last[2] + gap
            count, counts[EDGES] = count + 1, counts[EDGES] + 1
    cos, sin = cos_and_sin(end[HEADING])
    row[count, 0], row[count, 1] = end[X] + RUN_ON_M * cos, end[Y] + RUN_ON_M * sin
    row[count, 2], counts[LEFT_POINTS + side] = row[count - 1, 2] + RUN_ON_M, count + 1
