"""Rows of named cells, from CSV, JSON or PCD, as cones or a centre line."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import MAX_CONES, Colour, ConeMap, Cones
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.formats.centre_line import cones_along, cones_along_path
from fsai_sim.track.formats.colour_codes import is_code, meanings_of
from fsai_sim.track.formats.table import TAG_COLUMNS, Row
from fsai_sim.track.formats.vocabulary import (
    NOT_CONES,
    START_TAG,
    as_number,
    as_word,
    colour_named,
    colour_of,
)

_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_FLAT_M = 2.0  # an axis that varies by less is the height


class _Numbers:
    """Reads a file's numbers, and refuses a mix of marks that could be thousands separators."""

    def __init__(self) -> None:
        self._marks: set[str] = set()
        self._doubtful: dict[str, str] = {}
        self._certain: set[str] = set()

    def read(self, row: Row, column: str) -> float:
        with prefix_errors(row.where):
            text = row.cells.get(column)
            if not text:
                raise InputError(f"no value for {column}")
            for mark in ".,":
                if mark in text:
                    self._marks.add(mark)
                    if _GROUPED.fullmatch(text):
                        self._doubtful.setdefault(mark, f"{row.where}: {text}")
                    else:
                        self._certain.add(mark)
            return as_number(text)

    def table(self, rows: list[Row], *columns: str) -> Floats:
        values = [[self.read(row, column) for column in columns] for row in rows]
        for mark, where in self._doubtful.items():
            if len(self._marks) > 1 and mark not in self._certain:
                raise InputError(f"{where} is ambiguous: the file mixes decimal points and commas")
        return np.array(values).reshape(-1, len(columns))


def read_cone_rows(given: Iterable[Row], settings: TrackFileSettings) -> ConeMap:
    rows = list(islice(given, 3 * MAX_CONES))
    column = _tag_column(rows)
    kept = [row for row in rows if as_word(row.cells.get(column, "")) not in NOT_CONES]
    if len(kept) > MAX_CONES or len(rows) == 3 * MAX_CONES:
        raise InputError(f"more cones than the limit of {MAX_CONES:,}")
    if not kept:
        raise InputError("holds no cones")
    numbers, has_widths = _Numbers(), [_width_columns(row) is not None for row in kept]
    if column and any(has_widths) and not all(column in row.cells for row in kept):
        raise InputError("holds both a centre line and cones; keep one")
    points, frame = _positions(kept, numbers, settings)
    if not column and (widths := _width_columns(kept[0])):
        sides = numbers.table(kept, *widths) / (2 if widths[0] == widths[1] else 1)
        if len(negative := np.flatnonzero(sides.min(axis=1) < 0)):
            raise InputError(f"{kept[negative[0]].where}: a width is negative")
        source = cones_along(np.hstack([points, sides]))
    elif settings.path_width_m:
        source = cones_along_path(points, settings.path_width_m)
    else:
        source = _cones(kept, column, points, numbers, settings)
    return replace(source, origin_may_be_start=frame.origin_may_be_start).with_warnings(
        *frame.warnings
    )


def _tag_column(rows: list[Row]) -> str:
    """The first that holds colours, whatever its name; or else one that is named for them."""
    names = list(dict.fromkeys(name for row in rows[:1] + rows[-1:] for name in row.cells))
    named = [name for name in TAG_COLUMNS if name in names]
    sample = rows[:: len(rows) // 50 + 1]
    for name in named + sorted(names, key=lambda name: name == "side"):
        if {Colour.BLUE, Colour.YELLOW} & {colour_of(row.cells.get(name, "")) for row in sample}:
            return name
    return next(iter(named), "")


def _width_columns(row: Row) -> tuple[str, str] | None:
    if "left_width" in row.cells and "right_width" in row.cells:
        return "left_width", "right_width"
    return ("width", "width") if "width" in row.cells else None


def _positions(
    rows: list[Row], numbers: _Numbers, settings: TrackFileSettings
) -> tuple[Floats, ConeMap]:
    """In metres; and an empty map that says what is known of their frame."""
    names, frame = rows[0].cells, ConeMap(Cones.from_rows([]))
    if "x" not in names:
        starts = [i for i, row in enumerate(rows) if START_TAG in map(as_word, row.cells.values())]
        points = _east_and_north(numbers.table(rows, "lat", "lon"), [*starts, 0][0])
        return points, replace(frame, origin_may_be_start=bool(starts))
    if "y" in names:
        points = numbers.table(rows, "x", "y")
        if np.ptp(points[:, 1]) > _FLAT_M or not all(row.cells.get("z") for row in rows):
            return points, frame
        if np.ptp(numbers.table(rows, "z")) <= _FLAT_M:
            return points, frame
    note = "z is read as y; if it points the other way, --set track_file.mirror=true"
    return numbers.table(rows, "x", "z"), frame.with_warnings(*[note] * (not settings.mirror))


def _east_and_north(degrees: Floats, origin: int) -> Floats:
    from pymap3d import geodetic2enu

    if np.abs(degrees[:, 0]).max() > 90 or np.abs(degrees[:, 1]).max() > 360:
        raise InputError("lat and lon must be in decimal degrees")
    east, north, _ = geodetic2enu(*degrees.T, np.zeros(len(degrees)), *degrees[origin], 0.0)
    return np.column_stack([east, north])


def _cones(
    rows: list[Row], column: str, points: Floats, numbers: _Numbers, settings: TrackFileSettings
) -> ConeMap:
    tags = [row.cells.get(column, "") if column else "unknown" for row in rows]
    assumed: list[str] = []
    if all(map(is_code, tags)):
        tags, assumed = meanings_of([round(as_number(tag)) for tag in tags], settings.colour_codes)
    cones, timing, start = [], [], None
    for row, tag, (x, y) in zip(rows, map(as_word, tags), points.tolist(), strict=True):
        if tag == START_TAG and "x" in row.cells:  # in degrees it is the origin, with no heading
            pose = Pose(x, y, numbers.read(row, "direction") if row.cells.get("direction") else 0.0)
            if start not in (None, pose):
                raise InputError(f"{row.where}: a second, different {START_TAG}")
            start = pose
        elif tag == "timing":
            timing.append((x, y))
        elif tag not in (START_TAG, "ignore"):
            with prefix_errors(row.where):
                if not tag:
                    raise InputError(f"no value for {column}")
                cones.append((x, y, colour_named(tag)))
    return ConeMap(Cones.from_rows(cones), start, np.array(timing).reshape(-1, 2), tuple(assumed))
