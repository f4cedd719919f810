"""The objects of a cone's size that stand alone, and how well each has a cone's shape."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.detection.clusters import VOXEL_M, clusters_of
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

Flags = NDArray[np.bool_]

# The rules' cones are 0.325 and 0.505 m tall, on bases 0.228 and 0.285 m wide.
SMALL_M, TALLEST_M = 0.36, 0.58  # each with room for the ground's error
LOW_M = 0.16
_UPRIGHT_M, _MAX_SPREAD_M = 0.09, 0.15  # RMS from the axis; a fallen cone's is the wider
_TIP_RADIUS_M, _TAPER_M = 0.04, 0.06  # the first has room for the error of the axis
_BEAM_RAD = 0.002  # a beam returns though only its edge meets the cone

ALONE_M = 1.2
# Other things' points for each of its own: around a plain cone, and around a doubtful one.
_MAX_CROWD, _MAX_DOUBTFUL_CROWD = 0.75, 0.15
_HARMLESS = 0.2  # the weight of a drop of rain, and of another cone: they do stand in pairs
_DROP_RAD = 0.015  # a surface has points closer together than this


class Shapes(NamedTuple):
    feet: Floats  # (n, 3): the ground under the middle of its points
    heights: Floats  # of its highest point
    counts: Indices  # of its points
    members: Indices  # the lowest of them
    outside: Indices  # how many of them lie outside a standing cone's outline
    is_upright: Flags  # as seen from above, it is no larger than a standing cone

    def chosen(self, which: Indices | Flags) -> "Shapes":
        columns: list[Any] = [column[which] for column in self]
        return Shapes(*columns)


def lone_shapes(points: Floats, heights: Floats) -> tuple[Shapes, Indices]:
    """In the order of their bearings; and each point's cluster, or -1.

    The points are those above the ground, in the order of x.
    """
    low, owners = (heights < TALLEST_M).nonzero()[0], np.full(len(points), -1)
    owners[low] = labels = clusters_of(points.take(low, axis=0)[:, :2])
    feet, tops, counts, members, outside, spreads = _measure(points, heights, owners, labels.max())
    is_shaped = (spreads < _MAX_SPREAD_M**2) & (heights[members] < SMALL_M)
    is_upright = is_shaped & (spreads < _UPRIGHT_M**2)
    is_plain = is_upright & (counts > 1) & (tops > LOW_M)
    limits = np.where(is_plain, _MAX_CROWD, _MAX_DOUBTFUL_CROWD) * counts * is_shaped
    cones = Shapes(feet, tops, counts, members, outside, is_upright)
    x, y, _ = feet.T
    firsts = points[:, 0].searchsorted(x - ALONE_M - VOXEL_M)
    (alone,) = _stand_alone(cones, limits, firsts, points, heights, owners).nonzero()
    return cones.chosen(alone[np.arctan2(y[alone], x[alone]).argsort()]), owners


@kernel
def _measure(
    points: Floats, heights: Floats, owners: Indices, last: int
) -> tuple[Floats, Floats, Indices, Indices, Indices, Floats]:
    """The first five of `Shapes`, and each cluster's mean squared distance from its axis."""
    feet, tops, spreads = np.zeros((last + 1, 3)), np.zeros(last + 1), np.zeros(last + 1)
    counts, members = np.zeros(last + 1, np.intp), np.zeros(last + 1, np.intp)
    outside = np.zeros(last + 1, np.intp)
    for i in range(len(points)):
        cone = owners[i]
        if cone >= 0:
            counts[cone] += 1
            for axis in range(3):
                value = points[i, axis] - heights[i] * (axis == 2)
                feet[cone, axis] += (value - feet[cone, axis]) / counts[cone]
            tops[cone] = max(tops[cone], heights[i])
            if counts[cone] == 1 or heights[i] < heights[members[cone]]:
                members[cone] = i
    for i in range(len(points)):
        cone = owners[i]
        if cone >= 0:
            x, y = feet[cone, 0], feet[cone, 1]
            spreads[cone] += ((points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2) / counts[cone]
            # The outline is taken across the beams, where noise in the ranges does not blur it.
            distance = math.sqrt(x * x + y * y)
            taper = 1 - heights[i] / (SMALL_M if tops[cone] < SMALL_M else TALLEST_M)
            radius = _TIP_RADIUS_M + _TAPER_M * taper + _BEAM_RAD * distance
            outside[cone] += abs(points[i, 1] * x - points[i, 0] * y) > radius * distance
    return feet, tops, counts, members, outside, spreads


@kernel
def _stand_alone(
    cones: Shapes, limits: Floats, firsts: Indices, points: Floats, heights: Floats, owners: Indices
) -> Flags:
    """A post, a leg, a wall or a verge has more points above or around its foot than on it.

    `owners` gives each point's cluster, or -1. No point before a cluster's `firsts` is near it.
    """
    is_alone = np.empty(len(limits), np.bool_)
    for cone in range(len(limits)):
        crowd, above, top = 0.0, 0, cones.heights[cone]
        for i in range(firsts[cone], len(points)):
            dx, dy = points[i, 0] - cones.feet[cone, 0], points[i, 1] - cones.feet[cone, 1]
            if dx > ALONE_M + VOXEL_M or crowd >= limits[cone]:
                break
            squared = dx * dx + dy * dy
            if squared < ALONE_M**2 and owners[i] != cone:
                is_cone = owners[i] >= 0 and cones.is_upright[owners[i]]
                is_harmless = is_cone or _is_drop(points, i)
                # A kerb counts for little beside a cone that stands well above it.
                weight = (min(heights[i] / top, 1.0) * (1 - squared / ALONE_M**2)) ** 2
                crowd += weight * _HARMLESS if is_harmless else weight
                above += squared < _MAX_SPREAD_M**2 and heights[i] >= TALLEST_M
        # What is cut off at the height of a big cone, and goes on above it, is no cone at all.
        is_alone[cone] = crowd < limits[cone] and not (top > SMALL_M and above > 1)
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
