"""Cones stand on a paved surface. On a verge, a few points have a cone's shape by chance."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

PAVED, EDGE, VERGE = range(3)  # at an edge, the rough ground is all to one side

_AROUND_M, _OWN_M = 2.0, 0.3
_FLAT_M = 0.02  # asphalt is flatter than this, and grass and gravel are not
_NOISE_PER_QUARTILE = 7  # 2.2 standard deviations, from the lower quartile of the errors' sizes
_SAMPLES = 500
_LOWEST_M, _HIGHEST_M = -0.15, 0.3  # a puddle's reflections are lower, and most rain is higher
_ROUGH_SHARE = 0.3
_ONE_SIDED = 0.55  # the mean of the directions to points all over a half plane is 2 / π long
_PRIOR = 3  # points, so that one or two prove nothing


def surfaces_under(feet: Floats, points: NDArray[np.float32], heights: Floats) -> Indices:
    """PAVED, EDGE or VERGE for each of (n, 3) places. Where no ground is seen, it is PAVED."""
    errors = np.sort(np.abs(heights[:: 1 + len(heights) // _SAMPLES]))
    noise_m = _NOISE_PER_QUARTILE * errors[errors.searchsorted(-_LOWEST_M) // 4]
    return _surfaces(feet, points, heights, max(_FLAT_M, noise_m))


@kernel
def _surfaces(feet: Floats, points: NDArray[np.float32], heights: Floats, flat_m: float) -> Indices:
    middle = 2  # of a square grid, each of whose cells has a linked list of the feet near it
    for foot in range(len(feet)):
        middle = max(middle, 2 + int(max(abs(feet[foot, 0]), abs(feet[foot, 1])) / _AROUND_M))
    seen, rough, towards = np.zeros(len(feet)), np.zeros(len(feet)), np.zeros((len(feet), 2))
    for is_rough in True, False:  # the flat points are many, and matter only beside rough ones
        heads, links = np.zeros(4 * middle * middle, np.intp), np.zeros(9 * len(feet) + 9, np.intp)
        for entry in range(9, len(links)):
            foot, step = entry // 9 - 1, entry % 9
            if is_rough or rough[foot] >= _PRIOR:
                cell = _cell(feet[foot, 0], feet[foot, 1], middle)
                cell += (step // 3 - 1) * 2 * middle + step % 3 - 1
                links[entry], heads[cell] = heads[cell], entry
        for i in range(len(points) if heads.any() else 0):
            x, y, height = points[i, 0], points[i, 1], heights[i]
            if (abs(height) > flat_m) != is_rough or not _LOWEST_M < height < _HIGHEST_M:
                continue
            is_on_grid = max(abs(x), abs(y)) < middle * _AROUND_M - _OWN_M
            first = entry = heads[_cell(x, y, middle)] if is_on_grid else 0
            while is_rough and entry:  # the cones themselves do not make the ground rough
                foot, entry = entry // 9 - 1, links[entry]
                first *= (x - feet[foot, 0]) ** 2 + (y - feet[foot, 1]) ** 2 > _OWN_M**2
            while first:
                foot, first = first // 9 - 1, links[first]
                dx, dy = x - feet[foot, 0], y - feet[foot, 1]
                squared = dx * dx + dy * dy
                seen[foot] += squared < _AROUND_M**2
                if is_rough and squared < _AROUND_M**2:
                    rough[foot] += 1
                    towards[foot, 0] += dx / math.sqrt(squared)
                    towards[foot, 1] += dy / math.sqrt(squared)

    surfaces = np.empty(len(feet), np.intp)
    for foot in range(len(feet)):
        is_paved = rough[foot] < max(_ROUGH_SHARE * (seen[foot] + _PRIOR), _PRIOR)
        is_edge = math.hypot(towards[foot, 0], towards[foot, 1]) > _ONE_SIDED * rough[foot]
        surfaces[foot] = PAVED if is_paved else EDGE if is_edge else VERGE
    return surfaces


@inline
def _cell(x: float, y: float, middle: int) -> int:
    return int(middle + x * (1 / _AROUND_M)) * 2 * middle + int(middle + y * (1 / _AROUND_M))
