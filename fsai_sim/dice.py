"""Random draws inside kernels. Each car owns its stream, so threads change no result."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.geometry import Floats
from fsai_sim.jit import inline
from fsai_sim.seeds import random_stream

Dice = NDArray[np.uint64]
_NOISE_TABLE = 1 << 14


def new_dice(seed: int, count: int) -> Dice:
    return random_stream(seed, "dice").integers(2**64, size=count, dtype=np.uint64)


def noise_table(seed: int, run: int) -> Floats:
    """Standard normal draws. Reading `run` of them from a random place beats drawing anew."""
    return random_stream(seed, "noise").standard_normal(_NOISE_TABLE + run)


@inline
def uniform(dice: Dice, i: int, low: float, high: float) -> float:
    """The top bits of a 64-bit linear congruential generator, with Knuth's MMIX constants."""
    dice[i] = dice[i] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return low + (high - low) * (float(dice[i] >> np.uint64(11)) * 2.0**-53)


@inline
def pick(dice: Dice, i: int, count: int) -> int:
    return int(uniform(dice, i, 0.0, count))


@inline
def noise_offset(dice: Dice, i: int) -> int:
    return pick(dice, i, _NOISE_TABLE)
