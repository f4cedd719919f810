"""What the tyres, motors and steering can do, in the form that planners ask it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.outline import Outline
from fsai_sim.vehicle.actuators import Limits, limits_of, torque_caps_of
from fsai_sim.vehicle.chassis import Chassis, chassis_of, load_transfer_of
from fsai_sim.vehicle.model import VehicleModel, planning_model_of
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle, outline_of
from fsai_sim.vehicle.tyres import slip_for

_BLUR_MPS = 0.8  # over which a step in the torque is spread, for the optimiser's sake
# Past the peak, more steering gives less force, and a linearised plan cannot find its way back.
_NEAR_PEAK_SHARE = 0.995


class VehicleLimits(NamedTuple):
    chassis: Chassis
    limits: Limits
    torque_caps: Floats
    body: Outline
    wheelbase: float
    steer_rate: float
    stiffness: float  # share of the peak force for each radian of slip
    grip_share: float  # of the tyres' limit, that a plan may use
    model: VehicleModel
    transfer: float  # as `load_transfer_of`
    half_track: float
    load_sensitivity: float  # the grip that a tyre loses at twice its static load
    most_slips: tuple[float, float]  # rad, just short of the front and the rear tyres' peaks
    braking_share: float = 1.0  # of `grip_share`, in a straight line


def vehicle_limits_of(vehicle: Vehicle, grip_share: float) -> VehicleLimits:
    front, rear = vehicle.axle_tyres
    return VehicleLimits(
        chassis_of(vehicle),
        limits_of(vehicle),
        np.array(sorted(torque_caps_of(vehicle).tolist())),
        outline_of(vehicle.body),
        float(vehicle.wheelbase_m),
        float(vehicle.steering.rate_rad_per_s),
        float(rear.B * rear.C),
        float(grip_share),
        planning_model_of(vehicle),
        load_transfer_of(vehicle),
        vehicle.wheel_track_m / 2,
        float(vehicle.wheels.load_sensitivity if vehicle.model == "four_wheel" else 0),
        (slip_for(front, _NEAR_PEAK_SHARE), slip_for(rear, _NEAR_PEAK_SHARE)),
    )


@inline
def most_drive(car: VehicleLimits, speed: float) -> float:
    """The motors' push, as an acceleration."""
    limits, caps = car.limits, car.torque_caps
    torque = limits.axle_torque
    for row in range(len(caps)):
        past = (speed - caps[row, 0] * limits.wheel_radius) / (2 * _BLUR_MPS) + 0.5
        torque -= min(max(past, 0.0), 1.0) * max(torque - caps[row, 1], 0.0)
    torque = min(torque, limits.axle_power * limits.wheel_radius / max(speed, 1e-6))
    driven = limits.front_driven + limits.rear_driven
    return float(driven * torque / (limits.wheel_radius * car.chassis.mass))


@inline
def grip_under(car: VehicleLimits, load: float, moved: float) -> float:
    """The share of its friction that an axle keeps, at `load` times its static load.

    `moved` is the share of that load which cornering has moved to the outer wheel.
    """
    return max(1 - car.load_sensitivity * (load * (1 + 4 * moved * moved) - 1), 0.5)


@inline
def cornering_loads(car: VehicleLimits, speed: float, lateral: float) -> tuple[float, float]:
    """The weight and the downforce, as an acceleration, and the share that moves outwards."""
    load = GRAVITY + car.chassis.downforce * speed**2 / car.chassis.mass
    return load, min(car.transfer * abs(lateral) * GRAVITY / load, 0.5)


@inline
def slip_at(car: VehicleLimits, speed: float, lateral: float) -> float:
    """About the rear tyres' slip angle, in steady cornering."""
    chassis = car.chassis
    limit = chassis.rear_tyre.friction * (GRAVITY + chassis.downforce * speed**2 / chassis.mass)
    share = min(max(lateral / limit, -1.0), 1.0)
    cubed = share * share * share
    return (share + 0.4 * cubed + 0.7 * share * (cubed * cubed) ** 2) / car.stiffness


@inline
def demands(
    car: VehicleLimits, speed: float, forward: float, lateral: float, yaw_acceleration: float
) -> tuple[float, float, float]:
    """How much of what a plan may use this takes: of the front tyres, the rear, and the pedals."""
    chassis, limits = car.chassis, car.limits
    load, moved = cornering_loads(car, speed, lateral)
    front_load = (load * chassis.to_rear - forward * chassis.height) / car.wheelbase
    front_load += chassis.aero_shift * (load - GRAVITY)
    front_load = min(max(front_load, 0.05 * load), 0.95 * load)
    push = forward + chassis.drag * speed**2 / chassis.mass + lateral * slip_at(car, speed, lateral)
    if push > 0:
        front_push = push * limits.front_driven / (limits.front_driven + limits.rear_driven)
    else:
        front_push = push * chassis.front_braking
    across = lateral + chassis.to_rear * yaw_acceleration
    turning = chassis.inertia / chassis.mass * yaw_acceleration
    front_across = (across * chassis.to_rear + turning) / car.wheelbase
    front_kept = grip_under(car, front_load * car.wheelbase / (GRAVITY * chassis.to_rear), moved)
    rear_load = load - front_load
    rear_kept = grip_under(car, rear_load * car.wheelbase / (GRAVITY * chassis.to_front), moved)
    front_grip = chassis.tyre.friction * car.grip_share * front_kept
    rear_grip = chassis.rear_tyre.friction * car.grip_share * rear_kept
    pedal = push + chassis.rolling * load
    unequal = 1 + 1.3 * moved  # the inner wheel takes half of the push
    unequal /= car.braking_share if push < 0 else 1.0
    understeer = 2 * moved * car.half_track * abs(lateral) / max(speed * speed, 1.0)
    front_push, push = unequal * front_push, unequal * push
    return (
        math.sqrt(front_push**2 + (front_across * (1 + understeer)) ** 2)
        / (front_grip * front_load),
        math.sqrt((push - front_push) ** 2 + (across - front_across) ** 2)
        / (rear_grip * rear_load),
        1 + max(pedal - most_drive(car, speed), -pedal - chassis.braking) / GRAVITY,
    )


@inline
def most_push(car: VehicleLimits, speed: float, lateral: float) -> tuple[float, float]:
    """The hardest braking and drive that leave a wheel's slip small, as accelerations."""
    chassis, limits = car.chassis, car.limits
    load, moved = cornering_loads(car, speed, lateral)
    if not car.transfer:
        grip = chassis.tyre.friction * load
        return 0.95 * grip, grip * (limits.front_driven + limits.rear_driven) / 2
    inner = max(1 - 2 * moved, 0.3) * grip_under(car, load / GRAVITY * (1 - 2 * moved), 0.0)
    front_load = load * chassis.to_rear / car.wheelbase + chassis.aero_shift * (load - GRAVITY)
    braking = drive = math.inf
    for axle in range(2):
        friction = inner * (chassis.rear_tyre.friction if axle else chassis.tyre.friction)
        most = friction * (load - front_load if axle else front_load)
        gained = friction * chassis.height / car.wheelbase * (2 * axle - 1)  # for each m/s² forward
        driven = limits.rear_driven if axle else limits.front_driven
        driven /= limits.front_driven + limits.rear_driven
        braked = 1 - chassis.front_braking if axle else chassis.front_braking
        braking = min(braking, most / max(braked + gained, 1e-6))
        drive = min(drive, most / max(driven - gained, 1e-6) if driven else math.inf)
    return braking, drive + chassis.rolling * load
