"""Polynomial trigonometry, good to 1e-10. Calls to libm would keep a loop from vectorising."""

import math

import numpy as np

from fsai_sim.support.compiling import inline


@inline
def _sin(angle: float) -> float:
    """For -pi <= angle <= pi."""
    size = abs(angle)
    t = math.copysign(min(size, math.pi - size), angle)
    t2 = t * t
    t4 = t2 * t2
    high = (-0.000198408905769 + 2.75264634092e-06 * t2) - 2.39068340103e-08 * t4
    return t + t * t2 * ((-0.166666666307 + 0.00833333129081 * t2) + t4 * high)


@inline
def wrap(angle: float) -> float:
    turns: float = np.rint(angle * (1.0 / math.tau))
    return angle - math.tau * turns


@inline
def cos_and_sin(angle: float) -> tuple[float, float]:
    wrapped = wrap(angle)
    return _sin(0.5 * math.pi - abs(wrapped)), _sin(wrapped)


@inline
def angle_of(x: float, y: float) -> float:
    """`atan2(y, x)`, good to 1e-7."""
    along, across = abs(x), abs(y)
    t = min(along, across) / max(along, across, 1e-300)
    t2 = t * t
    t4 = t2 * t2
    low = (0.999999882 - 0.3333181266 * t2) + t4 * (0.1996696183 - 0.1400329018 * t2)
    high = (0.09868865458 - 0.05882975314 * t2) + t4 * (0.0237805186 - 0.004559791986 * t2)
    angle = t * (low + t4 * t4 * high)
    angle = 0.5 * math.pi - angle if across > along else angle
    return math.copysign(math.pi - angle if x < 0.0 else angle, y)
