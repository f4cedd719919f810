"""The cones in a point cloud: what has a cone's size, stands alone, and casts a cone's shadow.

Only geometry is used. Intensity means something else on each lidar, and in the wet.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.stack.detection.clusters import Clusters, one_in_each_voxel
from fsai_sim.stack.detection.ground import heights_above_ground
from fsai_sim.stack.detection.shadows import passing_beams
from fsai_sim.stack.detection.spray import spray_range_m
from fsai_sim.support.geometry import Floats, Indices

Flags = NDArray[np.bool_]

RANGE_M = 25.0
_NEAREST_M = 0.3  # some drivers report a beam with no return as a point at the origin

# The rules' cones are 0.325 and 0.505 m tall, on bases 0.228 and 0.285 m wide.
_SMALL_M, _TALLEST_M = 0.36, 0.58  # each with room for the ground's error
_UPRIGHT_M, _MAX_SPREAD_M = 0.09, 0.15  # RMS from the axis; a fallen cone's is the wider
_SURFACE_M = 0.04  # from the middle of the side that the lidar sees to the axis
_ROUGHNESS_M = 0.05  # lower points are ground
_STUB_M, _LOW_M = 0.09, 0.16
_OVERHEAD_M = 1.5  # a cone may stand under a branch or a gantry

_ALONE_M = 1.2
# Other things' points for each of its own: around a plain cone, and around a doubtful one.
_MAX_CROWD, _MAX_DOUBTFUL_CROWD = 0.75, 0.15
_HARMLESS = 0.2  # the weight of a drop of rain, and of another cone: they do stand in pairs
_DROP_RAD = 0.015  # a surface has points closer together than this
_MIN_BESIDE = 3
_MIN_SOLID = 3  # points on an object, and such objects in a cloud, to test where the beams start


class CloudCones(NamedTuple):
    """In the cloud's frame, nearest first."""

    feet: Floats  # (n, 3): where each cone's axis meets the ground
    heights: Floats  # of its highest point, above the ground
    counts: Indices  # of its points
    members: Indices  # one of them, as an index into the cloud


_NONE = CloudCones(np.zeros((0, 3)), np.zeros(0), np.zeros(0, np.intp), np.zeros(0, np.intp))


def find_cones(points: "NDArray[np.floating[Any]]", range_m: float = RANGE_M) -> CloudCones:
    """`points` is (n, 3), from a sensor at the origin whose z is within 25° of up."""
    with np.errstate(invalid="ignore", over="ignore"):
        x, y, z = axes = np.array(points.T, np.float32, order="C")
        squared = x * x + y * y
    valid = np.isfinite(squared) & (squared > _NEAREST_M**2) & (np.abs(z) < range_m)
    valid[1:] &= (x[1:] != x[:-1]) | (y[1:] != y[:-1]) | (z[1:] != z[:-1])  # spares work only
    near = np.flatnonzero(valid & (squared < (range_m + _ALONE_M) ** 2))
    heights = heights_above_ground(axes.take(near, axis=1).T)
    if heights is None:
        return _NONE
    raised = np.flatnonzero((heights > _ROUGHNESS_M) & (heights < _OVERHEAD_M))
    raised = raised[one_in_each_voxel(axes.T[near[raised]])]
    if not np.any(heights[raised] < _TALLEST_M):
        return _NONE
    standing, heights = axes.T[near[raised]].astype(float), heights[raised]
    cones = _lone_cone_shapes(standing, heights)
    spray_m = spray_range_m(standing, heights > _SMALL_M)
    cones = _chosen(cones, _casts_shadow(cones, axes.compress(valid, axis=1).T, spray_m))

    distances = np.hypot(cones.feet[:, 0], cones.feet[:, 1])
    cones.feet[:, :2] *= 1 + _SURFACE_M / distances[:, None]
    order = distances.argsort()
    cones = cones._replace(members=near[raised[cones.members]])
    return _chosen(cones, order[distances[order] + _SURFACE_M <= range_m])


def _lone_cone_shapes(points: Floats, heights: Floats) -> CloudCones:
    """Of the points that are above the ground."""
    low = np.flatnonzero(heights < _TALLEST_M)
    (x, y, z), clusters = points[low].T, Clusters(points[low, :2])
    feet = np.column_stack([clusters.mean(axis) for axis in (x, y, z - heights[low])])
    spreads = clusters.mean(np.sum((points[low, :2] - feet[clusters.labels, :2]) ** 2, axis=1))
    tops, bottoms = clusters.greatest(heights[low]), -clusters.greatest(-heights[low])
    shaped = np.flatnonzero((spreads < _MAX_SPREAD_M**2) & (bottoms < _SMALL_M))
    members = low[np.unique(clusters.labels, return_index=True)[1]]
    cones = _chosen(CloudCones(feet, tops, clusters.sizes, members), shaped)

    numbers, owners = np.full(len(feet), -1), np.full(len(points), -1)
    numbers[shaped] = np.arange(len(shaped))
    owners[low] = numbers[clusters.labels]
    is_upright = spreads[shaped] < _UPRIGHT_M**2
    crowds = _crowds(cones, is_upright, points[:, :2], heights, owners)
    is_plain = is_upright & (cones.counts > 1) & (cones.heights > _LOW_M)
    limits = np.where(is_plain, _MAX_CROWD, _MAX_DOUBTFUL_CROWD) * cones.counts
    return _chosen(cones, crowds < limits)


def _crowds(
    cones: CloudCones, is_upright: Flags, places: Floats, heights: Floats, owners: Indices
) -> Floats:
    """A post, a leg, a wall or a verge has more points above or around its foot than on it.

    `owners` gives the cone that each point belongs to, or -1.
    """
    tree = KDTree(places, balanced_tree=False, compact_nodes=False)
    pairs = KDTree(cones.feet[:, :2]).sparse_distance_matrix(tree, _ALONE_M, output_type="ndarray")
    pairs = pairs[owners[pairs["j"]] != pairs["i"]]
    cone, other = pairs["i"], pairs["j"]
    others, which = np.unique(other, return_inverse=True)
    gaps = tree.query(places[others], [2])[0][:, 0]
    is_drop = (gaps > _DROP_RAD * np.hypot(*places[others].T))[which]
    is_partner = np.append(is_upright, False)[owners[other]]
    # A kerb counts for little beside a cone that stands well above it.
    weights = np.minimum(heights[other] / cones.heights[cone], 1.0) ** 2
    weights[is_drop | is_partner] *= _HARMLESS
    nearness = (1 - (pairs["v"] / _ALONE_M) ** 2) ** 2
    # What is cut off at the height of a big cone, and goes on above it, is no cone at all.
    goes_on = (pairs["v"] < _MAX_SPREAD_M) & (heights[other] >= _TALLEST_M)
    above = np.bincount(cone[goes_on], minlength=len(cones.feet))
    is_taller = (cones.heights > _SMALL_M) & (above > 1)
    return np.where(is_taller, np.inf, np.bincount(cone, nearness * weights, len(cones.feet)))


def _casts_shadow(cones: CloudCones, points: Floats, spray_m: float) -> Flags:
    """One point, or a few low ones, are a cone only where the beams could show no more of it."""
    beams = passing_beams(points, cones.feet)
    is_single, is_stub = cones.counts == 1, cones.heights < _STUB_M
    seen_through = beams.through[(cones.counts >= _MIN_SOLID) & ~is_stub] > 0
    if len(seen_through) >= _MIN_SOLID and seen_through.mean() > 0.5:
        # The cloud was moved to another frame, and no longer tells where its beams went.
        return ~(is_single | is_stub)
    in_doubt = (beams.beside < _MIN_BESIDE) | (is_single & is_stub)
    missed_above = beams.highest_m > cones.heights + _ROUGHNESS_M
    missed_below = beams.lowest_m < cones.heights - _ROUGHNESS_M
    in_doubt |= is_stub & missed_above
    if spray_m:  # in clear air, a lost return is likelier than a drop
        in_spray = np.hypot(cones.feet[:, 0], cones.feet[:, 1]) < spray_m
        in_doubt |= is_single & (in_spray | missed_above | missed_below)
    # Beams that pass where its top should be show that a low thing is all that there is.
    allowed = np.where(cones.heights < _LOW_M, np.minimum(cones.counts, 2), cones.counts)
    solid: Flags = (beams.through < allowed) & ~((is_single | is_stub) & in_doubt)
    return solid


def _chosen(cones: CloudCones, which: Indices | Flags) -> CloudCones:
    feet, heights, counts, members = cones
    return CloudCones(feet[which], heights[which], counts[which], members[which])
