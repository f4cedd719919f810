"""What lies around a moving car, at a cost that does not grow with the track."""

import math

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, Indices

_REFRESH_M = 4.0


class Nearby:
    """Indices of every point within `reach` of the car, and of a few beyond."""

    def __init__(self, points: Floats, reach: float) -> None:
        self._tree = KDTree(points)
        self._radius = reach + _REFRESH_M
        self._x = self._y = math.inf
        self._indices: Indices = np.empty(0, np.intp)

    def around(self, x: float, y: float) -> Indices:
        if math.hypot(x - self._x, y - self._y) > _REFRESH_M:
            self._x, self._y = x, y
            found = self._tree.query_ball_point((x, y), self._radius, return_sorted=True)
            self._indices = np.array(found, np.intp)
        return self._indices
