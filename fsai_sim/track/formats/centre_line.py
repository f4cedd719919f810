"""Cones for a file that gives only a centre line and its widths."""

from collections import deque

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, angles_between, distances_along, lengths
from fsai_sim.track.cones import Colour, ConeMap, Cones
from fsai_sim.track.placement import place_cones
from fsai_sim.track.recovery import MAX_LANE_M

_CONE_GAP_M = 4.0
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
    left, right = place_cones(centre, closed, _CONE_GAP_M)
    return ConeMap(
        Cones.from_groups((Colour.BLUE, left), (Colour.YELLOW, right)), warnings=warnings
    )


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
    x, y = points[list(chain)].T
    anticlockwise = np.sum(x * np.roll(y, -1) - y * np.roll(x, -1)) > 0
    return centre[list(chain)[:: 1 if anticlockwise else -1]]
