"""The FS-AI limits and the steering rack. Every request passes through here, whoever sent it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.support.clock import TICK_S, to_ticks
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
    steer_gain: float
    steer_offset: float
    steer_lag: float  # each lag is the share of a step that is still to come after one tick
    drive_lag: float
    brake_lag: float
    drive_delay: int  # in ticks
    brake_delay: int


def lag_of(time_constant_s: float) -> float:
    return math.exp(-TICK_S / time_constant_s) if time_constant_s else 0.0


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
        steer_gain=float(vehicle.steering.gain),
        steer_offset=math.radians(vehicle.steering.offset_deg),
        steer_lag=lag_of(vehicle.steering.lag_s),
        drive_lag=lag_of(drive.lag_s),
        brake_lag=lag_of(vehicle.brakes.lag_s),
        drive_delay=to_ticks(drive.delay_s),
        brake_delay=to_ticks(vehicle.brakes.delay_s),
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
def turn_rack(limits: Limits, steer: float, request: float) -> float:
    target = limits.steer_gain * request + limits.steer_offset
    target += limits.steer_lag * (steer - target)
    return min(max(target, steer - limits.steer_per_tick), steer + limits.steer_per_tick)


@inline
def requested_torque(limits: Limits, throttle: float, wheel_speed: float) -> float:
    """On one driven axle, before the caps by speed."""
    torque = min(throttle * limits.axle_torque, limits.axle_power / max(wheel_speed, 1e-6))
    return max(torque, 0.0) if wheel_speed < -limits.reverse_speed else torque
