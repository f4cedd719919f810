"""The vehicle model's prediction over one stage of the horizon, and its slopes.

State z: the rear axle's pose (x, y, yaw), its velocity in the body frame (vx, vy, yaw rate), and
the steering angle. Controls u: the steering rate, and the pedals' force as an acceleration.
`predict` is z' = f(z, u); `linearise` gives df/dz and df/du, by forward differences.
"""

import math

from fsai_sim.stack.vehicle_limits import VehicleLimits
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.chassis import Motion

X, Y, YAW, VX, VY, YAW_RATE, STEER = range(7)
STATES = 7
RATE, PUSH = 0, 1  # the controls: of the steering, and the pedals' force as an acceleration
_SUBSTEP_S = 0.021
_NUDGE = 1e-4

State = tuple[float, float, float, float, float, float, float]


@inline
def predict(car: VehicleLimits, z: State, rate: float, push: float, dt: float) -> State:
    substeps = math.ceil(dt / _SUBSTEP_S)
    h = dt / substeps
    now = Motion(z[X], z[Y], z[YAW], z[VX], z[VY], z[YAW_RATE], 0.9 * push, 0.0)
    for substep in range(substeps):
        steer = z[STEER] + rate * h * (substep + 0.5)
        now = car.model.predict_motion(car.limits, now, steer, push, 1.0, h)
    yaw = z[YAW] + (now.yaw - z[YAW] + math.pi) % math.tau - math.pi
    return now.x, now.y, yaw, now.vx, now.vy, now.yaw_rate, z[STEER] + rate * dt


@inline
def linearise(
    car: VehicleLimits, z: Floats, u: Floats, dt: float, after: Floats, slopes: Floats
) -> None:
    """Fills the state `after` the stage, and its slopes by each state and then each control."""
    for row in range(STATES):
        slopes[row, X] = slopes[row, Y] = slopes[row, YAW] = 0.0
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
        moved = predict(car, state, rate, u[PUSH] + _NUDGE * (nudged == STATES + PUSH), dt)
        for row in range(STATES):
            if nudged == YAW:
                after[row] = moved[row]
            else:
                slopes[row, nudged] = (moved[row] - after[row]) / _NUDGE
    slopes[X, X] = slopes[Y, Y] = slopes[YAW, YAW] = 1.0
    slopes[X, YAW], slopes[Y, YAW] = -after[Y], after[X]
    after[X] += z[X]
    after[Y] += z[Y]
