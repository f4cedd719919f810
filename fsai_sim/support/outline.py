"""A car's body as a rectangle, against points and lines."""

from typing import NamedTuple

from fsai_sim.support.compiling import inline


class Outline(NamedTuple):
    nose: float  # ahead of the rear axle
    tail: float  # behind it
    half_width: float


@inline
def touches_segment(
    outline: Outline, cos: float, sin: float, x1: float, y1: float, x2: float, y2: float
) -> bool:
    """The ends are measured from the rear axle. They touch unless an axis separates them."""
    half_length, half_width = 0.5 * (outline.nose + outline.tail), outline.half_width
    mid_x, mid_y, half_x, half_y = (
        0.5 * (x1 + x2),
        0.5 * (y1 + y2),
        0.5 * (x2 - x1),
        0.5 * (y2 - y1),
    )
    along = cos * mid_x + sin * mid_y - 0.5 * (outline.nose - outline.tail)
    across = cos * mid_y - sin * mid_x
    span_along, span_across = cos * half_x + sin * half_y, cos * half_y - sin * half_x
    reach = half_length * abs(span_across) + half_width * abs(span_along)
    return (
        (abs(along) <= half_length + abs(span_along))
        & (abs(across) <= half_width + abs(span_across))
        & (abs(along * span_across - across * span_along) <= reach)
    )
