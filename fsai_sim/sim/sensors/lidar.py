"""A planar lidar that hits the cones themselves, as circles the size of their bases."""

import math

import numpy as np

from fsai_sim.inputs.sensor_settings import LidarSettings
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import BIG_CONE_RADIUS_M, Cones


@kernel
def _scan_circles(directions: Floats, centres: Floats, radii: Floats, reach: float) -> Floats:
    ranges = np.full(directions.shape[1], math.inf)
    for cone in range(len(radii)):
        x, y, radius = centres[cone, 0], centres[cone, 1], radii[cone]
        for beam in range(len(ranges)):
            along = x * directions[0, beam] + y * directions[1, beam]
            across = x * directions[1, beam] - y * directions[0, beam]
            if abs(across) <= radius:
                distance = along - math.sqrt(radius * radius - across * across)
                if 0.0 <= distance <= reach:
                    ranges[beam] = min(ranges[beam], distance)
    return ranges


class Lidar:
    def __init__(
        self, settings: LidarSettings, cones: Cones | LiveCones, rng: np.random.Generator
    ) -> None:
        cones = self._cones = cones if isinstance(cones, LiveCones) else LiveCones(cones)
        half_view = math.radians(settings.view_deg) / 2
        self.angles = np.linspace(-half_view, half_view, settings.beams)
        self._directions = np.array([np.cos(self.angles), np.sin(self.angles)])
        self._positions, self._radii, self._rng = cones.positions, cones.radii, rng
        self.adjust(settings)

    def adjust(self, settings: LidarSettings) -> None:
        self._settings = settings
        self._nearby = self._cones.within(settings.range_m + BIG_CONE_RADIUS_M)

    def scan(self, pose: Pose) -> Floats:
        """A range for each of `angles`; inf where nothing is within range."""
        origin = pose.ahead(self._settings.mount_x_m)
        near = self._nearby.around(origin.x, origin.y)
        centres = origin.to_local(self._positions[near])
        ranges = _scan_circles(self._directions, centres, self._radii[near], self._settings.range_m)
        return np.maximum(ranges + self._rng.normal(0.0, self._settings.noise_m, len(ranges)), 0.0)
