"""Rain, spray and dust, which show as lone points in the air."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.geometry import Floats

_CELL_M = 1.0
_FARTHEST_M = 12.0  # beyond this, a post or a fence gives lone points too
_MIN_DROPS = 6


def spray_range_m(points: Floats, in_air: NDArray[np.bool_]) -> float:
    """How far the drops reach, or 0 in clear air. `in_air` flags what is too high for a cone."""
    in_air = in_air & (points[:, 0] ** 2 + points[:, 1] ** 2 < _FARTHEST_M**2)
    if np.count_nonzero(in_air) < _MIN_DROPS:
        return 0.0
    x, y = np.floor(points[:, :2] / _CELL_M).astype(np.int64).T
    _, first, counts = np.unique((x << 20) + y, return_index=True, return_counts=True)
    lone = first[counts == 1]
    distances = np.hypot(*points[lone[in_air[lone]], :2].T)
    return float(distances.max()) if len(distances) >= _MIN_DROPS else 0.0
