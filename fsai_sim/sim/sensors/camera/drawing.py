"""Draws each solid over the pixels that it may cover, and finds what still shows of each cone."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sim.sensors.scene.paints import finish_at
from fsai_sim.sim.sensors.scene.solids import (
    NOT_A_CONE,
    Shape,
    Solids,
    Vector,
    dot,
    facing,
    in_axes_of,
    meet,
    moved,
    shape_of,
)
from fsai_sim.support.compiling import inline, kernel

Singles = NDArray[np.float32]

_SUN = -0.48, 0.36, 0.8
_AMBIENT, _SUNLIGHT = 0.72, 0.28


class View(NamedTuple):
    """In the track's frame."""

    origin: Vector
    right: Vector
    down: Vector
    forward: Vector
    focal: float


class Canvas(NamedTuple):
    colour: NDArray[np.uint8]  # (height, 3 * width): the loops over a flat row vectorise
    depth: Singles
    cones: NDArray[np.int32]  # which one each pixel shows, within the solids' windows


@inline
def first_ray(view: View, row: int, height: int, width: int) -> Vector:
    """Through the row's first pixel, and one unit deep."""
    ray = moved(view.forward, view.down, (row - (height - 1) / 2) / view.focal)
    return moved(ray, view.right, -(width - 1) / 2 / view.focal)


@inline
def _span(shape: Shape, view: View, axis: Vector, pixels: int) -> tuple[int, int]:
    """The pixels along one axis of the image that the box around a solid may cover.

    A corner behind the camera opens the span on its side.
    """
    low, high, length, width = math.inf, -math.inf, shape.half_length, shape.half_width
    for step in range(16):  # the corners in front, then those behind
        corner = moved(shape.foot, view.origin, -1.0)
        corner = moved(corner, shape.along, length if step & 1 else -length)
        corner = moved(corner, shape.across, width if step & 2 else -width)
        corner = moved(corner, shape.axis, shape.height if step & 4 else 0.0)
        aside, deep = dot(corner, axis), dot(corner, view.forward)
        if step < 8 and deep > 0:
            low, high = min(low, aside / deep), max(high, aside / deep)
        elif step >= 8 and deep <= 0 and low <= high:
            low = -1e9 if aside < low * deep else low
            high = 1e9 if aside > high * deep else high
    middle = (pixels - 1) / 2
    first = min(max(middle + view.focal * low, 0.0), pixels)
    return math.ceil(first), math.floor(min(max(middle + view.focal * high + 1, 0.0), pixels))


@kernel
def draw_solids(view: View, solids: Solids, canvas: Canvas, windows: NDArray[np.int64]) -> None:
    """Each solid's row of `windows` is set to the left, top, right and bottom of what was tried."""
    colour, depth, cones = canvas
    height, width = depth.shape
    for index in range(len(solids)):
        shape = shape_of(solids[index])
        left, right = _span(shape, view, view.right, width)
        top, bottom = _span(shape, view, view.down, height) if left < right else (0, 0)
        windows[index, 0], windows[index, 1] = left, top
        windows[index, 2], windows[index, 3] = right, bottom
        for row in range(top, bottom):
            for column in range(left, right):
                cones[row, np.uint64(column)] = NOT_A_CONE
    for index in range(len(solids)):
        solid, window = solids[index], windows[index]
        left, top, right, bottom = window[0], window[1], window[2], window[3]
        if top >= bottom:
            continue
        shape = shape_of(solid)
        start = in_axes_of(shape, moved(view.origin, shape.foot, -1.0))
        rightwards, sun = in_axes_of(shape, view.right), in_axes_of(shape, _SUN)
        for row in range(top, bottom):
            first = in_axes_of(shape, first_ray(view, row, height, width))
            for column in range(left, right):
                hit = meet(shape, start, moved(first, rightwards, column * (1 / view.focal)), 0.0)
                if hit.distance < depth[row, column]:
                    finish = finish_at(solid.paint, hit.level, shape.top_radius > 0)
                    light = _AMBIENT + _SUNLIGHT * facing(hit, sun)
                    colour[row, 3 * column] = int(light * finish.red)
                    colour[row, 3 * column + 1] = int(light * finish.green)
                    colour[row, 3 * column + 2] = int(light * finish.blue)
                    depth[row, column], cones[row, column] = hit.distance, solid.cone


@kernel
def shrink_to_visible(
    boxes: NDArray[np.int64], which: NDArray[np.int64], cones: NDArray[np.int32]
) -> None:
    """Each box closes in on the pixels that show its cone. With none, its right is 0."""
    for index in range(len(boxes)):
        (top, left), right, bottom = cones.shape, 0, 0
        for row in range(boxes[index, 1], boxes[index, 3]):
            for column in range(boxes[index, 0], boxes[index, 2]):
                if cones[row, column] == which[index]:
                    left, top = min(left, column), min(top, row)
                    right, bottom = max(right, column + 1), row + 1
        boxes[index, 0], boxes[index, 1] = left, top
        boxes[index, 2], boxes[index, 3] = right, bottom
