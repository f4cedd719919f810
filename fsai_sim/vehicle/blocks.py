"""A buffer of a few cars' rows, laid out for vector instructions.

Its rows lie a constant distance apart, which proves to the compiler that they do not overlap.
Indices are unsigned, or numba's test for a negative one would hide that.
"""

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.chassis import Motion

BLOCK = 64


@inline
def copy_in(state: Floats, block: Floats, first: int, cars: int) -> None:
    for row in range(len(state)):
        _copy(state[row, first:], block[row * BLOCK :], cars)


@inline
def copy_out(block: Floats, state: Floats, first: int, cars: int, top: int, count: int) -> None:
    for row in range(top, top + count):
        _copy(block[row * BLOCK :], state[row, first:], cars)


@inline
def _copy(source: Floats, target: Floats, count: int) -> None:
    for i in range(count):  # several times faster than numba's slice assignment
        target[i] = source[i]


@inline
def one(block: Floats, row: int, i: int) -> float:
    return float(block[np.uintp(row * BLOCK + i)])


@inline
def three(block: Floats, row: int, i: int) -> tuple[float, float, float]:
    return one(block, row, i), one(block, row + 1, i), one(block, row + 2, i)


@inline
def four(block: Floats, row: int, i: int) -> tuple[float, float, float, float]:
    first, second, third = three(block, row, i)
    return first, second, third, one(block, row + 3, i)


@inline
def motion(block: Floats, i: int) -> Motion:
    return Motion(*four(block, rows.X, i), *four(block, rows.X + 4, i))


@inline
def store(block: Floats, row: int, i: int, values: tuple[float, ...]) -> None:
    for offset in range(len(values)):
        block[np.uintp((row + offset) * BLOCK + i)] = values[offset]
