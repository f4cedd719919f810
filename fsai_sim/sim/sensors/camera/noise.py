"""A frame's noise. Drawing a million numbers would cost more than the picture does."""

import math

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import kernel

_STARTS = 1 << 16


class FrameNoise:
    """Each row of an image reads a table of draws from its own random place."""

    def __init__(
        self, width: int, pixel_noise: float, depth_noise_per_m: float, rng: np.random.Generator
    ) -> None:
        self._levels = np.rint(rng.normal(0, pixel_noise, _STARTS + 3 * width)).astype(np.int16)
        self._disparities = rng.normal(0, depth_noise_per_m, _STARTS + width).astype(np.float32)

    def add(
        self,
        colour: NDArray[np.uint8],
        depth: NDArray[np.float32],
        depth_range_m: float,
        rng: np.random.Generator,
    ) -> None:
        """In place. Depths beyond the range become inf."""
        starts = rng.integers(_STARTS, size=(2, len(depth)), dtype=np.uint64)
        _add_to_colour(colour.reshape(len(depth), -1), self._levels, starts[0])
        _add_to_depth(depth, self._disparities, starts[1], np.float32(depth_range_m))


@kernel
def _add_to_colour(
    rows: NDArray[np.uint8], levels: NDArray[np.int16], starts: NDArray[np.uint64]
) -> None:
    for row in range(len(rows)):
        start = starts[row]
        for at in range(rows.shape[1]):
            level = np.int16(rows[row, at] + levels[start + np.uint64(at)])
            rows[row, at] = min(max(level, np.int16(0)), np.int16(255))


@kernel
def _add_to_depth(
    depth: NDArray[np.float32],
    disparities: NDArray[np.float32],
    starts: NDArray[np.uint64],
    furthest: np.float32,
) -> None:
    """A stereo camera errs evenly in disparity, which is one over the depth."""
    for row in range(len(depth)):
        start = starts[row]
        for at in range(depth.shape[1]):
            true = depth[row, at]
            measured = true / (np.float32(1) + true * disparities[start + np.uint64(at)])
            is_found = (true <= furthest) & (measured > 0) & (measured <= furthest)
            depth[row, at] = measured if is_found else np.float32(math.inf)
