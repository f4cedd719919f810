"""The dynamic single-track model, blended with the kinematic one at low speed.

State: the pose and body-frame velocity of the rear axle's centre. Actuation: the front wheels'
angle, and the motors' force and the brake on each axle. Nothing here branches on the state, so
that a loop over cars compiles to vector instructions.
"""

import math
from typing import NamedTuple

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline
from fsai_sim.support.trigonometry import cos_and_sin, wrap
from fsai_sim.vehicle.chassis import Chassis, Motion, front_axle_load
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
from fsai_sim.vehicle.tyres import MIN_ROLLING_MPS, axle_force

KINEMATIC_BELOW_MPS = 1.5
DYNAMIC_ABOVE_MPS = 3.5
_MAX_STEP_TIMES_RATE = 2.0  # RK4 diverges past 2.78


class Actuation(NamedTuple):
    steer: float
    front_drive: float  # N
    rear_drive: float
    front_brake: float  # 0..1
    rear_brake: float
    grip_scale: float
    mass_scale: float


class Axles(NamedTuple):
    """What stays constant over one substep."""

    cos_steer: float
    sin_steer: float
    front_limit: float
    rear_limit: float
    front_push: float
    rear_push: float
    per_mass: float
    per_inertia: float
    front_spare: float  # see `axle_force`
    rear_spare: float


def substeps_for(vehicle: Vehicle) -> int:
    return math.ceil(fastest_rate(vehicle) * TICK_S / _MAX_STEP_TIMES_RATE)


def fastest_rate(vehicle: Vehicle) -> float:
    """In 1/s, of the fastest lateral mode, which peaks at one end of the speeds."""
    top_speed = max(vehicle.drive.max_rpm / vehicle.rpm_per_mps, MIN_ROLLING_MPS)
    load_per_speed = max(
        (vehicle.mass_kg * GRAVITY + vehicle.downforce_kg_per_m * speed**2) / speed
        for speed in (MIN_ROLLING_MPS, top_speed)
    )
    damping = max(tyre.B * tyre.C * tyre.D for tyre in vehicle.axle_tyres) * load_per_speed
    lever = max(vehicle.cog_to_front_m, vehicle.cog_to_rear_m)
    return damping * max(1 / vehicle.mass_kg, lever**2 / vehicle.yaw_inertia_kgm2)


@inline
def load_axles(car: Chassis, now: Motion, inputs: Actuation) -> Axles:
    mass = car.mass * inputs.mass_scale
    load, front = front_axle_load(car, now, mass)
    rear = load - front
    front_braking = inputs.front_brake * car.braking * car.mass * car.front_braking
    rear_braking = inputs.rear_brake * car.braking * car.mass * (1.0 - car.front_braking)
    forwards = 1.0 if now.vx >= 0.0 else -1.0
    per_mass = 1.0 / mass
    cos_steer, sin_steer = cos_and_sin(inputs.steer)
    return Axles(
        cos_steer,
        sin_steer,
        car.tyre.friction * inputs.grip_scale * front,
        car.rear_tyre.friction * inputs.grip_scale * rear,
        inputs.front_drive - forwards * (front_braking + car.rolling * front),
        inputs.rear_drive - forwards * (rear_braking + car.rolling * rear),
        per_mass,
        per_mass * (car.mass / car.inertia),
        1.0,
        1.0,
    )


@inline
def rates(car: Chassis, axles: Axles, u: float, v: float, r: float) -> tuple[float, float, float]:
    """Derivatives of u, v (velocity of the centre of gravity) and r (yaw rate)."""
    c, s = axles.cos_steer, axles.sin_steer
    v_front = v + car.to_front * r
    rolling, sliding = c * u + s * v_front, c * v_front - s * u
    along, across = axle_force(
        car.tyre, axles.front_limit, axles.front_push, rolling, sliding, axles.front_spare
    )
    front_x, front_y = c * along - s * across, s * along + c * across
    rear_x, rear_y = axle_force(
        car.rear_tyre, axles.rear_limit, axles.rear_push, u, v - car.to_rear * r, axles.rear_spare
    )
    return (
        (front_x + rear_x - car.drag * u * abs(u)) * axles.per_mass + r * v,
        (front_y + rear_y) * axles.per_mass - r * u,
        (car.to_front * front_y - car.to_rear * rear_y) * axles.per_inertia,
    )


@inline
def _kinematic_step(
    car: Chassis, axles: Axles, u: float, v: float, r: float, dt: float
) -> tuple[float, float, float]:
    """Roll without slip, or get as near to it as the tyres' grip allows in this step."""
    push = min(max(axles.front_push, -axles.front_limit), axles.front_limit)
    push += min(max(axles.rear_push, -axles.rear_limit), axles.rear_limit)
    rolling_u = u + dt * (push - car.drag * u * abs(u)) * axles.per_mass
    # Brakes and friction stop the car; they never send it the other way.
    rolling_u = max(rolling_u, 0.0) if u >= 0.0 else min(rolling_u, 0.0)
    rolling_r = rolling_u * axles.sin_steer / (axles.cos_steer * (car.to_front + car.to_rear))
    rolling_v = rolling_r * car.to_rear
    excess_u, excess_v = u + dt * r * v - rolling_u, v - dt * r * u - rolling_v
    reach = dt * (axles.front_limit + axles.rear_limit) * axles.per_mass
    needed = math.sqrt(excess_u * excess_u + excess_v * excess_v)
    left = max(needed - reach, 0.0) / max(needed, reach)
    return (
        rolling_u + left * excess_u,
        rolling_v + left * excess_v,
        rolling_r + left * (r - rolling_r),
    )


@inline
def cog_velocity(car: Chassis, now: Motion) -> tuple[float, float, float]:
    return now.vx, now.vy + car.to_rear * now.yaw_rate, now.yaw_rate


@inline
def blend(
    car: Chassis, axles: Axles, now: Motion, dynamic: tuple[float, float, float], dt: float
) -> Motion:
    """The motion after a substep, given the velocities that integrating `rates` arrived at."""
    u, v, r = cog_velocity(car, now)
    speed = math.sqrt(u * u + now.vy * now.vy)
    w = (speed - KINEMATIC_BELOW_MPS) * (1.0 / (DYNAMIC_ABOVE_MPS - KINEMATIC_BELOW_MPS))
    w = min(max(w, 0.0), 1.0)
    dynamic_u, dynamic_v, dynamic_r = dynamic
    rolling_u, rolling_v, rolling_r = _kinematic_step(car, axles, u, v, r, dt)
    next_u = w * dynamic_u + (1.0 - w) * rolling_u
    next_v = w * dynamic_v + (1.0 - w) * rolling_v
    next_r = w * dynamic_r + (1.0 - w) * rolling_r

    mean_u, mean_v, mean_r = 0.5 * (u + next_u), 0.5 * (v + next_v), 0.5 * (r + next_r)
    mean_vy = mean_v - car.to_rear * mean_r
    c, s = cos_and_sin(now.yaw + 0.5 * dt * mean_r)
    return Motion(
        now.x + dt * (c * mean_u - s * mean_vy),
        now.y + dt * (s * mean_u + c * mean_vy),
        wrap(now.yaw + dt * mean_r),
        next_u,
        next_v - car.to_rear * next_r,
        next_r,
        (next_u - u) * (1.0 / dt) - mean_r * mean_v,
        (next_v - v) * (1.0 / dt) + mean_r * mean_u,
    )
