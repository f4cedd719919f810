"""The ground under a cloud: a plane by RANSAC, then bent to follow camber, crests and verges."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from fsai_sim.support.geometry import Floats

_MAX_TILT_RAD = math.radians(25)
_SAMPLES, _VOTERS, _TRIALS = 600, 150, 100
_ON_PLANE_M = 0.05
_BENDING_M = 0.1, 0.2, 0.15, 0.1  # how far off a point may be to count, at each step
_BENDING_COST = 1e4  # m⁴: that of one point 10 m away
_CELL_M = 0.7
# From coarse to fine: the side of a window in cells, and how far off a point may be to count.
_PASSES = (7, 0.15), (3, 0.06)
_FULL_CELL = 3.0  # points; more add no weight, or the dense near rings would outvote the rest
_STIFFNESS = 0.5  # the weight of the last pass's surface, in points for each cell of a side


def heights_above_ground(points: "NDArray[np.floating[Any]]") -> Floats | None:
    """Of (n, 3) points around a sensor whose z is roughly up. None if they show no ground."""
    if len(points) < 3:
        return None
    rng = np.random.default_rng(0)  # a cloud always gives the same answer
    sample = points[rng.integers(len(points), size=_SAMPLES)].astype(float)
    plane = _best_plane(sample, rng)
    if plane is None:
        return None
    (x, y, z), (a, b, c, xx, xy, yy) = points.T, _bend(plane, sample).tolist()
    heights: Floats = z - (x * (a + xx * x + xy * y) + y * (b + yy * y) + c)
    rows, columns = (((axis - axis.min()) / _CELL_M).astype(np.intp) for axis in (x, y))
    shape = rows.max() + 1, columns.max() + 1
    cells = rows * shape[1] + columns
    for side, tolerance in _PASSES:
        weights = _biweight(heights / tolerance)
        sums = np.array(
            [np.bincount(cells, w, math.prod(shape)) for w in (weights * heights, weights)]
        )
        sums *= _FULL_CELL / np.maximum(sums[1], _FULL_CELL)
        means = uniform_filter(sums.reshape(2, *shape), (1, side, side), mode="constant")
        heights -= (means[0] / (means[1] + _STIFFNESS / side)).ravel()[cells]
    return heights


def _best_plane(sample: Floats, rng: np.random.Generator) -> Floats | None:
    """The a, b and c of z = a x + b y + c."""
    first, second, third = sample[rng.integers(len(sample), size=(3, _TRIALS))]
    normals = np.cross(second - first, third - first)
    level = np.abs(normals[:, 2]) > math.cos(_MAX_TILT_RAD) * np.linalg.norm(normals, axis=1)
    if not level.any():
        return None
    normals = normals[level] / normals[level, 2:]
    offsets = np.sum(normals * first[level], axis=1)
    misfits = np.minimum(np.abs(normals @ sample[:_VOTERS].T - offsets[:, None]), _ON_PLANE_M).sum(
        axis=1
    )
    best = misfits.argmin()
    return np.array([*-normals[best, :2], offsets[best]])


def _bend(plane: Floats, sample: Floats) -> Floats:
    """The plane's terms and those of x², x y and y², by reweighted least squares."""
    x, y, z = sample.T
    terms = np.array([x, y, np.ones(len(x)), x * x, x * y, y * y])
    surface, costs = np.append(plane, np.zeros(3)), np.diag([1e-6] * 3 + [_BENDING_COST] * 3)
    for tolerance in _BENDING_M:
        weighted = terms * _biweight((z - surface @ terms) / tolerance)
        surface = np.linalg.solve(weighted @ terms.T + costs, weighted @ z)
    return surface


def _biweight(errors: Floats) -> Floats:
    """Tukey's: 1 for no error, and 0 from an error of 1."""
    return np.square(np.maximum(1 - errors * errors, 0))
