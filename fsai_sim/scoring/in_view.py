"""Which true cones the sensor has had within its range and view."""

import math

import numpy as np

from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.track.cones import Cones


def view_limits(settings: ConeSettings) -> tuple[float, float]:
    """The range, and the cosine of half the view."""
    return float(settings.range_m), math.cos(math.radians(settings.view_deg) / 2)


class ConesInView:
    def __init__(self, cones: Cones, settings: ConeSettings) -> None:
        self._positions, self._view = np.array(cones.positions, order="C"), view_limits(settings)
        self.since = np.full(len(cones), np.inf)  # when each cone first was
        self.add(np.empty((0, 4)))  # compile before the race

    def add(self, poses: Floats) -> None:
        """Rows of the time, and the true x, y and yaw."""
        _mark_in_view(self.since, self._positions, *self._view, np.array(poses, order="C"))


@inline
def is_in_view(ahead: float, squared: float, reach: float, cos_half_view: float) -> bool:
    return squared <= reach * reach and ahead >= math.sqrt(squared) * cos_half_view - 1e-9


@kernel
def _mark_in_view(
    first_in_view: Floats, cones: Floats, reach: float, cos_half_view: float, poses: Floats
) -> None:
    for row in range(len(poses)):
        cos, sin = math.cos(poses[row, 3]), math.sin(poses[row, 3])
        for i in range(len(cones)):
            if first_in_view[i] > poses[row, 0]:
                dx, dy = cones[i, 0] - poses[row, 1], cones[i, 1] - poses[row, 2]
                if is_in_view(cos * dx + sin * dy, dx * dx + dy * dy, reach, cos_half_view):
                    first_in_view[i] = poses[row, 0]
