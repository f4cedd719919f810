"""Distances along rays to the segments of a lane's edges."""

import math
from collections.abc import Iterable

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin

_SEAM = 1e-9  # so that no ray slips between two segments, at the cone that they share
_GROUP = 24  # rays cast together: a fixed count compiles to whole vectors
RAY_SCRATCH = 3 * _GROUP


def fan_of(angles: Floats) -> Floats:
    """Rows of cosines and sines, padded to whole groups."""
    padded = np.resize(angles, math.ceil(len(angles) / _GROUP) * _GROUP)
    return np.array([np.cos(padded), np.sin(padded)])


@inline
def distance_to_segment(dx: float, dy: float, x1: float, y1: float, x2: float, y2: float) -> float:
    """Along the unit vector (dx, dy) from the origin; inf for a miss. It does not branch."""
    span_x, span_y = x2 - x1, y2 - y1
    inverse = 1.0 / (dx * span_y - dy * span_x)
    distance = (x1 * span_y - y1 * span_x) * inverse
    share = (x1 * dy - y1 * dx) * inverse
    return distance if (distance >= 0.0) & (share >= -_SEAM) & (share <= 1.0 + _SEAM) else math.inf


@inline
def cast_rays(
    x: float,
    y: float,
    yaw: float,
    fan: Floats,
    edges: Floats,
    candidates: Iterable[int],
    reach: float,
    scratch: Floats,
    ranges: Floats,
) -> None:
    """Fill `ranges` with the distances to the nearest of the candidate edges."""
    cos, sin = cos_and_sin(yaw)
    for first in range(0, len(ranges), _GROUP):
        for ray in range(_GROUP):
            forward, left = fan[0, first + ray], fan[1, first + ray]
            scratch[ray] = cos * forward - sin * left
            scratch[_GROUP + ray] = sin * forward + cos * left
            scratch[2 * _GROUP + ray] = math.inf
        for edge in candidates:
            x1, y1 = edges[edge, 0] - x, edges[edge, 1] - y
            x2, y2 = edges[edge, 2] - x, edges[edge, 3] - y
            for ray in range(_GROUP):
                distance = distance_to_segment(scratch[ray], scratch[_GROUP + ray], x1, y1, x2, y2)
                scratch[2 * _GROUP + ray] = min(scratch[2 * _GROUP + ray], distance)
        for ray in range(min(_GROUP, len(ranges) - first)):
            nearest = scratch[2 * _GROUP + ray]
            ranges[first + ray] = nearest if nearest <= reach else math.inf
