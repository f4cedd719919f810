"""The vehicle model's prediction over one stage of the horizon, and its slopes.

State z: the rear axle's pose (x, y, yaw), its velocity in the body frame (vx, vy, yaw rate), and
the steering angle. Controls u: the steering rate, and the pedals' force as an acceleration.
`linearise` gives z' = f(z, u), and df/dz and df/du by forward differences.
"""

import math

import numpy as np

from fsai_sim.stack.vehicle_limits import VehicleLimits, cornering_loads, grip_under
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import wrap
from fsai_sim.vehicle.chassis import Motion
from fsai_sim.vehicle.parameters import GRAVITY

X, Y, YAW, VX, VY, YAW_RATE, STEER = range(7)
STATES = 7
RATE, PUSH = 0, 1  # the controls: of the steering, and the pedals' force as an acceleration
_SUBSTEP_S = 0.021
_NUDGE = 1e-4
# The motion and each nudged copy of it are predicted side by side, in vector instructions.
# Copy i has state or control YAW + i nudged. The pose needs no nudge, so copy 0 has none.
_COPIES = 8


@subkernel
def linearise(
    car: VehicleLimits, z: Floats, u: Floats, dt: float, after: Floats, slopes: Floats
) -> None:
    """Fills the state `after` the stage, and its slopes by each state and then each control."""
    substeps, copies = math.ceil(dt / _SUBSTEP_S), np.empty((8, _COPIES))
    h, steer, rate, push = dt / substeps, z[STEER], u[RATE], u[PUSH]
    load, moved = cornering_loads(car, z[VX], z[VX] * z[YAW_RATE])
    grip = grip_under(car, load / GRAVITY, moved)
    for i in range(_COPIES):
        for row in range(STEER):
            copies[row, i] = 0.0 if row < YAW else z[row] + _NUDGE * (row == YAW + i > YAW)
        copies[6, i], copies[7, i] = 0.9 * (push + _nudge(i, STATES + PUSH)), 0.0  # ax and ay
    for substep in range(substeps):
        for i in range(_COPIES):
            turned = (rate + _nudge(i, STATES + RATE)) * h * (substep + 0.5)
            angle, pushed = steer + _nudge(i, STEER) + turned, push + _nudge(i, STATES + PUSH)
            pose = copies[0, i], copies[1, i], copies[2, i]
            now = Motion(
                *pose, copies[3, i], copies[4, i], copies[5, i], copies[6, i], copies[7, i]
            )
            now = car.model.predict_motion(car.limits, now, angle, pushed, grip, h)
            copies[0, i], copies[1, i], copies[2, i], copies[3, i] = now[:4]
            copies[4, i], copies[5, i], copies[6, i], copies[7, i] = now[4:]
    for i in range(_COPIES):
        copies[YAW, i] = z[YAW] + wrap(copies[YAW, i] - z[YAW])
        copies[STEER, i] = steer + _nudge(i, STEER) + (rate + _nudge(i, STATES + RATE)) * dt
    for row in range(STATES):
        after[row], slopes[row, X], slopes[row, Y] = copies[row, 0], 0.0, 0.0
        for by in range(YAW, STATES + 2):
            slopes[row, by] = (copies[row, by - YAW] - copies[row, 0]) * (1 / _NUDGE)
    slopes[X, X] = slopes[Y, Y] = slopes[YAW, YAW] = 1.0
    slopes[X, YAW], slopes[Y, YAW] = -after[Y], after[X]
    after[X] += z[X]
    after[Y] += z[Y]


@inline
def _nudge(copy: int, of: int) -> float:
    return _NUDGE if YAW + copy == of else 0.0
