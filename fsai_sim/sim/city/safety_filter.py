"""Checks each car's choice against the cars that it tracks. It reads only the policy's inputs.

A choice is safe if the car can follow it for one period, then brake to rest, clear of every
tracked car, whether that one brakes at once or first speeds up for a period. Where all cars keep
to this, braking stays safe for each.
"""

import math

import numpy as np

from fsai_sim.inputs.readings import Features
from fsai_sim.sim.city.forecast import Handling, forecast_other, forecast_own, handling_of
from fsai_sim.sim.city.motion import drive_of
from fsai_sim.sim.city.settings import (
    AT_REST_MPS,
    FORWARD,
    IDLE,
    INPUTS_A_CAR,
    UNIT_M,
    WorldSettings,
)
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices

_MARGIN_M = 0.2
# The sensor does not see behind. So a car backs slowly, and leaves the one ahead room to.
_BACKING_MPS, _ROOM_TO_BACK_M = 1.0, 1.0
_COASTING_MPS = 0.5  # a slower car is taken to be waiting
_WORTH_M = 0.01  # a smaller gain does not overrule the policy


def can_filter(settings: WorldSettings) -> bool:
    return settings.sensor.route_points > 1 and settings.sensor.tracked_cars > 0


def without_coasting(settings: WorldSettings, features: Features, choices: Indices) -> Indices:
    """Power in place of idling, for a rolling car that expects no other on its route.

    A policy that was trained with no filter keeps a margin of its own, by coasting.
    """
    senses = settings.sensor
    cars_at = senses.features - INPUTS_A_CAR * senses.tracked_cars
    is_clear = ~features[:, cars_at - senses.route_points : cars_at].any(axis=1)
    is_coasting = (choices == IDLE) & (features[:, senses.grid_inputs + 1] > _COASTING_MPS)
    return np.where(is_coasting & is_clear, FORWARD, choices)


class SafetyFilter:
    def __init__(self, settings: WorldSettings) -> None:
        if not can_filter(settings):
            raise InputError("safety_filter: needs a sensor with route_points and tracked_cars")
        self._handling, senses = handling_of(settings), settings.sensor
        self._starts = senses.grid_inputs, senses.features - INPUTS_A_CAR * senses.tracked_cars

    def __call__(self, features: Features, steering: Floats, choices: Indices) -> Indices:
        """The choices to act on. It leaves the steering alone."""
        return _choose(self._handling, features, *self._starts, steering, choices.copy())


@kernel
def _choose(
    car: Handling, features: Features, own_at: int, cars_at: int, steering: Floats, choices: Indices
) -> Indices:
    mine, theirs = np.empty((car.steps, 4)), np.empty((car.steps, 4))
    for i in range(len(features)):
        own, tracked = features[i, own_at:cars_at], features[i, cars_at:]
        speed, drive = own[1], drive_of(choices[i])
        stop = -1 if speed > AT_REST_MPS else 1 if speed < -AT_REST_MPS else 0
        may_back = speed > -_BACKING_MPS
        drive = drive if may_back or drive > 0 else stop
        least, chosen = math.inf, drive
        for option in (drive, stop, 0, 1, -1):
            if tracked[0] and least > 0 and (may_back or option >= 0):
                forecast_own(car, own, min(max(steering[i], -1.0), 1.0), option, mine)
                danger = _danger(car, mine, tracked, theirs)
                if danger < least:
                    least, chosen = danger - _WORTH_M, option
        choices[i] = IDLE - chosen
    return choices


@inline
def _danger(car: Handling, mine: Floats, tracked: Features, theirs: Floats) -> float:
    """How far the margin is cut into, summed over the tracked cars and what they may do."""
    total, half_x, half_y = 0.0, mine[-1, 0] / 2, mine[-1, 1] / 2
    reach = 2 * (car.half_length + car.half_width) + _ROOM_TO_BACK_M + abs(half_x) + abs(half_y)
    for at in range(0, len(tracked), INPUTS_A_CAR):
        other = tracked[at:]
        speed = abs(other[5]) * UNIT_M + car.gain * car.acting
        travel = speed * (car.acting + 0.5 * speed / car.loss) * car.step_s
        apart = (other[1] * UNIT_M - half_x) ** 2 + (other[2] * UNIT_M - half_y) ** 2
        for hurries in range(2 if other[0] and apart < (reach + travel) ** 2 else 0):
            forecast_other(car, other, hurries > 0, theirs)
            least = _MARGIN_M
            for step in range(car.steps):
                least = min(least, _gap(car, mine[step], theirs[step]))
            total += _MARGIN_M - least
    return total


@inline
def _gap(car: Handling, mine: Floats, theirs: Floats) -> float:
    """Between two bodies, across the side that separates them most. Below 0 they overlap."""
    cos, sin, their_cos, their_sin = mine[2], mine[3], theirs[2], theirs[3]
    aligned = cos * their_cos + sin * their_sin
    along, across = abs(aligned), abs(cos * their_sin - sin * their_cos)
    extra = _ROOM_TO_BACK_M / 2 if aligned > 0.5 else 0.0
    x, y = theirs[0] - extra * their_cos - mine[0], theirs[1] - extra * their_sin - mine[1]
    own, other, width = car.half_length, car.half_length + extra, car.half_width
    return float(
        max(
            abs(cos * x + sin * y) - own - other * along - width * across,
            abs(their_cos * x + their_sin * y) - other - own * along - width * across,
            abs(cos * y - sin * x) - width * (1 + along) - other * across,
            abs(their_cos * y - their_sin * x) - width * (1 + along) - own * across,
        )
    )
