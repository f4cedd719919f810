"""Symmetric banded systems, with the diagonal in row 0 and those below it in the next rows."""

import math

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats


@inline
def solve_banded(band: Floats, values: Floats) -> None:
    """By Cholesky's method, in place. scipy's cannot be called from a kernel."""
    width, count = band.shape
    for j in range(count):
        reach, root = min(width, count - j), math.sqrt(max(band[0, j], 1e-12))
        for i in range(reach):
            band[i, j] /= root
        values[j] /= root
        for i in range(1, reach):
            values[j + i] -= band[i, j] * values[j]
            for k in range(i, reach):
                band[k - i, j + i] -= band[i, j] * band[k, j]
    for j in range(count - 1, -1, -1):
        for i in range(1, min(width, count - j)):
            values[j] -= band[i, j] * values[j + i]
        values[j] /= band[0, j]
