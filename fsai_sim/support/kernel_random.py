"""Random draws inside kernels. Each car owns its stream, so threads change no result."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.random_streams import random_stream

RngStates = NDArray[np.uint64]
_NOISE_TABLE = 1 << 14


def new_rng_states(seed: int, count: int) -> RngStates:
    # The stream's name decides the draws, so stored runs repeat only while it stays.
    return random_stream(seed, "dice").integers(2**64, size=count, dtype=np.uint64)


def noise_table(seed: int, run: int) -> Floats:
    """Standard normal draws. Reading `run` of them from a random place beats drawing anew."""
    return random_stream(seed, "noise").standard_normal(_NOISE_TABLE + run)


@inline
def uniform(rng_states: RngStates, i: int, low: float, high: float) -> float:
    """The top bits of a 64-bit linear congruential generator, with Knuth's MMIX constants."""
    rng_states[i] = rng_states[i] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return low + (high - low) * (float(rng_states[i] >> np.uint64(11)) * 2.0**-53)


@inline
def pick(rng_states: RngStates, i: int, count: int) -> int:
    return int(uniform(rng_states, i, 0.0, count))


@inline
def noise_offset(rng_states: RngStates, i: int) -> int:
    return pick(rng_states, i, _NOISE_TABLE)
