"""The shape of each piece of road, around its own centre. Traffic keeps to the right."""

import math
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from fsai_sim.support.geometry import Floats, Pose, distances_along, interpolate_rows

PIECE_M = 32.0
LANE_M = 3.5
PATH_STEPS = 48
ARMS = "ENWS"  # a quarter turn apart, anticlockwise
STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)
_CORNER_M = 6.0  # the kerb's radius
BOX_M = LANE_M + _CORNER_M  # from the centre to where the turns begin
_RING_M, _ISLAND_M = 7.5, 4.9
_EDGE_M = PIECE_M / 2
_KERB_STEP_RAD, _PATH_STEP_RAD = 0.4, 0.03
_CONFLICT_M = 2.8


class Shape(NamedTuple):
    moves: list[tuple[int, int]]  # the arm that each path enters by, and leaves by
    paths: Floats  # (moves, PATH_STEPS + 1, 2), evenly spaced along the middle of the lane
    kerbs: Floats  # rows of x1, y1, x2, y2, with the road on their left
    conflicts: Floats  # for each path, by 4 x entry + exit: whether that move crosses or joins it


@cache
def shape_of(arms: tuple[int, ...], roundabout: bool) -> Shape:
    """Everything is drawn for the eastern arm, and turned. The arms come in rising order."""
    path, kerb = (_ring_path, _ring_kerb) if roundabout else (_path, _kerb)
    moves = list(permutations(arms, 2))
    paths = np.array([_even(_turned(path((out - into) % 4), into)) for into, out in moves])
    rows = [
        _turned(kerb((after - arm) % 4), arm)
        for arm, after in zip(arms, (*arms[1:], arms[0]), strict=True)
    ]
    rows += [_arc((0, 0), _ISLAND_M, math.tau, 0, _KERB_STEP_RAD)] if roundabout else []
    conflicts = np.zeros((len(moves), 16))
    for one, other in permutations(range(len(moves)), 2):
        near = cdist(paths[one], paths[other]).min() < _CONFLICT_M
        into, out = moves[other]
        conflicts[one, 4 * into + out] = near and into != moves[one][0]
    return Shape(moves, paths, np.vstack([np.hstack([r[:-1], r[1:]]) for r in rows]), conflicts)


def _corner(quarters: int, right_of_centre: float, step: float) -> Floats:
    """In from the east, to the arm that is so many quarter turns on, beside the centre line."""
    start, side = (_EDGE_M, right_of_centre), 2 - quarters  # 1 turns right, -1 left
    if not side:
        return np.array([start, (-_EDGE_M, right_of_centre)])
    radius, first = BOX_M - side * right_of_centre, -side * math.pi / 2
    bend = _arc((BOX_M, side * BOX_M), radius, first, 2 * first, step)
    return np.vstack([start, bend, (side * right_of_centre, side * _EDGE_M)])


def _path(quarters: int) -> Floats:
    return _corner(quarters, LANE_M / 2, _PATH_STEP_RAD)


def _kerb(quarters: int) -> Floats:
    return _corner(quarters, LANE_M, _KERB_STEP_RAD)


def _around(quarters: int, right_of_centre: float, step: float) -> Floats:
    """The same at a roundabout: right onto the ring, left around it, and right again."""
    between = _RING_M + BOX_M - LANE_M / 2  # the centres of the ring and of the turn onto it
    joins, radius = math.asin(BOX_M / between), BOX_M - right_of_centre
    onto = _arc((between * math.cos(joins), BOX_M), radius, -math.pi / 2, joins - math.pi, step)
    entry = np.vstack([(_EDGE_M, right_of_centre), onto])
    ring = _arc((0, 0), between - radius, joins, quarters * math.pi / 2 - joins, step)
    return np.vstack([entry, ring[1:-1], _turned(entry[::-1] * (1, -1), quarters)])


def _ring_path(quarters: int) -> Floats:
    return _around(quarters, LANE_M / 2, _PATH_STEP_RAD)


def _ring_kerb(quarters: int) -> Floats:
    return _around(quarters, LANE_M, _KERB_STEP_RAD)


def _arc(
    centre: tuple[float, float], radius: float, first: float, last: float, step: float
) -> Floats:
    angles = np.linspace(first, last, math.ceil(abs(last - first) / step) + 1)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]) + centre


def _turned(points: Floats, quarters: int) -> Floats:
    return Pose(0.0, 0.0, quarters * math.pi / 2).to_parent(points)


def _even(points: Floats) -> Floats:
    known = distances_along(points)
    return interpolate_rows(np.linspace(0, known[-1], PATH_STEPS + 1), known, points)
