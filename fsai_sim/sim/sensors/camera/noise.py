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
        draws = self._levels, self._disparities
        _add(colour, depth, *draws, starts, np.float32(depth_range_m))


@kernel
def _add(
    colour: NDArray[np.uint8],
    depth: NDArray[np.float32],
    levels: NDArray[np.int16],
    disparities: NDArray[np.float32],
    starts: NDArray[np.uint64],
    furthest: np.float32,
) -> None:
    """A stereo camera errs evenly in disparity, which is one over the depth."""
    for row in range(len(depth)):
        in_levels, in_disparities = starts[0, row], starts[1, row]
        for at in range(colour.shape[1]):
            level = np.int16(colour[row, at] + levels[in_levels + np.uint64(at)])
            colour[row, at] = min(max(level, np.int16(0)), np.int16(255))
        for at in range(depth.shape[1]):
            true = depth[row, at]
            measured = true / (np.float32(1) + true * disparities[in_disparities + np.uint64(at)])
            is_found = (true <= furthest) & (measured > 0) & (measured <= furthest)
            depth[row, at] = measured if is_found else np.float32(math.inf)
