"""How a policy of version 4 drives any car: it sees and acts in proportion to the car's limits.

A car with four times the grip takes the same line twice as fast. So speeds are divided by the root
of the grip, and accelerations by the grip, each as a multiple of that of tyres with a D of 0.8.
"""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle

_UNIT_GRIP_MPS2 = 0.8 * GRAVITY
_STEER_RAD_PER_S = 0.92  # at that grip
# The most that a full pedal asks of the grip. One axle has about half of the load.
_ALL_DRIVEN, _ONE_DRIVEN, _BRAKING = 0.75, 0.5, 1.2


class Scaling(NamedTuple):
    """With `UNSCALED`, features and actions stay as they are."""

    speed: float
    downforce: float  # as a share of the weight, at 1 m/s
    throttle: float  # this and the next: what a full pedal gives without downforce, from 0 up
    brake: float


UNSCALED = Scaling(1.0, 0.0, 1.0, 1.0)


def traits_of(vehicle: Vehicle) -> dict[str, float]:
    """What matters of a car to its driver, whatever its mass."""
    mass, drive, steering = vehicle.mass_kg, vehicle.drive, vehicle.steering
    front, rear = vehicle.cog_to_front_m, vehicle.cog_to_rear_m
    return {
        "tyre_friction": vehicle.grip_mps2 / GRAVITY,
        "tyre_stiffness": vehicle.tyre.B * vehicle.tyre.C,
        "downforce_per_m": vehicle.downforce_kg_per_m / mass,
        "drag_per_m": vehicle.drag_kg_per_m / mass,
        "drive_mps2": drive.axle_count * drive.axle_torque_nm / vehicle.wheel_radius_m / mass,
        "front_drive_share": {"rear": 0.0, "all": 0.5, "front": 1.0}[drive.axles],
        "brake_mps2": vehicle.brakes.deceleration_mps2,
        "steering_deg": steering.max_deg,
        "steering_rad_per_s": steering.rate_rad_per_s,
        "steering_delay_s": steering.delay_s + steering.lag_s,
        "wheelbase_m": vehicle.wheelbase_m,
        "front_weight_share": rear / vehicle.wheelbase_m,
        "dynamic_index": vehicle.yaw_inertia_kgm2 / (mass * front * rear),
        "width_m": vehicle.body.width_m,
        "nose_m": vehicle.body.nose_m,
    }


def scaling_of(vehicle: Vehicle) -> Scaling:
    traits, grip = traits_of(vehicle), vehicle.grip_mps2
    traction = grip * (_ALL_DRIVEN if vehicle.drive.axles == "all" else _ONE_DRIVEN)
    return Scaling(
        math.sqrt(grip / _UNIT_GRIP_MPS2),
        traits["downforce_per_m"] / GRAVITY,
        traction / max(traits["drive_mps2"], 1e-6),
        _BRAKING * grip / traits["brake_mps2"],
    )


def steer_rate_of(vehicle: Vehicle) -> float:
    """At an action of 1."""
    return float(min(vehicle.steering.rate_rad_per_s, _STEER_RAD_PER_S * scaling_of(vehicle).speed))


def limits_shown(vehicle: Vehicle) -> Floats:
    """The features that do not change."""
    traits, scaling, drive = traits_of(vehicle), scaling_of(vehicle), vehicle.drive
    top_speed = drive.max_rpm / vehicle.rpm_per_mps
    torque = min([drive.axle_torque_nm, *(cap for _, cap in drive.torque_caps)])
    force = drive.axle_count * torque / vehicle.wheel_radius_m
    force = min(force, (drive.max_power_w or math.inf) / max(top_speed / 2, 1.0))
    usable = {
        "drive_mps2": traits["drive_mps2"] * min(scaling.throttle, 1.0) / vehicle.grip_mps2,
        "brake_mps2": _BRAKING / max(scaling.brake, 1.0),
        "steering_rad_per_s": steer_rate_of(vehicle) / scaling.speed,
        "downforce_per_m": 100 * traits["downforce_per_m"],
        "drag_per_m": 100 * traits["drag_per_m"],
        "drive_at_speed": min(force / vehicle.mass_kg / vehicle.grip_mps2, _ALL_DRIVEN),
    }
    return np.array(list((traits | usable).values()), float)


@inline
def scaled_pedal(scaling: Scaling, pedal: float, speed: float) -> float:
    """From the policy's to the car's."""
    share = scaling.throttle if pedal > 0 else scaling.brake
    return pedal * min(share * (1.0 + scaling.downforce * speed * speed), 1.0)
