"""A run's CSV files, also after a trip through a spreadsheet."""

import csv
import itertools
import math
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import is_comment, refuse_lfs_pointer
from fsai_sim.support.geometry import Floats

_SEARCHED_LINES = 100
_AS_PYTHON = str.maketrans({",": ".", "\N{MINUS SIGN}": "-", "\xa0": None, "\u202f": None})


def named_rows(
    path: Path, needed: Collection[str], most: float = math.inf
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The names of its columns, and each row's line and cells. Past `most` rows, it skips evenly.

    A last row that a kill cut short is left out.
    """
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(100))
    lines = _lines(path)
    for number, line in itertools.islice(lines, _SEARCHED_LINES):
        if "\0" in line:
            raise InputError("not UTF-8 text; save it as UTF-8")
        delimiter = max(",;\t", key=line.count)
        names = [_name(cell) for cell in _cells(line, delimiter, number)]
        if len(set(needed) & set(names)) > len(needed) / 2:
            break
    else:
        raise InputError(f"expected rows under {','.join(needed)}, as a run writes them")
    if missing := [name for name in needed if name not in names]:
        raise InputError(f"has no column {', '.join(missing)}; it has {', '.join(names)[:200]}")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"the column {twice[0]} appears twice")
    header, count = line, sum(1 for _ in _lines(path))
    stride, width = math.ceil(count / most) or 1, max(i for i, n in enumerate(names, 1) if n)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for number, line in lines:
            if number % stride and number < count - 1:
                continue
            cells = _cells(line, delimiter, number)
            if number == count and (len(cells) < width or not cells[width - 1]):
                return
            if not any(cells) or is_comment(line) or line == header:
                continue
            if len(cells) < width or any(cells[width:]):
                raise InputError(f"line {number} has {len(cells)} cells under {width} headings")
            yield number, cells

    return names, rows()


def read_table(
    path: Path, needed: Collection[str], optional: Collection[str] = (), most: float = math.inf
) -> dict[str, Floats]:
    """In the order of its column `t`."""
    with prefix_errors(path):
        names, rows = named_rows(path, needed, most)
        kept = {name: index for index, name in enumerate(names) if name in (*needed, *optional)}
        values, marks = array("d"), set[str]()
        for line, cells in rows:
            text = "\n".join([cells[index] for index in kept.values()])
            marks.update(mark for mark in ".," if mark in text)
            if len(marks) > 1:
                raise InputError(f"line {line} mixes decimal points and commas; ungroup the digits")
            plain = text if text.isascii() and "," not in text else text.translate(_AS_PYTHON)
            try:
                values.extend(map(float, plain.split("\n")))
            except ValueError:
                values.extend(as_number(cells[index], line, name) for name, index in kept.items())
        if not values:
            raise InputError("has no rows")
        table = np.frombuffer(values).reshape(-1, len(kept))
        for row, column in np.argwhere(~np.isfinite(table))[:1]:
            raise InputError(
                f"{list(kept)[column]} is {table[row, column]} in row {row + 1} of its data"
            )
        times = table[:, list(kept).index("t")]
        if np.any(np.diff(times) < 0):
            table = table[np.argsort(times, kind="stable")]
        return dict(zip(kept, table.T, strict=True))


def as_number(cell: str, line: int, column: str) -> float:
    try:
        return float(cell.translate(_AS_PYTHON))
    except ValueError:
        raise InputError(f"line {line}: {column} is {cell[:40]!r}, not a number") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from enumerate(file, 1)


def _cells(line: str, delimiter: str, number: int) -> list[str]:
    try:
        return next(
            csv.reader([line.rstrip("\n ")], delimiter=delimiter, skipinitialspace=True), []
        )
    except csv.Error as error:
        raise InputError(f"line {number}: {error}") from None


def _name(cell: str) -> str:
    return "_".join(cell.lower().split())
