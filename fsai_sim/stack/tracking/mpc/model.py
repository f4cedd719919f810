"""The simulator's own bicycle model, in longer steps, and its slopes."""

import math

from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.bicycle import (
    Actuation,
    Axles,
    Motion,
    blend,
    cog_velocity,
    load_axles,
    rates,
)
from fsai_sim.vehicle.tyres import MIN_ROLLING_MPS

X, Y, YAW, VX, VY, YAW_RATE, STEER = range(7)
STATES = 7
RATE, PUSH = 0, 1  # the controls: of the steering, and the pedals' force as an acceleration
_SUBSTEP_S = 0.021
_MAX_STEP_TIMES_RATE = 1.2
_NUDGE = 1e-4

State = tuple[float, float, float, float, float, float, float]


@inline
def axles_under(car: VehicleLimits, now: Motion, steer: float, push: float, grip: float) -> Axles:
    limits, chassis = car.limits, car.chassis
    drive = max(push, 0.0) * chassis.mass / (limits.front_driven + limits.rear_driven)
    brake = max(-push, 0.0) / chassis.braking
    inputs = Actuation(
        steer, drive * limits.front_driven, drive * limits.rear_driven, brake, grip, 1.0
    )
    return load_axles(chassis, now, inputs)


@kernel
def predict(
    car: VehicleLimits, grip: float, z: State, rate: float, push: float, dt: float
) -> State:
    chassis, substeps = car.chassis, math.ceil(dt / _SUBSTEP_S)
    h, lever = dt / substeps, max(chassis.to_front, chassis.to_rear)
    now = Motion(z[X], z[Y], z[YAW], z[VX], z[VY], z[YAW_RATE], 0.9 * push, 0.0)
    for substep in range(substeps):
        axles = axles_under(car, now, z[STEER] + rate * h * (substep + 0.5), push, grip)
        u, v, r = cog_velocity(chassis, now)
        du, dv, dr = rates(chassis, axles, u, v, r)
        # A mode too fast for Euler's method is slowed, which keeps its steady state.
        damping = (axles.front_limit + axles.rear_limit) * car.stiffness / max(u, MIN_ROLLING_MPS)
        sideways = min(h, _MAX_STEP_TIMES_RATE / (damping * axles.per_mass))
        turning = min(h, _MAX_STEP_TIMES_RATE / (damping * lever**2 * axles.per_inertia))
        now = blend(chassis, axles, now, (u + h * du, v + sideways * dv, r + turning * dr), h)
    yaw = z[YAW] + (now.yaw - z[YAW] + math.pi) % math.tau - math.pi
    return now.x, now.y, yaw, now.vx, now.vy, now.yaw_rate, z[STEER] + rate * dt


@kernel
def linearise(
    car: VehicleLimits, grip: float, z: Floats, u: Floats, dt: float, after: Floats, slopes: Floats
) -> None:
    """Fills the state `after` the stage, and its slopes by each state and then each control."""
    slopes[:] = 0.0
    for nudged in range(YAW, STATES + 2):  # the pose needs no nudge, so YAW stands for none
        state = (
            0.0,
            0.0,
            z[YAW],
            z[VX] + _NUDGE * (nudged == VX),
            z[VY] + _NUDGE * (nudged == VY),
            z[YAW_RATE] + _NUDGE * (nudged == YAW_RATE),
            z[STEER] + _NUDGE * (nudged == STEER),
        )
        rate = u[RATE] + _NUDGE * (nudged == STATES + RATE)
        moved = predict(car, grip, state, rate, u[PUSH] + _NUDGE * (nudged == STATES + PUSH), dt)
        for row in range(STATES):
            if nudged == YAW:
                after[row] = moved[row]
            else:
                slopes[row, nudged] = (moved[row] - after[row]) / _NUDGE
    slopes[X, X] = slopes[Y, Y] = slopes[YAW, YAW] = 1.0
    slopes[X, YAW], slopes[Y, YAW] = -after[Y], after[X]
    after[X] += z[X]
    after[Y] += z[Y]
