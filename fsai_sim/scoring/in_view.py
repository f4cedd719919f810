"""Which true cones the sensor has had within its range and view."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.inputs.sensor_settings import ConeSettings
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import Cones

_POSES_AT_ONCE = 100


def view_limits(settings: ConeSettings) -> tuple[float, float]:
    """The range, and the cosine of half the view."""
    return float(settings.range_m), math.cos(math.radians(settings.view_deg) / 2)


def mount_of(settings: ConeSettings) -> Pose:
    """The stated one, from which the range and the view count."""
    return Pose(settings.mount.x_m, settings.mount.y_m, math.radians(settings.mount.yaw_deg))


def mounted(poses: Floats, mount: Pose) -> Floats:
    """From rows of the car's x, y and yaw, the sensor's."""
    offsets = complex(mount.x, mount.y) * np.exp(1j * poses[:, 2])
    return poses + np.column_stack([offsets.real, offsets.imag, np.full(len(poses), mount.yaw)])


class ConesInView:
    def __init__(
        self, cones: Cones, settings: ConeSettings, is_owed: NDArray[np.bool_] | bool
    ) -> None:
        self._is_owed = is_owed
        self._positions, self._view = cones.positions, view_limits(settings)
        self._mount = mount_of(settings)
        self.since = np.full(len(cones), np.inf)  # when each that is owed first was

    def add(self, poses: Floats) -> None:
        """Rows of the time, and the true x, y and yaw."""
        poses = np.column_stack([poses[:, 0], mounted(poses[:, 1:], self._mount)])
        for first in range(0, len(poses), _POSES_AT_ONCE):
            time, x, y, yaw = poses[first : first + _POSES_AT_ONCE].T[:, :, None]
            unseen = np.isinf(self.since) & self._is_owed
            dx, dy = self._positions[unseen, 0] - x, self._positions[unseen, 1] - y
            seen = is_in_view(np.cos(yaw) * dx + np.sin(yaw) * dy, dx * dx + dy * dy, *self._view)
            self.since[unseen] = np.where(seen, time, np.inf).min(axis=0)


@inline
def is_in_view(ahead: Any, squared: Any, reach: float, cos_half_view: float) -> Any:
    """Of one cone, or of arrays."""
    return (squared <= reach * reach) & (ahead >= np.sqrt(squared) * cos_half_view - 1e-9)
