"""The two shapes that a scene is made of, and where a ray meets them."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline

Vector = tuple[float, float, float]
Solids = NDArray[Any]  # of SOLID
NOT_A_CONE = -1

# A box, or a round taper with flat ends. Its axis rises from the middle of its foot at x, y, z,
# and leans from the vertical towards `heading`.
SOLID = np.dtype(
    [
        *((name, float) for name in ("x", "y", "z", "heading", "lean")),
        *((name, float) for name in ("half_length", "half_width", "height")),
        ("top_radius", float),  # zero for a box; a taper narrows to it from `half_width`
        ("paint", np.int64),
        ("cone", np.int64),  # the index of the cone that it is part of
    ]
)


class Shape(NamedTuple):
    """A solid with its axes worked out."""

    foot: Vector
    along: Vector
    across: Vector
    axis: Vector
    half_length: float
    half_width: float
    height: float
    top_radius: float


class Hit(NamedTuple):
    distance: float  # in lengths of the ray's direction; inf for a miss
    normal: Vector  # in the solid's axes, of any length
    level: float  # from 0 at the solid's foot to 1 at its top


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def moved(point: Vector, direction: Vector, distance: float) -> Vector:
    x, y, z = direction
    return point[0] + distance * x, point[1] + distance * y, point[2] + distance * z


@inline
def shape_of(solid: Any) -> Shape:
    cos, sin = math.cos(solid.heading), math.sin(solid.heading)
    upright, tipped = math.cos(solid.lean), math.sin(solid.lean)
    return Shape(
        (solid.x, solid.y, solid.z),
        (cos * upright, sin * upright, -tipped),
        (-sin, cos, 0.0),
        (cos * tipped, sin * tipped, upright),
        solid.half_length,
        solid.half_width,
        solid.height,
        solid.top_radius,
    )


@inline
def in_axes_of(shape: Shape, vector: Vector) -> Vector:
    return dot(vector, shape.along), dot(vector, shape.across), dot(vector, shape.axis)


@inline
def _between(start: float, step: float, low: float, high: float) -> tuple[float, float]:
    """Where a ray enters and leaves the space between two planes."""
    per_step = 1 / (step if step != 0 else 1e-30)
    a, b = (low - start) * per_step, (high - start) * per_step
    return min(a, b), max(a, b)


@inline
def meet(shape: Shape, start: Vector, direction: Vector, grown: float) -> Hit:
    """The ray is in the solid's axes, from its foot. The solid is larger all round by `grown`."""
    (x, y, z), (dx, dy, dz) = start, direction
    enter, leave = _between(z, dz, -grown, shape.height + grown)
    normal = 0.0, 0.0, -dz
    if shape.top_radius > 0:
        slope = (shape.top_radius - shape.half_width) / shape.height
        radius, widening = shape.half_width + grown + slope * z, slope * dz
        a = dx * dx + dy * dy - widening * widening
        b = x * dx + y * dy - radius * widening
        square = b * b - a * (x * x + y * y - radius * radius)
        if square < 0:
            return Hit(math.inf, normal, 0.0)
        side, far_side = (-b - math.sqrt(square)) / a, (-b + math.sqrt(square)) / a
        # A ray that is steeper than the side crosses it once; the other root is past the apex.
        if a < 0 and widening > 0:
            far_side = math.inf
        elif a < 0:
            side = -math.inf
        if side > enter:
            enter, normal = (
                side,
                (x + side * dx, y + side * dy, -slope * (radius + side * widening)),
            )
        leave = min(leave, far_side)
    else:
        end, far_end = _between(x, dx, -shape.half_length - grown, shape.half_length + grown)
        side, far_side = _between(y, dy, -shape.half_width - grown, shape.half_width + grown)
        if end > enter:
            enter, normal = end, (-dx, 0.0, 0.0)
        if side > enter:
            enter, normal = side, (0.0, -dy, 0.0)
        leave = min(leave, min(far_end, far_side))
    return Hit(enter if 0 < enter <= leave else math.inf, normal, (z + enter * dz) / shape.height)


@inline
def facing(hit: Hit, direction: Vector) -> float:
    """The cosine between the surface's normal and a unit vector in the solid's axes."""
    return dot(hit.normal, direction) / math.sqrt(dot(hit.normal, hit.normal))
