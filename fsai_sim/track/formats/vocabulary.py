"""The words and numbers that track files use."""

import re

from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Colour

MAX_COORDINATE_M = 1e8
START_TAG = "car_start"
# Ends an FSDS file whose car does not start along the lane, which the format cannot say itself.
FACES_Y_COMMENT = "# the car starts at the origin and faces +y"
NOT_CONES = ("midpoint", "inactive_noise", "invisible", "timekeeping")
COLOURS = {
    **{colour.label: colour for colour in Colour},
    "small_orange": Colour.ORANGE,
    "orange_small": Colour.ORANGE,
    "orange_big": Colour.BIG_ORANGE,
    "large_orange": Colour.BIG_ORANGE,
    "active_noise": Colour.UNKNOWN,
}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def as_word(text: object) -> str:
    """`Big-Orange ` and `big_orange` are one word."""
    return re.sub(r"[\s_-]+", "_", str(text).strip("# \t\xa0").lower())


def colour_named(word: str) -> Colour:
    if word not in COLOURS:
        raise InputError(
            f"unknown kind of cone {word[:40]!r}; use {', '.join(c.label for c in Colour)}"
        )
    return COLOURS[word]


def as_number(value: object) -> float:
    text = str(value).strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{str(value)[:40]!r} is not a plain number")
    if abs(number := float(text)) > MAX_COORDINATE_M:
        raise InputError(f"{value} is too large for a position in metres")
    return number
