"""Independent random streams from one seed."""

import zlib

import numpy as np


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has its own stream, so that changing one sensor leaves the others' draws."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
