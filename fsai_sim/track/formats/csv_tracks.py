"""EUFS and FSDS cone lists, and centre lines."""

import math
import re

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import MAX_CONES, Colour, ConeMap, Cones
from fsai_sim.track.formats.centre_line import cones_along
from fsai_sim.track.formats.table import Row, read_rows
from fsai_sim.track.formats.vocabulary import (
    FACES_Y_COMMENT,
    NOT_CONES,
    START_TAG,
    as_number,
    as_word,
    colour_named,
)

_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


class _Numbers:
    """Reads a file's numbers, and refuses a mix of marks that could be thousands separators."""

    def __init__(self) -> None:
        self._marks: set[str] = set()
        self._doubtful: dict[str, str] = {}
        self._certain: set[str] = set()

    def read(self, row: Row, column: str) -> float:
        text = row.cells.get(column)
        if not text:
            raise InputError(f"no value for {column}")
        for mark in ".,":
            if mark in text:
                self._marks.add(mark)
                if _GROUPED.fullmatch(text):
                    self._doubtful.setdefault(mark, f"line {row.line}: {text}")
                else:
                    self._certain.add(mark)
        return as_number(text)

    def require_one_meaning(self) -> None:
        for mark, where in self._doubtful.items():
            if len(self._marks) > 1 and mark not in self._certain:
                raise InputError(f"{where} is ambiguous: the file mixes decimal points and commas")


def read_csv_track(text: str) -> ConeMap:
    numbers = _Numbers()
    cones: list[tuple[float, float, Colour]] = []
    centre: list[list[float]] = []
    start = None
    for count, row in enumerate(read_rows(text)):
        if max(len(cones), len(centre)) > MAX_CONES or count > 3 * MAX_CONES:
            raise InputError(f"more cones than the limit of {MAX_CONES:,}")
        with prefix_errors(f"line {row.line}"):
            if "tag" not in row.cells:
                centre.append(
                    [numbers.read(row, key) for key in ("x", "y", "left_width", "right_width")]
                )
                if min(centre[-1][2:]) < 0:
                    raise InputError("a width is negative")
                continue
            tag = as_word(row.cells.get("tag", ""))
            if tag in NOT_CONES:
                continue
            if not tag:
                raise InputError("no value for tag")
            x, y = numbers.read(row, "x"), numbers.read(row, "y")
            if tag != START_TAG:
                cones.append((x, y, colour_named(tag)))
                continue
            pose = Pose(x, y, numbers.read(row, "direction") if row.cells.get("direction") else 0.0)
            if start not in (None, pose):
                raise InputError(f"a second, different {START_TAG}")
            start = pose
    numbers.require_one_meaning()
    if start is None and FACES_Y_COMMENT in text:
        start = Pose(0.0, 0.0, math.pi / 2)
    if centre and cones:
        raise InputError("holds both a centre line and cones; keep one")
    return cones_along(np.array(centre)) if centre else ConeMap(Cones.from_rows(cones), start)
