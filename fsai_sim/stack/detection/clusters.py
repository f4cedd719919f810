"""What stands on the ground, grouped into objects as seen from above."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Indices

_LINK_M = 0.2  # less than a cone's base, so that two cones side by side stay two
_VOXEL_M, _CELL_M = 0.03, 0.08


def one_in_each_voxel(points: Floats) -> Indices:
    """A lidar in dual-return mode reports most points twice, which is no more evidence."""
    x, y, z = np.floor(points / _VOXEL_M).astype(np.int64).T
    return np.unique((x << 40) + (y << 20) + z, return_index=True)[1]


class Clusters:
    """Of (n, 2) places. `labels` gives each one's cluster."""

    def __init__(self, places: Floats) -> None:
        # Linking cells, not points, bounds the number of pairs on a near wall.
        x, y = np.floor(places / _CELL_M).astype(np.int64).T
        _, first, cells = np.unique((x << 20) + y, return_index=True, return_inverse=True)
        tree = KDTree(places[first], balanced_tree=False, compact_nodes=False)
        one, other = tree.query_pairs(_LINK_M, output_type="ndarray").astype(np.int32).T
        starts = np.bincount(one + 1, minlength=len(first) + 1).cumsum(dtype=np.int32)
        links = csr_array((np.ones(len(one)), other[one.argsort()], starts), (len(first),) * 2)
        self.labels: Indices = connected_components(links, directed=False)[1][cells]
        self.sizes = np.bincount(self.labels)

    def mean(self, values: Floats) -> Floats:
        return np.bincount(self.labels, values) / self.sizes

    def greatest(self, values: Floats) -> Floats:
        found = np.full(len(self.sizes), -np.inf)
        np.maximum.at(found, self.labels, values)
        return found
