"""Rays against the lane's edges."""

import math
from collections.abc import Iterable

import numpy as np

from fsai_sim.sensors.cone_edges import MOST_CONES, UNSEEN, join_cones, remember_cones
from fsai_sim.sensors.noise import measured_range
from fsai_sim.sensors.readings import DetectedCones, Rays
from fsai_sim.sensors.settings import RaySettings
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.support.nearby import Nearby
from fsai_sim.vehicle.trigonometry import cos_and_sin

_SEAM = 1e-9  # so that no ray slips between two segments, at the cone that they share
_GROUP = 24  # rays cast together: a fixed count compiles to whole vectors
RAY_SCRATCH = 3 * _GROUP
_LEAST_WEIGHT = 0.5  # of a cone's newest sighting


def fan_of(angles: Floats) -> Floats:
    """Rows of cosines and sines, padded to whole groups."""
    padded = np.resize(angles, math.ceil(len(angles) / _GROUP) * _GROUP)
    return np.array([np.cos(padded), np.sin(padded)])


@inline
def distance_to_segment(dx: float, dy: float, x1: float, y1: float, x2: float, y2: float) -> float:
    """Along the unit vector (dx, dy) from the origin; inf for a miss. It does not branch."""
    span_x, span_y = x2 - x1, y2 - y1
    inverse = 1.0 / (dx * span_y - dy * span_x)
    distance = (x1 * span_y - y1 * span_x) * inverse
    share = (x1 * dy - y1 * dx) * inverse
    return distance if (distance >= 0.0) & (share >= -_SEAM) & (share <= 1.0 + _SEAM) else math.inf


@inline
def cast_rays(
    x: float,
    y: float,
    yaw: float,
    fan: Floats,
    edges: Floats,
    candidates: Iterable[int],
    reach: float,
    scratch: Floats,
    ranges: Floats,
) -> None:
    """Fill `ranges` with the distances to the nearest of the candidate edges."""
    cos, sin = cos_and_sin(yaw)
    for first in range(0, len(ranges), _GROUP):
        for ray in range(_GROUP):
            forward, left = fan[0, first + ray], fan[1, first + ray]
            scratch[ray] = cos * forward - sin * left
            scratch[_GROUP + ray] = sin * forward + cos * left
            scratch[2 * _GROUP + ray] = math.inf
        for edge in candidates:
            x1, y1 = edges[edge, 0] - x, edges[edge, 1] - y
            x2, y2 = edges[edge, 2] - x, edges[edge, 3] - y
            for ray in range(_GROUP):
                distance = distance_to_segment(scratch[ray], scratch[_GROUP + ray], x1, y1, x2, y2)
                scratch[2 * _GROUP + ray] = min(scratch[2 * _GROUP + ray], distance)
        for ray in range(min(_GROUP, len(ranges) - first)):
            nearest = scratch[2 * _GROUP + ray]
            ranges[first + ray] = nearest if nearest <= reach else math.inf


@kernel
def _cast(
    x: float, y: float, yaw: float, fan: Floats, edges: Floats, near: Indices, reach: float, n: int
) -> Floats:
    ranges = np.empty(n)
    cast_rays(x, y, yaw, fan, edges, near, reach, np.empty(RAY_SCRATCH), ranges)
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
        self._fan = fan_of(self._angles)
        self._cast = compiled_for(_cast, 0.0, 0.0, 0.0, self._fan, self._edges, near, 0.0, 0)

    def measure(self, tick: int, pose: Pose) -> Rays:
        settings = self._settings
        x, y, yaw = pose.ahead(settings.mount_x_m)
        near = self._edges_around(x, y)
        count = len(self._angles)
        ranges = self._cast(x, y, yaw, self._fan, self._edges, near, settings.range_m, count)
        draws = self._rng.standard_normal(count)
        return Rays(tick, self._angles, measured_range(ranges, settings.noise_m, draws))

    def _edges_around(self, x: float, y: float) -> Indices:
        return self._nearby.around(x, y)


class RaysFromCones(RaySensor):
    """It never sees the lane. Its poses are the odometry's."""

    def __init__(self, settings: RaySettings, rng: np.random.Generator) -> None:
        super().__init__(settings, np.zeros((2 * MOST_CONES, 4)), rng)
        table = self._table = np.zeros((MOST_CONES, UNSEEN + 1))
        self._count, self._joined = 0, np.arange(0)
        self._remember = compiled_for(
            remember_cones, table, 0, (0.0, 0.0, 0.0), table, np.zeros(0, np.uint8), 0.0
        )
        self._join = compiled_for(join_cones, table, 0, 0.0, 0.0, 0.0, self._edges)

    def take_in(self, cones: DetectedCones, seen_from: Pose) -> None:
        table, (x, y, yaw) = self._table, seen_from
        self._count = self._remember(table, self._count, (x, y, yaw), *cones[1:3], _LEAST_WEIGHT)
        self._joined = np.arange(self._join(table, self._count, x, y, yaw, self._edges))

    def _edges_around(self, x: float, y: float) -> Indices:
        return self._joined
