"""What stands on the ground, grouped into objects as seen from above."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

_LINK_M = 0.2  # less than a cone's base, so that two cones side by side stay two
VOXEL_M, _CELL_M = 0.03, 0.08


def one_in_each_voxel(points: NDArray[np.float32]) -> Indices:
    """In the order of x, to within a voxel. A dual return is no more evidence than one point."""
    x, y, z = np.floor(points / VOXEL_M).astype(np.int64).T
    return np.unique((x << 40) + (y << 20) + z, return_index=True)[1]


def clusters_of(places: Floats) -> Indices:
    """The cluster of each of (n, 2) places, numbered from 0."""
    # Linking cells, not points, bounds the number of pairs on a near wall.
    x, y = np.floor(places / _CELL_M).astype(np.int64).T
    _, first, cells = np.unique((x << 20) + y, return_index=True, return_inverse=True)
    return _linked(places[first], np.arange(len(first)))[cells]


@kernel
def _linked(places: Floats, parents: Indices) -> Indices:
    """By union-find. The places are in the order of x, to within a cell."""
    for i in range(len(places)):
        for j in range(i - 1, -1, -1):
            dx, dy = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1]
            if dx > _LINK_M + _CELL_M:
                break
            if dx * dx + dy * dy <= _LINK_M**2:
                one, other = _root(parents, i), _root(parents, j)
                parents[max(one, other)] = min(one, other)
    count = 0
    for i in range(len(places)):  # a parent comes first, so it has its number already
        parents[i], count = (count, count + 1) if parents[i] == i else (parents[parents[i]], count)
    return parents


@inline
def _root(parents: Indices, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i
