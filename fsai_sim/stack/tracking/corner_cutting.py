"""The row of checkpoints, moved sideways within the lane so that it bends less.

With offsets n from a path of curvature k, it minimises the sum of (k + n'')² + n² / reach⁴, by
accelerated projected gradient steps (Beck and Teboulle, 2009).
"""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.tracking.checkpoints import point_at
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.lane import Route

_SPACING_M, _CHORD_M = 1.0, 2.0
_STEPS = 150
_DENSE_M, _SPARSE_M = 6.0, 8.0  # between cones: over this range the cut fades to none
_STIFFEST = 16.0  # the largest eigenvalue of the second difference, squared


class Cutting(NamedTuple):
    most: float  # metres from the path
    reach: float  # over which a bend is spread
    beside: float  # from the rear axle's middle to a row of cones, at the least
    nose: float  # ahead of the rear axle
    exit: float  # past a bend, for which the nose still runs wide


@kernel
def cut_corners(
    route: Route, end_m: float, left: Floats, right: Floats, cutting: Cutting
) -> tuple[Floats, float]:
    """Points and their spacing, such that stations stay those of `route`."""
    length = (len(route.points) - (not route.closed)) * route.spacing
    count = max(round(length / _SPACING_M), 3)
    spacing = length / (count - (not route.closed))
    points, normals, bounds = np.empty((count, 2)), np.empty((count, 2)), np.zeros((2, count))
    swings = np.zeros(count)
    for i in range(count):
        x, y = point_at(route, i * spacing)
        back_x, back_y = point_at(route, i * spacing - _CHORD_M)
        on_x, on_y = point_at(route, i * spacing + _CHORD_M)
        chord = max(math.sqrt((on_x - back_x) ** 2 + (on_y - back_y) ** 2), 1e-9)
        normal_x, normal_y = (back_y - on_y) / chord, (on_x - back_x) / chord
        points[i, 0], points[i, 1], normals[i, 0], normals[i, 1] = x, y, normal_x, normal_y
        if route.closed or (i > 0 and i * spacing < end_m):
            bend = normal_x * (back_x + on_x - 2 * x) + normal_y * (back_y + on_y - 2 * y)
            swings[i] = bend * (cutting.nose / _CHORD_M) ** 2 / 2  # the nose runs wide of the axle
            most_swing = least_swing = 0.0
            for j in range(max(i - round(cutting.exit / spacing), 0), i + 1):
                most_swing, least_swing = max(most_swing, swings[j]), min(least_swing, swings[j])
            to_left, left_gap = _nearest_edge(left, route.closed, x, y)
            to_right, right_gap = _nearest_edge(right, route.closed, x, y)
            low = cutting.beside + most_swing - to_right
            high = to_left - cutting.beside + least_swing
            middle = (low + high) / 2
            # A long chord says little of where the lane's edge runs.
            trust = (_SPARSE_M - (left_gap + right_gap) / 2) / (_SPARSE_M - _DENSE_M)
            most = cutting.most * min(max(trust, 0.0), 1.0)
            bounds[0, i] = min(max(min(low, middle), -most), most)
            bounds[1, i] = min(max(max(high, middle), -most), most)
    bends = np.zeros(count)
    for i in range(0 if route.closed else 1, count if route.closed else count - 1):
        before, after = i - 1, (i + 1) % count
        for axis in range(2):
            second = points[before, axis] - 2 * points[i, axis] + points[after, axis]
            bends[i] += normals[i, axis] * second
    offsets = _best_offsets(bends, bounds, route.closed, (spacing / cutting.reach) ** 4)
    for i in range(count):
        for axis in range(2):
            points[i, axis] += offsets[i] * normals[i, axis]
    return points, spacing


@subkernel
def _best_offsets(bends: Floats, bounds: Floats, closed: bool, pull: float) -> Floats:
    """Two of its rows have a neighbour at each end, so that the loops have no branches."""
    count, rate = len(bends), 1 / (_STIFFEST + pull)
    offsets, tried, left_over = np.zeros(count), np.zeros(count + 2), np.zeros(count + 2)
    for step in range(_STEPS):
        tried[0], tried[count + 1], momentum = tried[count], tried[1], step / (step + 3)
        for i in range(count):
            left_over[i + 1] = bends[i] + _second_difference(tried, i)
        if not closed:
            left_over[1] = left_over[count] = 0.0
        left_over[0], left_over[count + 1] = left_over[count], left_over[1]
        for i in range(count):
            slope = _second_difference(left_over, i) + pull * tried[i + 1]
            offset = min(max(tried[i + 1] - slope * rate, bounds[0, i]), bounds[1, i])
            offsets[i], tried[i + 1] = offset, offset + momentum * (offset - offsets[i])
    return offsets


@inline
def _second_difference(values: Floats, first: int) -> float:
    return float(values[first] - 2 * values[first + 1] + values[first + 2])


@inline
def _nearest_edge(cones: Floats, closed: bool, x: float, y: float) -> tuple[float, float]:
    """The distance to a row, and the gap between its two cones there."""
    least, gap = math.inf, 0.0
    for i in range(len(cones)):
        before = i - 1 if i > 0 or closed else 0
        dx, dy = cones[before, 0] - cones[i, 0], cones[before, 1] - cones[i, 1]
        to_x, to_y = x - cones[i, 0], y - cones[i, 1]
        along = min(max((to_x * dx + to_y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
        distance = (to_x - along * dx) ** 2 + (to_y - along * dy) ** 2
        if distance < least:
            least, gap = distance, dx * dx + dy * dy
    return math.sqrt(least), math.sqrt(gap)
