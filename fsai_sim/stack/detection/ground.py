"""The ground under a cloud: a plane by RANSAC, then bent to follow camber, crests and verges."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.banded import solve_banded
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

_MAX_TILT_RAD = math.radians(25)
_SAMPLES, _VOTERS, _TRIALS = 600, 150, 100
_rng = np.random.default_rng(0)  # drawn once, so that a cloud always gives the same answer
_SAMPLED, _TRIED = _rng.integers(2**32, size=_SAMPLES), _rng.integers(_SAMPLES, size=(3, _TRIALS))
_ON_PLANE_M = 0.05
_BENDING_M = 0.1, 0.2, 0.15, 0.1  # how far off a point may be to count, at each step
_BENDING_COST = 1e4  # m⁴: that of one point 10 m away
_CELL_M = 0.7
# From coarse to fine: the side of a window in cells, and how far off a point may be to count.
_PASSES = (7, 0.15), (3, 0.06)
_FULL_CELL = 3.0  # points; more add no weight, or the dense near rings would outvote the rest
_BORDER = 5  # empty cells round the grid, so that every window fits
_STIFFNESS = 0.5  # the weight of the last pass's surface, in points for each cell of a side


def heights_above_ground(points: "NDArray[np.floating[Any]]") -> Floats | None:
    """Of (n, 3) points around a sensor whose z is roughly up. None if they show no ground."""
    if len(points) < 3:
        return None
    points = np.require(points, np.float32, ["C", "W"])
    sample = points.take(_SAMPLED * len(points) >> 32, axis=0).astype(float)
    surface = np.zeros(6)  # the factors of x, y, 1, x², x y and y² in z
    if not _fit_plane(sample, _TRIED, surface):
        return None
    _bend(sample, surface)
    return _heights(points, surface)


@kernel
def _fit_plane(sample: Floats, trials: Indices, surface: Floats) -> bool:
    """The best of the level planes through three points, if there is one."""
    least, (x, y, z) = math.inf, (sample[:, 0], sample[:, 1], sample[:, 2])
    for trial in range(_TRIALS):
        i, j, k = trials[0, trial], trials[1, trial], trials[2, trial]
        up = (x[j] - x[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (x[k] - x[i])
        a = ((z[j] - z[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (z[k] - z[i])) / up
        b = ((x[j] - x[i]) * (z[k] - z[i]) - (z[j] - z[i]) * (x[k] - x[i])) / up
        if j != k and a * a + b * b < math.tan(_MAX_TILT_RAD) ** 2:
            c, misfit = z[i] - a * x[i] - b * y[i], 0.0
            for voter in range(_VOTERS):
                misfit += min(abs(z[voter] - a * x[voter] - b * y[voter] - c), _ON_PLANE_M)
            if misfit < least:
                least, surface[0], surface[1], surface[2] = misfit, a, b, c
    return least < math.inf


@kernel
def _bend(sample: Floats, surface: Floats) -> None:
    """By reweighted least squares."""
    for tolerance in _BENDING_M:
        normal, fitted = np.zeros((6, 6)), np.zeros(6)
        for i in range(len(sample)):
            x, y, z = sample[i, 0], sample[i, 1], sample[i, 2]
            terms = x, y, 1.0, x * x, x * y, y * y
            weight = _biweight((z - _level(surface, x, y)) / tolerance)
            for row in range(6):
                fitted[row] += weight * terms[row] * z
                for column in range(row + 1):
                    normal[row - column, column] += weight * terms[row] * terms[column]
        for row in range(6):
            normal[0, row] += 1e-6 if row < 3 else _BENDING_COST
        solve_banded(normal, fitted)
        for row in range(6):
            surface[row] = fitted[row]


@kernel
def _heights(points: NDArray[np.float32], surface: Floats) -> Floats:
    """Above the surface, less the mean height of the ground's points in a window of cells."""
    heights, cells = np.empty(len(points)), np.empty(len(points), np.uint32)
    reach = 0.0
    for i in range(len(points)):
        reach = max(reach, abs(points[i, 0]), abs(points[i, 1]))
    middle = reach / _CELL_M + _BORDER
    width = int(2 * middle) + 2
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        heights[i] = points[i, 2] - _level(surface, x, y)
        cells[i] = int(middle + x * (1 / _CELL_M)) * width + int(middle + y * (1 / _CELL_M))
    for side, tolerance in _PASSES:
        sums, half, per_m = np.zeros((width * width, 2)), side // 2, 1 / tolerance
        for i in range(len(points)):
            weight = _biweight(heights[i] * per_m)
            sums[cells[i], 0] += weight * heights[i]
            sums[cells[i], 1] += weight
        height = weight = 0.0
        for cell in range(width, len(sums)):  # to a summed-area table
            share = _FULL_CELL / max(sums[cell, 1], _FULL_CELL)
            height, weight = height + share * sums[cell, 0], weight + share * sums[cell, 1]
            sums[cell, 0], sums[cell, 1] = (
                height + sums[cell - width, 0],
                weight + sums[cell - width, 1],
            )
        for i in range(len(points)):
            last, first = cells[i] + half * (width + 1), cells[i] - (half + 1) * (width + 1)
            height = sums[last, 0] - sums[last - side, 0] - sums[first + side, 0] + sums[first, 0]
            weight = sums[last, 1] - sums[last - side, 1] - sums[first + side, 1] + sums[first, 1]
            heights[i] -= height / (weight + _STIFFNESS * side)
    return heights


@inline
def _level(surface: Floats, x: float, y: float) -> float:
    along = surface[0] + surface[3] * x + surface[4] * y
    return float(x * along + y * (surface[1] + surface[5] * y) + surface[2])


@inline
def _biweight(error: float) -> float:
    """Tukey's: 1 for no error, and 0 from an error of 1."""
    return max(1 - error * error, 0.0) ** 2
