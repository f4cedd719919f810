"""What a controller asks of the car."""

import math
from typing import NamedTuple

from fsai_sim.vehicle.parameters import GRAVITY, Vehicle


class Command(NamedTuple):
    steering_angle: float = 0.0  # rad, positive left
    throttle: float = 0.0  # 0..1 of the most torque
    brake: float = 0.0  # 0..1

    def is_finite(self) -> bool:
        return all(map(math.isfinite, self))


def command_for_acceleration(
    vehicle: Vehicle, steering_angle: float, acceleration: float, speed: float
) -> Command:
    """The throttle or brake that gives `acceleration` (m/s²) on the flat, as far as they reach."""
    losses = (
        vehicle.rolling_resistance * GRAVITY + vehicle.drag_kg_per_m * speed**2 / vehicle.mass_kg
    )
    needed = acceleration + (losses if speed > 0 or acceleration > 0 else 0.0)
    if needed <= 0:
        return Command(steering_angle, 0.0, min(-needed / vehicle.brakes.deceleration_mps2, 1.0))
    torque = needed * vehicle.mass_kg * vehicle.wheel_radius_m / vehicle.drive.axle_count
    return Command(steering_angle, torque / max(vehicle.drive.axle_torque_nm, torque), 0.0)


def braking_to_stop(vehicle: Vehicle, steering_angle: float, speed: float) -> float:
    """The brake, from 0 to 1, that stops the car soon without spinning it in a corner."""
    cornering = speed**2 * abs(math.tan(steering_angle)) / vehicle.wheelbase_m
    spare = max(0.85 - cornering / vehicle.grip_mps2, 0.3)
    return min(spare * vehicle.grip_mps2 / vehicle.brakes.deceleration_mps2, 1.0)
