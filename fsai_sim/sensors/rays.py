"""Rays against the lane's edges."""

import math

import numpy as np

from fsai_sim.geometry import Floats, Indices, Pose, lengths
from fsai_sim.jit import compiled_for, inline, kernel
from fsai_sim.nearby import Nearby
from fsai_sim.sensors.readings import Rays
from fsai_sim.sensors.settings import RaySettings

_SEAM = 1e-9  # so that no ray slips between two segments, at the cone that they share


@inline
def distance_to_segment(dx: float, dy: float, x1: float, y1: float, x2: float, y2: float) -> float:
    """Along the unit vector (dx, dy) from the origin; inf for a miss. It does not branch."""
    span_x, span_y = x2 - x1, y2 - y1
    inverse = 1.0 / (dx * span_y - dy * span_x)
    distance = (x1 * span_y - y1 * span_x) * inverse
    share = (x1 * dy - y1 * dx) * inverse
    return distance if (distance >= 0.0) & (share >= -_SEAM) & (share <= 1.0 + _SEAM) else math.inf


@kernel
def cast_rays(
    x: float, y: float, yaw: float, angles: Floats, edges: Floats, candidates: Indices, reach: float
) -> Floats:
    dx, dy = np.cos(yaw + angles), np.sin(yaw + angles)
    ranges = np.full(len(angles), math.inf)
    for edge in candidates:
        x1, y1, x2, y2 = (
            edges[edge, 0] - x,
            edges[edge, 1] - y,
            edges[edge, 2] - x,
            edges[edge, 3] - y,
        )
        for ray in range(len(angles)):
            distance = distance_to_segment(dx[ray], dy[ray], x1, y1, x2, y2)
            ranges[ray] = min(ranges[ray], distance if distance <= reach else math.inf)
    return ranges


class RaySensor:
    def __init__(self, settings: RaySettings, edges: Floats, rng: np.random.Generator) -> None:
        self._settings = settings
        self._angles = np.radians(settings.angles_deg)
        self._edges = np.ascontiguousarray(edges)
        longest = float(lengths(edges[:, 2:] - edges[:, :2]).max())
        self._nearby = Nearby((edges[:, :2] + edges[:, 2:]) / 2, settings.range_m + longest / 2)
        self._rng = rng
        near = self._nearby.around(0, 0)
        self._cast = compiled_for(cast_rays, 0.0, 0.0, 0.0, self._angles, self._edges, near, 0.0)

    def measure(self, tick: int, pose: Pose) -> Rays:
        settings = self._settings
        x, y, yaw = pose.ahead(settings.mount_x_m)
        near = self._nearby.around(x, y)
        ranges = self._cast(x, y, yaw, self._angles, self._edges, near, settings.range_m)
        ranges += self._rng.normal(0.0, settings.noise_m, len(ranges))
        return Rays(tick, self._angles, np.maximum(ranges, 0.0))
