"""The rows of a track CSV, however a spreadsheet saved them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from fsai_sim.support.errors import InputError
from fsai_sim.track.formats.vocabulary import COLOURS, NOT_CONES, START_TAG, as_word

_SEARCHED_ROWS = 100
_HEADERLESS = ["tag", "x", "y", "direction"]
_TAGS = {*COLOURS, *NOT_CONES, START_TAG}
_SYNONYMS = {
    **dict.fromkeys(["cone_type", "type", "colour", "color", "class"], "tag"),
    **dict.fromkeys(["yaw", "heading"], "direction"),
    "w_tr_left": "left_width",
    "w_tr_right": "right_width",
}
_NUMERIC = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?", re.I)


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def read_rows(text: str) -> Iterator[Row]:
    """The data rows, with cells named by the header. Titles, comments and blanks are skipped."""
    delimiter, has_header = _find_layout(text)
    columns: list[str] | None = None if has_header else _HEADERLESS
    width = None
    for line, cells in _split(text, delimiter):
        if header := _as_header(cells):
            twice = [name for name in ("tag", "x", "y") if header.count(name) > 1]
            if twice:
                raise InputError(f"line {line}: the column {twice[0]} appears twice")
            columns, width = header, len(cells)
        elif cells[0].startswith("#") or (width is None and not _has_numbers(cells)):
            continue
        elif columns is None:
            raise InputError(f"line {line}: data above the header")
        else:
            width = width or len(cells)
            if len(cells) > width:
                raise InputError(
                    f"line {line}: {len(cells)} values in {width} columns; "
                    "with decimal commas, separate the columns by semicolons"
                )
            yield Row(line, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False)))


def _find_layout(text: str) -> tuple[str, bool]:
    """The delimiter, and whether there is a header."""
    openings = {
        delimiter: [cells for _, cells in itertools.islice(_split(text, delimiter), _SEARCHED_ROWS)]
        for delimiter in ",;\t"
    }
    for delimiter, rows in openings.items():
        if any(map(_as_header, rows)):
            return delimiter, True
    for delimiter, rows in openings.items():
        first = next(filter(_has_numbers, rows), None)
        if first and as_word(first[0]) in _TAGS:
            _refuse_foreign_header(rows[: rows.index(first)], len(first))
            if len(first) not in (3, 4, 7):
                raise InputError(
                    f"{len(first)} columns and no header; add one that names tag, x and y"
                )
            return delimiter, False
    raise InputError(
        "not a track: expected PacSim or FSSIM YAML, or CSV with the columns "
        "tag,x,y or cone_type,X,Y or x,y,right_width,left_width"
    )


def _refuse_foreign_header(rows_above: list[list[str]], width: int) -> None:
    """Columns under a header that is not understood may be in any order or unit."""
    if rows_above and len(rows_above[-1]) == width and all(rows_above[-1][:3]):
        raise InputError(
            f"the header {','.join(rows_above[-1])[:80]!r} must name tag, x and y, in metres"
        )


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if any(_has_numbers(re.split("[,;\t]", cell)) for cell in cells if "\n" in cell):
                raise InputError(f"line {line}: a quotation mark is not closed")
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def _as_header(cells: list[str]) -> list[str] | None:
    if _has_numbers(cells):
        return None
    words = [re.sub(r"_?(\((m|rad)\)|\[(m|rad)\])$|_m$", "", as_word(cell)) for cell in cells]
    names = [_SYNONYMS.get(word, word) for word in words]
    wanted = ({"x", "y", "tag"}, {"x", "y", "left_width", "right_width"})
    return names if any(columns <= set(names) for columns in wanted) else None


def _has_numbers(cells: list[str]) -> bool:
    return sum(_NUMERIC.fullmatch(cell) is not None for cell in cells) >= 2
