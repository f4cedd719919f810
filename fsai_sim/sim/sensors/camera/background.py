"""The sky, and a ground whose texture is fixed to the track."""

import math
from typing import Any

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from fsai_sim.sim.sensors.camera.drawing import Canvas, View, first_ray
from fsai_sim.sim.sensors.scene.paints import ASPHALT
from fsai_sim.support.compiling import inline, kernel

_TEXELS = 512  # along each side of a tile; a power of two
_GRAIN_TEXEL_M, _PATCH_TEXEL_M = 0.025, 0.1
_REPEATS_M = _TEXELS * _PATCH_TEXEL_M
_GRAIN_FADES_M, _PATCHES_FADE_M = 0.25, 4.0  # at this much ground a pixel, so that neither shimmers
_TEXTURED_M = 1000.0
_HORIZON, _ZENITH = (205.0, 215.0, 225.0), (125.0, 165.0, 215.0)
_GROUND, _HAZE_M, _HAZY_RISE = tuple(map(float, ASPHALT[:3])), 400.0, 0.67
_ZERO, _ONE = float32(0), float32(1)


def ground_tiles(rng: np.random.Generator) -> NDArray[np.int8]:
    """The brightness of the grain and of the patches: blurred noise that joins up at its edges."""
    tiles = np.empty((2, _TEXELS**2), np.int8)
    for tile, blur_texels, contrast in zip(tiles, (0.7, 5.0), (7.0, 6.0), strict=True):
        noise = gaussian_filter(rng.standard_normal((_TEXELS, _TEXELS)), blur_texels, mode="wrap")
        tile[:] = np.rint(noise.ravel() * contrast / noise.std())
    return tiles


@inline
def _texel(east: float32, north: float32, size: float) -> int:
    per_m, last = float32(1 / size), _TEXELS - 1
    return int((int32(east * per_m) & last) * _TEXELS + (int32(north * per_m) & last))


@inline
def _faded(covered: float32, gone_at: float) -> float32:
    return max(_ONE - covered * float32(1 / gone_at), _ZERO)


@inline
def _paint(row: NDArray[np.uint8], column: int, is_sky: Any, grey: float32, haze: float32) -> None:
    for channel in range(3):
        own = float32(_ZENITH[channel]) if is_sky else float32(_GROUND[channel]) + grey
        level = own + haze * (float32(_HORIZON[channel]) - own)
        row[np.uint64(3 * column + channel)] = int32(level)


@kernel
def draw_background(view: View, tiles: NDArray[np.int8], canvas: Canvas) -> None:
    """A row takes several passes in single precision, so that all but the look-ups vectorise."""
    depth, (height, width) = canvas.depth, canvas.depth.shape
    # The tiles repeat, so move to where every textured place is small and positive.
    x = float32(view.origin[0] % _REPEATS_M + 200 * _REPEATS_M)
    y = float32(view.origin[1] % _REPEATS_M + 200 * _REPEATS_M)
    z, per_pixel = float32(view.origin[2]), float32(1 / view.focal)
    right_x, right_y = float32(view.right[0]), float32(view.right[1])
    right_z = float32(view.right[2])
    grains, patches = np.empty(width, int32), np.empty(width, int32)
    for row in range(height):
        ray, colour, depths = first_ray(view, row, height, width), canvas.colour[row], depth[row]
        first_x, first_y, first_z = float32(ray[0]), float32(ray[1]), float32(ray[2])
        if min(first_z, first_z + width * per_pixel * right_z) > 1e-6:  # it is all sky
            for column in range(width):
                rise = first_z + float32(int32(column)) * per_pixel * right_z
                depths[column] = math.inf
                _paint(colour, column, True, _ZERO, _faded(rise, _HAZY_RISE))
            continue
        for column in range(width):
            aside = float32(int32(column)) * per_pixel
            rise = first_z + aside * right_z
            depths[column] = -z / rise if rise < _ZERO else float32(math.inf)
            far = min(depths[column], float32(_TEXTURED_M))
            east = x + far * (first_x + aside * right_x)
            north = y + far * (first_y + aside * right_y)
            grains[column] = _texel(east, north, _GRAIN_TEXEL_M)
            patches[column] = _texel(east, north, _PATCH_TEXEL_M)
        for column in range(width):
            grains[column] = tiles[0, np.uint32(grains[column])]
            patches[column] = tiles[1, np.uint32(patches[column])]
        for column in range(width):
            rise, far = first_z + float32(int32(column)) * per_pixel * right_z, depths[column]
            covered, is_sky = far * far * (per_pixel / z), rise >= _ZERO
            grey = float32(grains[column]) * _faded(covered, _GRAIN_FADES_M)
            grey += float32(patches[column]) * _faded(covered, _PATCHES_FADE_M)
            haze = min(far * float32(1 / _HAZE_M), float32(0.5))
            _paint(colour, column, is_sky, grey, _faded(rise, _HAZY_RISE) if is_sky else haze)
