"""What a policy of version 2 sees after its rays and motion. Training and driving share this.

In order: the accelerometer, the front wheels' speed, the flag, what it remembers of the car, and
the nearest cones ahead: three blue, three yellow and two others, each as x and y over 10 m.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.sensors.cone_edges import BLUENESS, SIGHTINGS, X, Y
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

_GROUPS = 0, 3, 6, 8  # where the blue, the yellow and the other cones begin, and the last ends
_NO_CONE = 2.5, 0.0
# What it remembers: running means from which side slip, grip and the steering's errors follow.
_DRIFT, _SPEED, _PULL, _UNDERSTEER, _SLIDE, _CORNERING, _PEAK = range(7)
MEMORY = 7
_DRIFT_S, _SPEED_S, _LEARNING_S, _PEAK_S = 1.0, 0.4, 6.0, 20.0


class Extra(NamedTuple):
    ax: float
    ay: float
    front_speed: float
    flag: float


EXTRA_FEATURES = len(Extra._fields) + MEMORY + 2 * _GROUPS[-1]


@inline
def remember_motion(
    memory: Floats, motion: tuple[float, ...], extra: Extra, wheelbase: float, dt: float
) -> None:
    """`motion` begins with vx, vy, the yaw rate and the steering angle."""
    vx, yaw_rate, steer = motion[0], motion[2], motion[3]
    memory[_SPEED] += dt * (extra.ax + (vx - memory[_SPEED]) / _SPEED_S)
    speed, share = max(memory[_SPEED], 3.0), dt / _LEARNING_S
    memory[_DRIFT] += dt * (extra.ay - yaw_rate * memory[_SPEED] - memory[_DRIFT] / _DRIFT_S)
    unanswered = steer - math.atan(wheelbase * yaw_rate / speed) if vx > 3.0 else memory[_PULL]
    memory[_PULL] += share * (unanswered - memory[_PULL])
    memory[_UNDERSTEER] += share * (unanswered * extra.ay - memory[_UNDERSTEER])
    memory[_SLIDE] += share * (memory[_DRIFT] / speed * extra.ay - memory[_SLIDE])
    memory[_CORNERING] += share * (extra.ay * extra.ay - memory[_CORNERING])
    grip = math.sqrt(extra.ax * extra.ax + extra.ay * extra.ay)
    memory[_PEAK] += (grip - memory[_PEAK]) * (0.3 if grip > memory[_PEAK] else dt / _PEAK_S)


@inline
def observe_extra(
    extra: Extra,
    memory: Floats,
    table: Floats,
    count: int,
    pose: tuple[float, float, float, float],
    features: NDArray[np.float32],
) -> None:
    """`table` has `count` remembered cones, in the frame of the pose: x, y, cos, sin."""
    for index in range(len(extra)):
        features[index] = extra[index]
    for index in range(MEMORY):
        features[len(extra) + index] = memory[index]
    first, (x, y, cos, sin) = len(extra) + MEMORY, pose
    for slot in range(_GROUPS[-1]):
        features[first + 2 * slot], features[first + 2 * slot + 1] = _NO_CONE
    for row in range(count):
        dx, dy = (table[row, X] - x) / 10, (table[row, Y] - y) / 10
        ahead, left = cos * dx + sin * dy, cos * dy - sin * dx
        if ahead < 0.0 or table[row, SIGHTINGS] < 2:
            continue
        group = 0 if table[row, BLUENESS] > 0 else 1 if table[row, BLUENESS] < 0 else 2
        for at in range(first + 2 * _GROUPS[group], first + 2 * _GROUPS[group + 1], 2):
            held_ahead, held_left = float(features[at]), float(features[at + 1])
            if ahead * ahead + left * left < held_ahead * held_ahead + held_left * held_left:
                features[at], features[at + 1] = ahead, left
                ahead, left = held_ahead, held_left
