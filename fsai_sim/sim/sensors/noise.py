"""The sensors' errors, for races and for training. Each `draw` is a standard normal one."""

from typing import TypeVar

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

_Ranges = TypeVar("_Ranges", float, Floats)


@inline
def wheel_scale(error: float, draw: float) -> float:
    """Drawn once a run, for all four wheels."""
    return 1.0 + error * draw


@inline
def gyro_bias(spread: float, draw: float) -> float:
    """Drawn once a run."""
    return spread * draw


@inline
def measured_speed(speed: float, scale: float, noise: float, draw: float) -> float:
    return scale * speed + noise * draw


@inline
def measured_yaw_rate(yaw_rate: float, bias: float, noise: float, draw: float) -> float:
    return yaw_rate + bias + noise * draw


@inline
def measured_range(distance: _Ranges, noise: float, draw: _Ranges) -> _Ranges:
    """Of one ray or of many. A miss stays infinite."""
    return np.maximum(distance + noise * draw, 0.0)
