"""An optical ground-speed sensor, which sees the sideways speed that wheels cannot."""

import numpy as np

from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.optional_readings import GroundSpeed
from fsai_sim.inputs.optional_settings import GroundSpeedSettings
from fsai_sim.vehicle.state import CarState


def velocity_at(mount: MountPose, car: CarState) -> tuple[float, float]:
    """Along the car's axes."""
    return car.vx - car.yaw_rate * mount.y_m, car.vy + car.yaw_rate * mount.x_m


class GroundSpeedSensor:
    def __init__(self, settings: GroundSpeedSettings, rng: np.random.Generator) -> None:
        self._rng, self._drawn_once = rng, rng.standard_normal()
        self.adjust(settings)

    def adjust(self, settings: GroundSpeedSettings) -> None:
        self._settings, scale = settings, 1 + settings.scale_error * self._drawn_once
        self._to_own_axes = scale * settings.mount.rotation.as_matrix().T[:2, :2]

    def measure(self, car: CarState) -> GroundSpeed:
        velocity = self._to_own_axes @ velocity_at(self._settings.mount, car)
        vx, vy = velocity + self._settings.noise_mps * self._rng.standard_normal(2)
        return GroundSpeed(car.tick, float(vx), float(vy))
