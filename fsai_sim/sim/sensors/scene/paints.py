"""How each surface looks, to the camera and in the lidar's infrared."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline


class Finish(NamedTuple):
    red: float
    green: float
    blue: float
    reflectivity: float


class Paint(IntEnum):
    """The first five are the values of fsai_sim.track.cones.Colour."""

    BLUE = 0
    YELLOW = 1
    ORANGE = 2
    BIG_ORANGE = 3
    UNKNOWN = 4
    STEEL = 5
    RUBBER = 6
    CONCRETE = 7
    CLOTH = 8
    GRASS = 9


ASPHALT = Finish(92, 92, 95, 0.1)
_WHITE, _BLACK = Finish(240, 240, 240, 0.6), Finish(25, 25, 25, 0.05)
_ORANGE = Finish(250, 105, 20, 0.25)
_LEVELS = 100
_ONE_STRIPE, _TWO_STRIPES = [(40, 65)], [(30, 47), (62, 79)]  # in hundredths of the height


def _finishes() -> NDArray[np.float64]:
    table = np.empty((len(Paint), _LEVELS, len(Finish._fields)))
    for paint, finish in {
        Paint.BLUE: Finish(20, 70, 200, 0.25),
        Paint.YELLOW: Finish(250, 210, 20, 0.25),
        Paint.ORANGE: _ORANGE,
        Paint.BIG_ORANGE: _ORANGE,
        Paint.UNKNOWN: Finish(160, 160, 160, 0.25),
        Paint.STEEL: Finish(150, 155, 160, 0.3),
        Paint.RUBBER: Finish(38, 38, 40, 0.05),
        Paint.CONCRETE: Finish(185, 180, 170, 0.3),
        Paint.CLOTH: Finish(130, 45, 60, 0.2),
        Paint.GRASS: Finish(75, 115, 50, 0.35),
    }.items():
        table[paint] = finish
    for paint, finish, stripes in (
        (Paint.BLUE, _WHITE, _ONE_STRIPE),
        (Paint.YELLOW, _BLACK, _ONE_STRIPE),
        (Paint.ORANGE, _WHITE, _ONE_STRIPE),
        (Paint.BIG_ORANGE, _WHITE, _TWO_STRIPES),
    ):
        for low, high in stripes:
            table[paint, low:high] = finish
    return table


_FINISHES = _finishes()


@inline
def finish_at(paint: int, level: float, is_round: bool) -> Finish:
    """Stripes go round a cone's body, and not round its square base."""
    row = min(max(int(level * _LEVELS), 0), _LEVELS - 1) if is_round else 0
    return Finish(
        _FINISHES[paint, row, 0],
        _FINISHES[paint, row, 1],
        _FINISHES[paint, row, 2],
        _FINISHES[paint, row, 3],
    )
