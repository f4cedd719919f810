"""Rays against the lane's edges."""

import math
from typing import Protocol

import numpy as np

from fsai_sim.inputs.readings import DetectedCones, Rays
from fsai_sim.inputs.sensor_settings import RaySettings
from fsai_sim.sim.sensors.noise import measured_range
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths
from fsai_sim.support.nearby import Nearby
from fsai_sim.track.ray_casting import RAY_SCRATCH, cast_rays, fan_of

_SCANS_A_BATCH = 32
_NO_CIRCLES, _NO_LINES = np.zeros((0, 3)), np.zeros((0, 4))
_OCTAGON = fan_of(np.arange(8) * math.tau / 8)[:, :8].T


@kernel
def _cast(
    pose: tuple[float, float, float],
    fan: Floats,
    edges: Floats,
    near: Indices,
    reach: float,
    noise: float,
    ranges: Floats,
) -> None:
    """`ranges` comes with a standard normal draw for each ray."""
    distances = np.empty(len(ranges))
    cast_rays(*pose, fan, edges, near, reach, np.empty(RAY_SCRATCH), distances)
    for ray in range(len(ranges)):
        ranges[ray] = measured_range(distances[ray], noise, ranges[ray])


class RaySensor:
    def __init__(self, settings: RaySettings, edges: Floats, rng: np.random.Generator) -> None:
        self._angles = np.radians(settings.angles_deg)
        self._lane = self._edges = np.ascontiguousarray(edges)
        self.adjust(settings)
        self._rng = rng
        self._draws: list[Floats] = []
        near = np.arange(0)
        self._fan = fan_of(self._angles)
        example = (0.0, 0.0, 0.0), self._fan, self._edges, near, 0.0, 0.0, self._angles
        self._cast = compiled_for(_cast, *example)

    def adjust(
        self, settings: RaySettings, circles: Floats = _NO_CIRCLES, lines: Floats = _NO_LINES
    ) -> None:
        """It hits these besides the lane's edges. `circles` are rows of x, y and radius."""
        corners = circles[:, None, :2] + circles[:, None, 2:] * _OCTAGON
        outlines = np.concatenate([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 4)
        edges = self._edges = np.vstack([self._lane, outlines, lines])
        longest = float(lengths(edges[:, 2:] - edges[:, :2]).max())
        self._nearby = Nearby((edges[:, :2] + edges[:, 2:]) / 2, settings.range_m + longest / 2)
        self._settings = settings

    def measure(self, tick: int, pose: tuple[float, float, float]) -> Rays:
        settings, (x, y, yaw) = self._settings, pose
        x, y = x + settings.mount_x_m * math.cos(yaw), y + settings.mount_x_m * math.sin(yaw)
        if not self._draws:
            self._draws = list(self._rng.standard_normal((_SCANS_A_BATCH, len(self._angles))))[::-1]
        near, ranges = self._edges_around(x, y), self._draws.pop()
        self._cast(
            (x, y, yaw), self._fan, self._edges, near, settings.range_m, settings.noise_m, ranges
        )
        return tuple.__new__(Rays, (tick, self._angles, ranges))  # as `Rays(...)`, but faster

    def _edges_around(self, x: float, y: float) -> Indices:
        return self._nearby.around(x, y)


class LaneFromCones(Protocol):
    def edges_after(self, cones: DetectedCones, seen_from: Pose) -> Floats:
        """Rows of x1, y1, x2 and y2, once it has taken in this frame."""


class RaysFromCones(RaySensor):
    """It never sees the lane. Its poses are the odometry's."""

    def __init__(
        self, settings: RaySettings, lane: LaneFromCones, rng: np.random.Generator
    ) -> None:
        super().__init__(settings, np.zeros((0, 4)), rng)
        self._found, self._joined = lane, np.arange(0)

    def adjust(
        self, settings: RaySettings, circles: Floats = _NO_CIRCLES, lines: Floats = _NO_LINES
    ) -> None:
        """It knows of other things only what the detector shows it."""
        self._settings = settings

    def take_in(self, cones: DetectedCones, seen_from: Pose) -> None:
        self._edges = np.ascontiguousarray(self._found.edges_after(cones, seen_from), float)
        self._joined = np.arange(len(self._edges))

    def _edges_around(self, x: float, y: float) -> Indices:
        return self._joined
