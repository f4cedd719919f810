"""Fourth-order Runge-Kutta over many single-track cars, laid out for vector instructions.

Cars are copied in blocks to a buffer whose rows lie a constant distance apart, which proves to
the compiler that they do not overlap. Each stage is its own short loop over the block, so that
the processor works on several vectors of cars at once, not on one long chain of results.
"""

import numpy as np

from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.actuators import Limits
from fsai_sim.vehicle.chassis import Chassis, Motion
from fsai_sim.vehicle.single_track import Actuation, Axles, blend, cog_velocity, load_axles, rates

_BLOCK = 64
# Rows of the buffer after the fleet's own: the axles, then three sets of (u, v, r).
_AXLES = rows.ROWS
_START, _TRIAL, _END = (_AXLES + len(Axles._fields) + offset for offset in (0, 3, 6))
# Each stage's weight in the result, and how far into the step the next trial lies.
_STAGES = ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0))


@kernel
def move(chassis: Chassis, limits: Limits, state: Floats, substeps: int) -> None:
    """Advance every car by one tick."""
    block = np.empty((_END + 3) * _BLOCK)
    dt = TICK_S / substeps
    for first in range(0, state.shape[1], _BLOCK):
        cars = min(_BLOCK, state.shape[1] - first)
        for row in range(rows.ROWS):
            _copy(state[row, first:], block[row * _BLOCK :], cars)
        for _ in range(substeps):
            for i in range(cars):
                _begin(chassis, limits, block, i)
            for weight, reach in _STAGES:
                for i in range(cars):
                    _stage(chassis, block, i, weight * dt, reach * dt)
            for i in range(cars):
                moved = blend(
                    chassis, _axles(block, i), _motion(block, i), _three(block, _END, i), dt
                )
                _store(block, rows.X, i, moved)
        for row in range(rows.AY + 1):
            _copy(block[row * _BLOCK :], state[row, first:], cars)


@inline
def _copy(source: Floats, target: Floats, count: int) -> None:
    for i in range(count):  # several times faster than numba's slice assignment
        target[i] = source[i]


@inline
def _begin(chassis: Chassis, limits: Limits, block: Floats, i: int) -> None:
    per_radius = 1.0 / limits.wheel_radius
    inputs = Actuation(
        _one(block, rows.STEER, i),
        _one(block, rows.FRONT_TORQUE, i) * per_radius,
        _one(block, rows.REAR_TORQUE, i) * per_radius,
        _one(block, rows.FRONT_BRAKE, i),
        _one(block, rows.REAR_BRAKE, i),
        _one(block, rows.GRIP_SCALE, i),
        _one(block, rows.MASS_SCALE, i),
    )
    now = _motion(block, i)
    _store(block, _AXLES, i, load_axles(chassis, now, inputs))
    velocity = cog_velocity(chassis, now)
    _store(block, _START, i, velocity + velocity + velocity)


@inline
def _stage(chassis: Chassis, block: Floats, i: int, weight: float, reach: float) -> None:
    u, v, r = _three(block, _TRIAL, i)
    du, dv, dr = rates(chassis, _axles(block, i), u, v, r)
    u, v, r = _three(block, _START, i)
    _store(block, _TRIAL, i, (u + reach * du, v + reach * dv, r + reach * dr))
    u, v, r = _three(block, _END, i)
    _store(block, _END, i, (u + weight * du, v + weight * dv, r + weight * dr))


@inline
def _one(block: Floats, row: int, i: int) -> float:
    return float(block[row * _BLOCK + i])


@inline
def _three(block: Floats, row: int, i: int) -> tuple[float, float, float]:
    return _one(block, row, i), _one(block, row + 1, i), _one(block, row + 2, i)


@inline
def _eight(block: Floats, row: int, i: int) -> tuple[float, ...]:
    last_two = _one(block, row + 6, i), _one(block, row + 7, i)
    return _three(block, row, i) + _three(block, row + 3, i) + last_two


@inline
def _motion(block: Floats, i: int) -> Motion:
    return Motion(*_eight(block, rows.X, i))


@inline
def _axles(block: Floats, i: int) -> Axles:
    return Axles(*_eight(block, _AXLES, i))


@inline
def _store(block: Floats, row: int, i: int, values: tuple[float, ...]) -> None:
    for offset in range(len(values)):
        block[(row + offset) * _BLOCK + i] = values[offset]
