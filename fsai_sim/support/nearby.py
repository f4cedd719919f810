"""What lies around a moving car, found anew only after it has moved a few metres."""

import math

import numpy as np

from fsai_sim.support.geometry import Floats, Indices

_REFRESH_M = 4.0


class Nearby:
    """Indices of every point within `reach` of the car, and of a few beyond."""

    def __init__(self, points: Floats, reach: float) -> None:
        self._places = points[:, 0] + 1j * points[:, 1]
        self._radius = reach + _REFRESH_M
        self._x = self._y = math.inf
        self._indices: Indices = np.empty(0, np.intp)

    def around(self, x: float, y: float) -> Indices:
        if math.hypot(x - self._x, y - self._y) > _REFRESH_M:
            self._x, self._y = x, y
            self._indices = np.flatnonzero(np.abs(self._places - complex(x, y)) <= self._radius)
        return self._indices
