"""A GNSS receiver: white noise, on an error that wanders."""

import math

import numpy as np
import pymap3d

from fsai_sim.inputs.optional_readings import Fix
from fsai_sim.inputs.optional_settings import GnssSettings
from fsai_sim.sim.sensors.ground_speed import velocity_at
from fsai_sim.support.clock import to_seconds
from fsai_sim.vehicle.state import CarState


class Gnss:
    def __init__(self, settings: GnssSettings, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._drift, self._tick = settings.drift_m * rng.standard_normal(3), 0

    def adjust(self, settings: GnssSettings) -> None:
        self._settings = settings

    def measure(self, car: CarState) -> Fix:
        settings, (wander, noise, speed_noise) = self._settings, self._rng.standard_normal((3, 3))
        kept = math.exp(-to_seconds(car.tick - self._tick) / settings.drift_s)
        self._drift = kept * self._drift + settings.drift_m * math.sqrt(1 - kept**2) * wander
        self._tick = car.tick
        antenna = *car.pose.to_parent(settings.mount.position[None, :2])[0], settings.mount.z_m
        place = np.array(antenna) + self._drift + settings.noise_m * noise
        origin = settings.latitude_deg, settings.longitude_deg, settings.altitude_m
        latitude, longitude, altitude = map(float, pymap3d.enu2geodetic(*place, *origin))
        cos, sin, (vx, vy) = math.cos(car.yaw), math.sin(car.yaw), velocity_at(settings.mount, car)
        east = cos * vx - sin * vy + settings.speed_noise_mps * float(speed_noise[0])
        north = sin * vx + cos * vy + settings.speed_noise_mps * float(speed_noise[1])
        variance = settings.drift_m**2 + settings.noise_m**2
        return Fix(car.tick, latitude, longitude, altitude, east, north, variance)
