"""The rows of a track CSV, however a spreadsheet saved them."""

import io
import itertools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fsai_sim.support.errors import InputError
from fsai_sim.support.files import is_comment
from fsai_sim.support.table import (
    NUMERIC,
    SEARCHED_LINES,
    SEPARATORS,
    check_width,
    has_numbers,
    possible_headers,
    split_rows,
    trimmed,
)
from fsai_sim.track.cones import MAX_CONES
from fsai_sim.track.formats.colour_codes import is_code
from fsai_sim.track.formats.lettered_rows import is_lettered, lettered_rows
from fsai_sim.track.formats.vocabulary import as_number, as_word, is_tag

TAG_COLUMNS = (
    *("tag", "cone_type", "colour", "color", "type", "class", "cone_colour", "cone_color"),
    *("cone_class", "colour_id", "color_id", "class_id"),
)
_MOST_CODES = 8
_SYNONYMS = {
    **dict.fromkeys(["yaw", "heading"], "direction"),
    **dict.fromkeys(["w_tr_left", "width_left", "w_left"], "left_width"),
    **dict.fromkeys(["w_tr_right", "width_right", "w_right"], "right_width"),
    **dict.fromkeys(["longitude", "long", "lng"], "lon"),
    **{
        name.replace("?", axis): axis for axis in "xyz" for name in ("pos_?", "?_pos", "position_?")
    },
    "track_width": "width",
    "latitude": "lat",
}
_UNIT = re.compile(r"_?[(\[](m|rad|deg)[)\]]$|_(m|deg)$")
_LEGEND = re.compile(r"[#%/\s]*[PC]\b", re.I)  # such as `# C x y colour`, which is no header
_LETTERED = {
    separator: re.compile(rf'(^|[\r\n])[ \t]*"?[a-z]"? *{separator}', re.I)
    for separator in SEPARATORS
}
_HEADER_WANTED = "must name tag, x and y, in metres, or else lat and lon; tag is optional"


class Row(NamedTuple):
    where: str
    cells: dict[str, str]


def column_name(heading: object) -> str:
    word = _UNIT.sub("", as_word(heading))
    return _SYNONYMS.get(word, word)


def names_a_position(columns: Collection[str]) -> bool:
    return any({*pair} <= {*columns} for pair in (("x", "y"), ("x", "z"), ("lat", "lon")))


def read_rows(text: str) -> tuple[Iterator[Row], list[str]]:
    """The data rows, with named cells; and what was assumed of columns that have no header."""
    lines = io.StringIO(text, newline="").readlines()
    header = next((h for h in possible_headers(lines) if _as_header(trimmed(h.names))), None)
    if header is None or _LEGEND.match(lines[header.line - 1]):
        for separator in SEPARATORS:
            if _LETTERED[separator].search(text):
                split = _split(lines, separator)
                if is_lettered(opening := list(itertools.islice(split, MAX_CONES))):
                    named, notes = lettered_rows([*opening, *split])
                    return (Row(f"line {line}", cells) for line, cells in named), notes
    if header:
        return _named_rows(lines, header.separator, None), []
    for separator in SEPARATORS:
        rows = [cells for _, cells in itertools.islice(_split(lines, separator), SEARCHED_LINES)]
        first = next(filter(has_numbers, rows), None)
        if first and all(NUMERIC.fullmatch(cell) or not re.search(r"\d", cell) for cell in first):
            _refuse_foreign_header(rows[: rows.index(first)], len(first))
            found = itertools.islice(_split(lines, separator), MAX_CONES)
            columns = _guess_columns([cells for _, cells in found if has_numbers(cells)])
            note = f"it has no header: its columns are read as {','.join(columns)}"
            return _named_rows(lines, separator, columns), [note] * ("left_width" in columns)
    raise InputError(
        "not a track: expected Gazebo XML, JSON, PCD, PacSim or FSSIM YAML, or CSV with columns "
        "such as tag,x,y or lat,lon or x,y,right_width,left_width"
    )


def _named_rows(lines: list[str], separator: str, columns: list[str] | None) -> Iterator[Row]:
    """Titles, comments and blanks are skipped."""
    width = None
    for line, cells in _split(lines, separator):
        if header := _as_header(cells):
            twice = [name for name in ("tag", "x", "y", "lat", "lon") if header.count(name) > 1]
            if twice:
                raise InputError(f"line {line}: the column {twice[0]} appears twice")
            columns, width = header, len(header)
        elif is_comment(cells[0]) or (width is None and _is_title(cells)):
            continue
        elif columns is None:
            raise InputError(f"line {line}: data above the header")
        else:
            width = width or len(cells)
            check_width(line, cells, 0, width)
            named = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            yield Row(f"line {line}", named)


def _guess_columns(rows: list[list[str]]) -> list[str]:
    count = len(rows[0])
    columns = list(zip(*(row for row in rows if len(row) == count), strict=True))
    if is_tag(rows[0][0]) and count in (3, 4, 7):
        return ["tag", "x", "y", "direction"]
    names = ["id"] * (count > 2 and _counts_up(columns[0]))
    columns = columns[len(names) :]
    is_word = [not NUMERIC.fullmatch(column[0]) for column in columns]
    is_kind = [word or _holds_codes(column) for word, column in zip(is_word, columns, strict=True)]
    if len(columns) in (3, 4) and (is_word[-1] or (is_kind[-1] and not is_kind[-2])):
        return [*names, *"xyz"[: len(columns) - 1], "tag"]
    if len(columns) in (3, 4) and is_kind[0]:
        return [*names, "tag", "x", "y"]
    if (
        len(columns) == 4
        and not any(is_word)
        and min(map(as_number, columns[2] + columns[3])) > 0.5
    ):
        return [*names, "x", "y", "right_width", "left_width"]
    if len(columns) in (2, 3) and not any(is_word):
        return [*names, *"xyz"[: len(columns)]]
    raise InputError(f"{count} columns and no header; add one that names tag, x and y")


def _counts_up(column: tuple[str, ...]) -> bool:
    first = column[0] == "1"
    return len(column) > 2 and all(cell == str(n) for n, cell in enumerate(column, first))


def _holds_codes(column: tuple[str, ...]) -> bool:
    codes = set(column)
    return 1 < len(codes) <= _MOST_CODES and all(is_code(c) and c[0] != "-" for c in codes)


def _refuse_foreign_header(rows_above: list[list[str]], width: int) -> None:
    """Columns under a header that is not understood may be in any order or unit."""
    if rows_above and len(rows_above[-1]) == width and all(rows_above[-1][:3]):
        header = ",".join(rows_above[-1])[:80]
        raise InputError(f"not a track: the header {header!r} {_HEADER_WANTED}")


def _split(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":  # a header's comment mark is no column
        lines = [re.sub(r"^#[ \t]+", "#", line) if line[0] == "#" else line for line in lines]
    return ((line, trimmed(cells)) for line, cells in split_rows(lines, separator))


def _as_header(cells: list[str]) -> list[str] | None:
    if has_numbers(cells) or len(cells) < 2:
        return None
    names = [column_name(cell) for cell in cells]
    return names if names_a_position(names) else None


def _is_title(cells: list[str]) -> bool:
    lacks_a_value = not cells[0] and any(map(NUMERIC.fullmatch, cells))
    return not (has_numbers(cells) or lacks_a_value)
