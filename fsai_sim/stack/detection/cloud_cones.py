"""The cones in a point cloud: what has a cone's shape, stands alone, and casts a cone's shadow.

Only geometry decides. Intensity means something else on each lidar and in the wet, and a blue cone
may be darker than the asphalt.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.detection.clusters import one_in_each_voxel
from fsai_sim.stack.detection.ground import heights_above_ground
from fsai_sim.stack.detection.shadows import PassingBeams, passing_beams
from fsai_sim.stack.detection.shapes import (
    ALONE_M,
    LOW_M,
    SMALL_M,
    TALLEST_M,
    Flags,
    Shapes,
    lone_shapes,
)
from fsai_sim.stack.detection.spray import spray_range_m
from fsai_sim.stack.detection.verge import PAVED, surfaces_under
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Indices

Singles = NDArray[np.float32]

RANGE_M = 25.0
_NEAREST_M = 0.3  # some drivers report a beam with no return as a point at the origin

_SURFACE_M = 0.04  # from the middle of the side that the lidar sees to the axis
_ROUGHNESS_M = 0.05  # lower points are ground
_STUB_M = 0.09
_OVERHEAD_M = 1.5  # a cone may stand under a branch or a gantry

# A standing cone stops the beams near its axis up to the first height. A few points place that axis
# poorly, so only the beams up to the second count against them.
_SHOULDER_M, _WAIST_M = 0.25, 0.21
_STRAY_SHARE = 0.2  # of a cone's points: a drop, or a beam that was split by its edge
_FALLEN_M = 0.175, 0.26  # it rests on the edge of its base
_FALLEN_STRAY_SHARE = 0.27  # it is a wedge, so most of it is within the standing outline
_MIN_FALLEN = 10  # points, and as many again for each beam that passes over its lower end
_MIN_POINTS = np.array([1, 3, 6])  # on PAVED ground, at its EDGE, and on a VERGE
_MIN_BESIDE = 3
_MIN_SOLID = 3  # points on an object, and such objects in a cloud, to test where the beams start


class CloudCones(NamedTuple):
    """In the cloud's frame, nearest first."""

    feet: Floats  # (n, 3): where each cone's axis meets the ground
    heights: Floats  # of its highest point, above the ground
    counts: Indices  # of its points
    members: Indices  # one of them, as an index into the cloud
    intensities: Floats  # the mean of its points'; zero for a cloud that has none


_NONE = CloudCones(
    np.zeros((0, 3)), np.zeros(0), np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0)
)


def find_cones(
    points: "NDArray[np.floating[Any]]", range_m: float = RANGE_M, intensities: Floats | None = None
) -> CloudCones:
    """`points` is (n, 3), from a sensor at the origin whose z is within 25° of up."""
    with np.errstate(invalid="ignore", over="ignore"):
        returns, near = _returns(np.require(points, np.float32, ["C", "W"]), float(range_m))
        nearby = points.take(near, axis=0).astype(np.float32, copy=False)
    heights = heights_above_ground(nearby)
    if heights is None:
        return _NONE
    (raised,) = ((heights > _ROUGHNESS_M) & (heights < _OVERHEAD_M)).nonzero()
    raised = raised[one_in_each_voxel(nearby.take(raised, axis=0))]
    if not (heights[raised] < TALLEST_M).any():
        return _NONE
    standing = nearby.take(raised, axis=0).astype(float)
    shapes, owners = lone_shapes(standing, heights[raised])
    surfaces = surfaces_under(shapes.feet, nearby, heights)
    beams = _trusted_beams(shapes, surfaces, returns)
    spray_m = spray_range_m(standing, heights[raised] > SMALL_M)
    is_cone = _has_cone_shape(shapes, surfaces, beams) & _casts_shadow(shapes, beams, spray_m)

    distances = np.hypot(shapes.feet[:, 0], shapes.feet[:, 1])
    shapes.feet[:, :2] *= 1 + _SURFACE_M / distances[:, None]
    kept = np.flatnonzero(is_cone & (distances + _SURFACE_M <= range_m))
    feet, tops, counts, members, *_ = shapes.chosen(kept[distances[kept].argsort()])
    sums: NDArray[Any] = np.zeros(len(counts))
    if intensities is not None:
        sums = np.bincount(owners + 1, intensities[near[raised]])[owners[members] + 1]
    return CloudCones(feet, tops, counts, near[raised[members]], sums / counts)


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
            nearby += x * x + y * y < (range_m + ALONE_M) ** 2
    return real[:count], near[:nearby]


def _trusted_beams(shapes: Shapes, surfaces: Indices, points: Singles) -> PassingBeams | None:
    """None for a cloud that was moved to another frame, and no longer tells where they went."""
    beams = passing_beams(points, shapes.feet, shapes.heights, shapes.counts.max(initial=1))
    # Grass lets beams through in any frame, and may outnumber the cones: it has no say.
    is_solid = (shapes.counts >= _MIN_SOLID) & (shapes.heights > _WAIST_M) & (surfaces == PAVED)
    solids, seen_through = np.count_nonzero(is_solid), np.count_nonzero(beams.through[is_solid])
    return None if solids >= _MIN_SOLID and seen_through > solids / 2 else beams


def _has_cone_shape(shapes: Shapes, surfaces: Indices, beams: PassingBeams | None) -> Flags:
    """The rougher the ground, the more points must show it. A tuft or a stone is short or wide."""
    _, tops, counts, _, outside, is_upright = shapes
    is_paved = surfaces == PAVED
    fits = (outside < np.maximum(_STRAY_SHARE * counts, 2)) & (is_paved | is_upright)
    stands = fits & (counts >= _MIN_POINTS[surfaces])
    lies = is_paved & (counts >= _MIN_FALLEN) & (tops > _FALLEN_M[0]) & (tops < _FALLEN_M[1])
    lies &= outside < _FALLEN_STRAY_SHARE * counts
    if beams:
        stands &= beams.over_m > np.where(counts > _MIN_SOLID, _SHOULDER_M, _WAIST_M)
        lies &= beams.through <= counts / _MIN_FALLEN
    is_cone: Flags = stands | lies
    return is_cone


def _casts_shadow(cones: Shapes, beams: PassingBeams | None, spray_m: float) -> Flags:
    """One point, or a few low ones, are a cone only where the beams could show no more of it."""
    is_single, is_stub = cones.counts == 1, cones.heights < _STUB_M
    if beams is None:
        return ~(is_single | is_stub)
    in_doubt = (beams.beside < _MIN_BESIDE) | (is_single & is_stub)
    missed_above = beams.highest_m > cones.heights + _ROUGHNESS_M
    missed_below = beams.lowest_m < cones.heights - _ROUGHNESS_M
    in_doubt |= is_stub & missed_above
    if spray_m:  # in clear air, a lost return is likelier than a drop
        in_spray = np.hypot(cones.feet[:, 0], cones.feet[:, 1]) < spray_m
        in_doubt |= is_single & (in_spray | missed_above | missed_below)
    # Beams that pass where its top should be show that a low thing is all that there is.
    allowed = np.where(cones.heights < LOW_M, np.minimum(cones.counts, 2), cones.counts)
    solid: Flags = (beams.through < allowed) & ~((is_single | is_stub) & in_doubt)
    return solid
