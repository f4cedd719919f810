"""Tables of text, however a spreadsheet or a logger saved them.

Each reader knows its own columns. This module finds the separator, the header and the rows.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from fsai_sim.support.errors import InputError

SEPARATORS = ",;\t "  # the likeliest first
SEARCHED_LINES = 100  # for the header, not counting empty ones
NUMERIC = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?", re.I)
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\xa0": None, "\u202f": None})


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int  # its last, counted from 1


def possible_headers(lines: Iterable[str]) -> Iterator[Header]:
    """Each of the first lines, split in each way. Take the first that names your columns best."""
    filled = ((n, line) for n, line in enumerate(lines, 1) if line.strip(SEPARATORS + "\r\n"))
    opening = list(itertools.islice(filled, SEARCHED_LINES))
    texts = [line for _, line in opening]
    if texts and "\0" in texts[0]:
        raise InputError("not UTF-8 text; save it as UTF-8")
    for separator, top in itertools.product(SEPARATORS, range(len(texts))):
        # A header may be marked as a comment, and a quoted heading may go on over several lines.
        reader = _reader([texts[top].lstrip("#% "), *texts[top + 1 :]], separator)
        with suppress(csv.Error):
            if any(names := [name.strip() for name in next(reader)]):
                yield Header(names, separator, opening[top + reader.line_num - 1][0])


def split_rows(
    lines: Iterable[str], separator: str, after: int = 0, *, has_prose: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row that is not empty, below the line `after`."""
    reader, line = _reader(itertools.islice(lines, after, None), separator), after + 1
    try:
        for cells in reader:
            last = after + reader.line_num
            if last > line and not has_prose and any(map(_holds_rows, cells)):
                raise InputError(f"line {line}: a quotation mark is not closed")
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
                yield line, cells
            line = last + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def check_width(line: int, cells: list[str], least: int, width: int) -> None:
    if len(cells) < least or (len(cells) > width and any(map(str.strip, cells[width:]))):
        hint = "; with decimal commas, separate the columns by semicolons" * (len(cells) > width)
        raise InputError(f"line {line} has {len(cells)} cells under {width} headings{hint}")


def trimmed(cells: list[str]) -> list[str]:
    """Without spaces around the cells, or empty cells at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def has_numbers(cells: list[str]) -> bool:
    return sum(NUMERIC.fullmatch(cell) is not None for cell in cells) >= 2


def plain_number(cell: str) -> str:
    """With a decimal point and a plain minus sign, as `float` takes it."""
    return (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).replace(",", ".")


def _holds_rows(cell: str) -> bool:
    return "\n" in cell and has_numbers(re.split("[,;\t]", cell))


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
