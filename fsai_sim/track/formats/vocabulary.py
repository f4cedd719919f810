"""The words and numbers that track files use."""

import re

from fsai_sim.support.errors import InputError
from fsai_sim.support.table import plain_number
from fsai_sim.track.cones import Colour

MAX_COORDINATE_M = 1e8
START_TAG = "car_start"
# Ends a stored FSDS file that has no start row, if its car does not start along the lane.
FACES_COMMENT = "# the car starts at the origin and faces +"
NOT_CONES = ("midpoint", "inactive_noise", "invisible", "timekeeping")
_SPELLINGS = {  # without separators, or the word "cone"
    Colour.BLUE: "blue b left",
    Colour.YELLOW: "yellow y right",
    Colour.ORANGE: "orange o smallorange orangesmall",
    Colour.BIG_ORANGE: "bigorange orangebig largeorange orangelarge big large bo",
    Colour.UNKNOWN: "unknown activenoise",
}
_COLOURS = {word: colour for colour, words in _SPELLINGS.items() for word in words.split()}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def as_word(text: object) -> str:
    """`Big-Orange ` and `big_orange` are one word."""
    return re.sub(r"[\s_-]+", "_", str(text).strip("# \t\xa0").lower())


def colour_of(text: str) -> Colour | None:
    word = as_word(text)
    return Colour.UNKNOWN if word == "cone" else _COLOURS.get(re.sub("cones?|colou?r|_", "", word))


def is_tag(text: str) -> bool:
    return colour_of(text) is not None or as_word(text) in (START_TAG, *NOT_CONES)


def colour_named(word: str) -> Colour:
    if (colour := colour_of(word)) is None:
        raise InputError(
            f"unknown kind of cone {word[:40]!r}; use {', '.join(c.label for c in Colour)}"
        )
    return colour


def as_number(value: object) -> float:
    text = plain_number(str(value).strip())
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{str(value)[:40]!r} is not a plain number")
    if abs(number := float(text)) > MAX_COORDINATE_M:
        raise InputError(f"{value} is too large for a position in metres")
    return number
