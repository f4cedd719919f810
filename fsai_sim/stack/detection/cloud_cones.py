"""The cones in a point cloud: what has a cone's size, stands alone, and casts a cone's shadow.

Only geometry is used. Intensity means something else on each lidar, and in the wet.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.detection.clusters import VOXEL_M, clusters_of, one_in_each_voxel
from fsai_sim.stack.detection.ground import heights_above_ground
from fsai_sim.stack.detection.shadows import passing_beams
from fsai_sim.stack.detection.spray import spray_range_m
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

Flags = NDArray[np.bool_]
Singles = NDArray[np.float32]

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
        returns, near = _returns(np.require(points, np.float32, ["C", "W"]), float(range_m))
        nearby = points.take(near, axis=0).astype(np.float32, copy=False)
    heights = heights_above_ground(nearby)
    if heights is None:
        return _NONE
    raised = np.flatnonzero((heights > _ROUGHNESS_M) & (heights < _OVERHEAD_M))
    raised = raised[one_in_each_voxel(nearby[raised])]
    if not np.any(heights[raised] < _TALLEST_M):
        return _NONE
    standing, heights = nearby[raised].astype(float), heights[raised]
    cones = _lone_cone_shapes(standing, heights)
    spray_m = spray_range_m(standing, heights > _SMALL_M)
    cones = _chosen(cones, _casts_shadow(cones, returns, spray_m))

    distances = np.hypot(cones.feet[:, 0], cones.feet[:, 1])
    cones.feet[:, :2] *= 1 + _SURFACE_M / distances[:, None]
    order = distances.argsort()
    cones = cones._replace(members=near[raised[cones.members]])
    return _chosen(cones, order[distances[order] + _SURFACE_M <= range_m])


@kernel
def _returns(points: Singles, range_m: float) -> tuple[Singles, Indices]:
    """The points that are real, and the index of each one that is near enough to matter."""
    real, near = np.empty(points.shape, np.float32), np.empty(len(points), np.intp)
    last, count, nearby = (np.float32(0), np.float32(0), np.float32(0)), 0, 0
    for i in range(len(points)):
        x, y, z = point = points[i, 0], points[i, 1], points[i, 2]
        if _NEAREST_M**2 < x * x + y * y < math.inf and abs(z) < range_m and point != last:
            real[count, 0], real[count, 1], real[count, 2] = last = point
            near[nearby], count = i, count + 1
            nearby += x * x + y * y < (range_m + _ALONE_M) ** 2
    return real[:count], near[:nearby]


def _lone_cone_shapes(points: Floats, heights: Floats) -> CloudCones:
    """Of the points that are above the ground, which are in the order of x."""
    low, owners = np.flatnonzero(heights < _TALLEST_M), np.full(len(points), -1)
    owners[low] = labels = clusters_of(points[low, :2])
    (x, y, z), counts, own = points[low].T, np.bincount(labels), heights[low]
    feet = np.array([np.bincount(labels, axis) for axis in (x, y, z - own)]) / counts
    spreads = np.bincount(labels, x * x + y * y) / counts - feet[0] ** 2 - feet[1] ** 2
    tops, members = np.zeros(len(counts)), np.zeros(len(counts), np.intp)
    np.maximum.at(tops, labels, own)
    members[labels[::-1]] = low[::-1]
    is_shaped = (spreads < _MAX_SPREAD_M**2) & (np.bincount(labels, own < _SMALL_M) > 0)
    is_upright = is_shaped & (spreads < _UPRIGHT_M**2)
    is_plain = is_upright & (counts > 1) & (tops > _LOW_M)
    limits = np.where(is_plain, _MAX_CROWD, _MAX_DOUBTFUL_CROWD) * counts * is_shaped
    cones = CloudCones(feet.T.copy(), tops, counts, members)
    firsts = np.searchsorted(points[:, 0], feet[0] - _ALONE_M - VOXEL_M)
    return _chosen(cones, _stand_alone(cones, limits, is_upright, firsts, points, heights, owners))


@kernel
def _stand_alone(
    cones: CloudCones,
    limits: Floats,
    is_upright: Flags,
    firsts: Indices,
    points: Floats,
    heights: Floats,
    owners: Indices,
) -> Flags:
    """A post, a leg, a wall or a verge has more points above or around its foot than on it.

    `owners` gives each point's cluster, or -1. No point before a cluster's `firsts` is near it.
    """
    is_alone = np.empty(len(limits), np.bool_)
    for cone in range(len(limits)):
        crowd, above, top = 0.0, 0, cones.heights[cone]
        for i in range(firsts[cone], len(points)):
            dx, dy = points[i, 0] - cones.feet[cone, 0], points[i, 1] - cones.feet[cone, 1]
            if dx > _ALONE_M + VOXEL_M or crowd >= limits[cone]:
                break
            squared = dx * dx + dy * dy
            if squared < _ALONE_M**2 and owners[i] != cone:
                is_harmless = (owners[i] >= 0 and is_upright[owners[i]]) or _is_drop(points, i)
                # A kerb counts for little beside a cone that stands well above it.
                weight = (min(heights[i] / top, 1.0) * (1 - squared / _ALONE_M**2)) ** 2
                crowd += weight * _HARMLESS if is_harmless else weight
                above += squared < _MAX_SPREAD_M**2 and heights[i] >= _TALLEST_M
        # What is cut off at the height of a big cone, and goes on above it, is no cone at all.
        is_alone[cone] = crowd < limits[cone] and not (top > _SMALL_M and above > 1)
    return is_alone


@inline
def _is_drop(points: Floats, i: int) -> bool:
    x, y = points[i, 0], points[i, 1]
    gap = _DROP_RAD * math.sqrt(x * x + y * y)
    for step in -1, 1:
        other = i + step
        while 0 <= other < len(points) and abs(points[other, 0] - x) < gap + VOXEL_M:
            if (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 <= gap * gap:
                return False
            other += step
    return True


def _casts_shadow(cones: CloudCones, points: Singles, spray_m: float) -> Flags:
    """One point, or a few low ones, are a cone only where the beams could show no more of it."""
    beams = passing_beams(points, cones.feet, cones.counts.max(initial=1))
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
