"""The FS-AI limits and the steering rack. Every request passes through here, whoever sent it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import RPM_PER_RAD_PER_S, Vehicle


class Limits(NamedTuple):
    max_steer: float
    steer_step: float
    steer_per_tick: float
    wheel_radius: float
    axle_torque: float
    axle_power: float
    front_driven: float  # 1 or 0
    rear_driven: float
    reverse_speed: float  # of the wheels, in rad/s


def limits_of(vehicle: Vehicle) -> Limits:
    drive = vehicle.drive
    return Limits(
        max_steer=vehicle.max_steer_rad,
        steer_step=math.radians(vehicle.steering.step_deg),
        steer_per_tick=vehicle.steering.rate_rad_per_s * TICK_S,
        wheel_radius=vehicle.wheel_radius_m,
        axle_torque=drive.axle_torque_nm,
        axle_power=(drive.max_power_w or math.inf) / drive.axle_count,
        front_driven=float(drive.axles != "rear"),
        rear_driven=float(drive.axles != "front"),
        reverse_speed=drive.reverse_rpm / RPM_PER_RAD_PER_S,
    )


def torque_caps_of(vehicle: Vehicle) -> Floats:
    """Rows of (wheel speed in rad/s, torque cap above it), the motor's top speed included."""
    caps = [*vehicle.drive.torque_caps, (vehicle.drive.max_rpm, 0.0)]
    return np.array([(rpm / RPM_PER_RAD_PER_S, torque) for rpm, torque in caps])


@inline
def limit_steer(limits: Limits, request: float) -> float:
    stepped: float = np.rint(request / limits.steer_step) * limits.steer_step
    return min(max(stepped, -limits.max_steer), limits.max_steer)


@inline
def limit_pedals(limits: Limits, throttle: float, brake: float) -> tuple[float, float]:
    """Any brake request zeroes the torque."""
    brake = min(max(brake, 0.0), 1.0)
    least = -1.0 if limits.reverse_speed > 0.0 else 0.0
    return (0.0 if brake > 0.0 else min(max(throttle, least), 1.0)), brake


@inline
def turn_rack(limits: Limits, steer: float, target: float) -> float:
    return min(max(target, steer - limits.steer_per_tick), steer + limits.steer_per_tick)


@inline
def requested_torque(limits: Limits, throttle: float, wheel_speed: float) -> float:
    """On one driven axle, before the caps by speed."""
    torque = min(throttle * limits.axle_torque, limits.axle_power / max(wheel_speed, 1e-6))
    return max(torque, 0.0) if wheel_speed < -limits.reverse_speed else torque
