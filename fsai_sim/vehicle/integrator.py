"""Fourth-order Runge-Kutta over many single-track cars, laid out for vector instructions.

Each stage is its own short loop over a block of cars, so that the processor works on several
vectors of cars at once, not on one long chain of results.
"""

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.blocks import BLOCK, copy_in, copy_out, four, motion, one, store, three
from fsai_sim.vehicle.chassis import Chassis
from fsai_sim.vehicle.single_track import Actuation, Axles, blend, cog_velocity, load_axles, rates

# Rows of the buffer after the fleet's own: the axles, then three sets of (u, v, r).
_AXLES = rows.ROWS
_START, _TRIAL, _END = (_AXLES + len(Axles._fields) + offset for offset in (0, 3, 6))
# Each stage's weight in the result, and how far into the step the next trial lies.
_STAGES = ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0))


@kernel
def move(chassis: Chassis, limits: Limits, state: Floats, substeps: int) -> None:
    """Advance every car by one tick."""
    block = np.empty((_END + 3) * BLOCK)
    dt = TICK_S / substeps
    for first in range(0, state.shape[1], BLOCK):
        cars = min(BLOCK, state.shape[1] - first)
        copy_in(state, block, first, cars)
        for _ in range(substeps):
            for i in range(cars):
                _begin(chassis, limits, block, i)
            for weight, reach in _STAGES:
                for i in range(cars):
                    _stage(chassis, block, i, weight * dt, reach * dt)
            for i in range(cars):
                moved = blend(
                    chassis, _axles(block, i), motion(block, i), three(block, _END, i), dt
                )
                store(block, rows.X, i, moved)
        copy_out(block, state, first, cars, rows.X, rows.AY + 1)


@inline
def _begin(chassis: Chassis, limits: Limits, block: Floats, i: int) -> None:
    per_radius = 1.0 / limits.wheel_radius
    inputs = Actuation(
        one(block, rows.STEER, i),
        one(block, rows.FRONT_TORQUE, i) * per_radius,
        one(block, rows.REAR_TORQUE, i) * per_radius,
        one(block, rows.FRONT_BRAKE, i),
        one(block, rows.REAR_BRAKE, i),
        one(block, rows.GRIP_SCALE, i),
        one(block, rows.MASS_SCALE, i),
    )
    now = motion(block, i)
    store(block, _AXLES, i, load_axles(chassis, now, inputs)[:8])
    velocity = cog_velocity(chassis, now)
    store(block, _START, i, velocity + velocity + velocity)


@inline
def _stage(chassis: Chassis, block: Floats, i: int, weight: float, reach: float) -> None:
    u, v, r = three(block, _TRIAL, i)
    du, dv, dr = rates(chassis, _axles(block, i), u, v, r)
    u, v, r = three(block, _START, i)
    store(block, _TRIAL, i, (u + reach * du, v + reach * dv, r + reach * dr))
    u, v, r = three(block, _END, i)
    store(block, _END, i, (u + weight * du, v + weight * dv, r + weight * dr))


@inline
def _axles(block: Floats, i: int) -> Axles:
    return Axles(*four(block, _AXLES, i), *four(block, _AXLES + 4, i), 1.0, 1.0)
