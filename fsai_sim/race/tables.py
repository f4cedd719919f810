"""A run's CSV files, also after a trip through a spreadsheet."""

import math
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import is_comment, refuse_lfs_pointer
from fsai_sim.support.geometry import Floats
from fsai_sim.support.table import check_width, plain_number, possible_headers, split_rows, trimmed


def named_rows(
    path: Path, needed: Collection[str], most: float = math.inf
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The names of its columns, and each row's line and cells. Past `most` rows, it skips evenly.

    A last row that a kill cut short is left out.
    """
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(100))
    for header in possible_headers(_lines(path)):
        names = _names(header.names)
        if len(set(needed) & set(names)) > len(needed) / 2:
            break
    else:
        raise InputError(f"expected rows under {','.join(needed)}, as a run writes them")
    if missing := [name for name in needed if name not in names]:
        raise InputError(f"has no column {', '.join(missing)}; it has {', '.join(names)[:200]}")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"the column {twice[0]} appears twice")
    with path.open(encoding="latin-1") as text:  # the quickest way to count lines
        count, width = sum(1 for _ in text), len(names)
    stride = math.ceil(count / most) or 1

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, cells in split_rows(
            _lines(path, stride, count - 1), header.separator, header.line
        ):
            if line == count and (len(cells) < width or not cells[width - 1].strip()):
                return
            is_header = cells[0].strip() == header.names[0] and _names(cells) == names
            if not (is_header or is_comment(cells[0])):
                check_width(line, cells, width, width)
                yield line, cells

    return names, rows()


def read_table(
    path: Path, needed: Collection[str], optional: Collection[str] = (), most: float = math.inf
) -> dict[str, Floats]:
    """In the order of its column `t`, if it has one."""
    with prefix_errors(path):
        names, rows = named_rows(path, needed, most)
        kept = {name: index for index, name in enumerate(names) if name in (*needed, *optional)}
        values, marks = array("d"), set[str]()
        for line, cells in rows:
            text = "\n".join([cells[index] for index in kept.values()])
            marks.update(mark for mark in ".," if mark in text)
            if len(marks) > 1:
                raise InputError(f"line {line} mixes decimal points and commas; ungroup the digits")
            try:
                values.extend(map(float, plain_number(text).split("\n")))
            except ValueError:
                values.extend(as_number(cells[index], line, name) for name, index in kept.items())
        if not values:
            raise InputError("has no rows")
        table = np.frombuffer(values).reshape(-1, len(kept))
        for row, column in np.argwhere(~np.isfinite(table))[:1]:
            raise InputError(
                f"{list(kept)[column]} is {table[row, column]} in row {row + 1} of its data"
            )
        if "t" in kept and np.any(np.diff(times := table[:, list(kept).index("t")]) < 0):
            table = table[np.argsort(times, kind="stable")]
        return dict(zip(kept, table.T, strict=True))


def as_number(cell: str, line: int, column: str) -> float:
    try:
        return float(plain_number(cell))
    except ValueError:
        raise InputError(f"line {line}: {column} is {cell[:40]!r}, not a number") from None


def _lines(path: Path, stride: int = 1, last: int = 0) -> Iterator[str]:
    """Those that `stride` skips are empty, up to the line `last`."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            yield "" if number % stride and number < last else line


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in trimmed(cells)]
