"""Cones for a file that gives only a centre line, a path, or the lane's edges."""

import math
from collections import deque

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, angles_between, distances_along, lengths, signed_area
from fsai_sim.track.cones import Colour, ConeMap, Cones, spaced_out
from fsai_sim.track.lane import Lane, resample
from fsai_sim.track.placement import place_cones
from fsai_sim.track.recovery import MAX_LANE_M

_CONE_GAP_M = 4.0
_NEAREST_CONES_M, _INTRUDING_M = 0.5, 0.4
_NEIGHBOURS = 32


def cones_along(centre: Floats) -> ConeMap:
    """`centre` has rows of x, y, left width and right width."""
    centre = centre[np.sort(np.unique(centre[:, :2], axis=0, return_index=True)[1])]
    if len(centre) < 3:
        raise InputError("a centre line needs at least 3 points")
    warnings: tuple[str, ...] = ()
    steps = np.diff(centre[:, :2], axis=0)
    if np.mean(np.abs(angles_between(steps[:-1], steps[1:])) > np.pi / 2) > 0.2:
        centre = _in_order(centre)
        warnings = ("the centre line's rows are out of order; it is driven anticlockwise",)
    points = centre[:, :2]
    if distances_along(points)[-1] > MAX_LANE_M:
        raise InputError("the line is longer than the limit of 100 km; positions must be in metres")
    gap = points[0] - points[-1]
    near = lengths(gap) <= 2 * lengths(np.diff(points, axis=0)).max()
    closed = bool(near and np.dot(gap, points[-1] - points[-2]) > 0)
    placed = place_cones(centre, closed, _CONE_GAP_M)
    line = resample(np.vstack([centre, centre[:1]]) if closed else centre, closed)[0]
    left, right = (_standing(row, line, closed) for row in placed)
    moves = np.append(True, np.diff(np.hstack([left, right]), axis=0).any(axis=1))
    blue, yellow = (row[spaced_out(row, _NEAREST_CONES_M)] for row in (left, right))
    if min(len(blue), len(yellow)) < 3:
        raise InputError("the centre line is too short or too tight for its widths")
    return ConeMap(
        Cones.from_groups((Colour.BLUE, blue), (Colour.YELLOW, yellow)),
        warnings=warnings,
        lane=Lane(left[moves], right[moves], closed),
        first_point=None if warnings else points[0],
    )


def cones_along_path(points: Floats, width_m: float) -> ConeMap:
    """Of a drive's log, the first lap."""
    points = _every(points, 1.0)
    from_start = lengths(points - points[0])
    has_left = np.maximum.accumulate(from_start) > 2 * width_m
    if len(back := np.flatnonzero(has_left & (from_start < width_m / 2))):
        points = points[: back[0] + 1]
    return cones_along(np.column_stack([points, np.full((len(points), 2), width_m / 2)]))


def cones_on_edges(inner: Floats, outer: Floats) -> ConeMap:
    """Both are in driving order. Their points are the cones, unless they are far too many."""
    if min(len(inner), len(outer)) < 3:
        raise InputError("an edge needs at least 3 points")
    widths, nearest = KDTree(inner).query(outer[:-1])
    turns = angles_between(np.diff(outer, axis=0), inner[nearest] - outer[:-1])
    gap_m = min(float(np.median(widths)), _CONE_GAP_M) / 2
    left, right = (
        _every(edge, gap_m) if np.median(lengths(np.diff(edge, axis=0))) < gap_m / 2 else edge
        for edge in ((inner, outer) if np.median(turns) > 0 else (outer, inner))
    )
    rows = (row[:-1] if np.allclose(row[0], row[-1], 0, 0.01) else row for row in (left, right))
    cones = Cones.from_groups(*zip((Colour.BLUE, Colour.YELLOW), rows, strict=True))
    return ConeMap(cones, first_point=(left[0] + right[0]) / 2)


def _every(points: Floats, gap_m: float) -> Floats:
    kept = [points[0]]
    for point in points:
        if math.dist(point, kept[-1]) >= gap_m:
            kept.append(point)
    return np.array(kept)


def _standing(row: Floats, line: Floats, closed: bool) -> Floats:
    """An edge folds over in a tight corner, and runs through the lane at a crossing.

    A cone there, or too near the one before it, gives its gate to that one.
    """
    nearest = KDTree(line[:, :2]).query(row)[1]
    ahead = np.gradient(line[:, :2], axis=0)[nearest]
    offsets = row - line[nearest, :2]
    room = np.where(angles_between(ahead, offsets) > 0, line[nearest, 2], line[nearest, 3])
    clear = np.flatnonzero(lengths(offsets) > room - _INTRUDING_M)
    if not len(clear):
        return row[:1].repeat(len(row), axis=0)
    stands = [clear[0]]
    for index in clear[1:]:
        if math.dist(row[index], row[stands[-1]]) > _NEAREST_CONES_M:
            stands.append(index)
    before = np.searchsorted(stands, np.arange(len(row)), "right") - 1
    return row[np.array(stands)[before if closed else np.maximum(before, 0)]]


def _in_order(centre: Floats) -> Floats:
    """Grow a chain of nearest neighbours from whichever end has the nearer one."""
    points = centre[:, :2] - centre[:, :2].mean(axis=0)
    distances, neighbours = KDTree(points).query(points, k=min(_NEIGHBOURS, len(points)))
    chain, free = deque([0]), np.arange(len(points)) > 0
    while len(chain) < len(points):
        options = [
            (distances[chain[end], rank], end, neighbours[chain[end], rank])
            for end in (0, -1)
            for rank in np.flatnonzero(free[neighbours[chain[end]]])[:1]
        ]
        if not options:
            raise InputError("the centre line's rows are not in driving order")
        _, end, nearest = min(options)
        (chain.append if end else chain.appendleft)(nearest)
        free[nearest] = False
    anticlockwise = signed_area(points[list(chain)]) > 0
    return centre[list(chain)[:: 1 if anticlockwise else -1]]
