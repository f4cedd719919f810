"""A log from a table with a column for each channel."""

import io
import itertools
import math
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from fsai_sim.analysis.fitting.log import Log, Series
from fsai_sim.analysis.logs.channels import fill_log
from fsai_sim.analysis.logs.names import (
    ALIASES,
    Label,
    factor_of,
    parse_label,
    plain,
    trailing_unit,
    unit_in_name,
)
from fsai_sim.analysis.logs.time_column import advancing_share, time_unit
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.support.table import Header, check_width, plain_number, possible_headers, split_rows

MAX_MEGABYTES = 100
_SLOWER_CHANNEL = 0.2  # a column with this share of empty cells has a rate of its own
_SAMPLED_ROWS = 2000
_COMMENT = re.compile(r"#(?![A-Z/0]+!|N/A|NAME\?)")  # but not a spreadsheet's error

_Columns = dict[str, tuple[int, Label]]


def read_csv(
    path: Path, choices: Mapping[str, Label], wanted: Collection[str], needed: Collection[str]
) -> Log:
    with path.open("rb") as file:
        data = file.read(MAX_MEGABYTES * 10**6 + 1)
    if len(data) > MAX_MEGABYTES * 10**6:
        raise InputError(f"larger than the limit of {MAX_MEGABYTES} MB")
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("neither a bag nor UTF-8 text; save it as CSV in UTF-8")
    lines = io.StringIO(text, newline=None).readlines()
    notes: list[str] = []
    found = _find_header(lines, choices)
    header = [parse_label(name) for name in found.names]
    columns = _find_columns(header, choices, ["t", *wanted])
    for channel in ("t", *needed):
        if channel not in columns:
            raise _missing(channel, choices, header)
    if "t" not in choices:
        columns["t"] = _time_column(lines, found, list(_matches("t", header, choices)))
    _refuse_twins(header, columns)
    rows = list(_rows(lines, found, [index for index, _ in columns.values()], notes))
    labels = {channel: label for channel, (_, label) in columns.items()}
    if rows and not any(_is_number(cell) for cell in rows[0][1]):  # units, under the names
        for (channel, label), unit in zip(labels.items(), rows.pop(0)[1], strict=True):
            labels[channel] = label._replace(unit=label.unit or unit.strip("()[]"))
    if len(rows) < 2:
        raise InputError("has fewer than two rows under its header")
    numbers = [line for line, _ in rows]
    cells = dict(zip(labels, zip(*(row for _, row in rows), strict=True), strict=True))
    log = _timeline(cells["t"], labels.pop("t"), numbers)
    log.notes += notes

    def read(channel: str) -> Series:
        name = labels[channel].name
        kept = np.flatnonzero([bool(cell) for cell in cells[channel]])
        if len(kept) > (1 - _SLOWER_CHANNEL) * len(numbers):
            kept = np.arange(len(numbers))
        elif len(kept):
            log.notes.append(f"{name} has a value in {len(kept)} rows, and is interpolated between")
        values = _values([cells[channel][i] for i in kept], name, [numbers[i] for i in kept])
        return Series(log.t[kept], values, name)

    return fill_log(log, labels, needed, read)


def _find_header(lines: list[str], choices: Mapping[str, Label]) -> Header:
    """The one that gives the most channels."""

    def merit(header: Header) -> tuple[int, int]:
        channels = _find_columns([parse_label(name) for name in header.names], choices, ALIASES)
        return len(channels), 0 if header.separator == " " else len(header.names)

    worded = (each for each in possible_headers(lines) if not any(map(_is_number, each.names[:3])))
    if best := max(worded, key=merit, default=None):
        return best
    raise InputError("has no header; expected a line that names t, vx, steer and yaw_rate")


def _find_columns(
    header: list[Label], choices: Mapping[str, Label], channels: Collection[str]
) -> _Columns:
    found: _Columns = {}
    for channel in channels:
        if not (choice := choices.get(channel)):
            if match := next(_matches(channel, header, choices), None):
                found[channel] = match
        elif (index := _index_of(choice, header)) is not None:
            name, unit, _ = header[index]
            unit = choice.unit or unit or trailing_unit(channel, name)
            found[channel] = index, Label(name, unit, choice.scale)
    return found


def _index_of(choice: Label, header: list[Label]) -> int | None:
    alike = [i for i, label in enumerate(header) if plain(label.name) == plain(choice.name)]
    exact = [i for i in alike if header[i].name == choice.name]
    return next(iter(exact + alike), None) if choice.name else None


def _matches(
    channel: str, header: list[Label], choices: Mapping[str, Label]
) -> Iterator[tuple[int, Label]]:
    """The columns that are named for a channel and not chosen for another, the likeliest first."""
    names = [plain(label.name) for label in header]
    taken = {_index_of(choice, header) for choice in choices.values()}
    return (
        (index, Label(label.name, label.unit or suffix))
        for alias in ALIASES[channel].split()
        for stem in [plain(alias)]
        for index, label in enumerate(header)
        if names[index].startswith(stem) and index not in taken
        if (suffix := unit_in_name(channel, label.name, alias)) is not None
    )


def _time_column(
    lines: list[str], header: Header, named: list[tuple[int, Label]]
) -> tuple[int, Label]:
    """The one that counts up. A capital T comes last: it may be a throttle, or a temperature."""
    rows = _rows(lines, header, [index for index, _ in named], [])
    sample = [list(map(_number, row)) for _, row in itertools.islice(rows, _SAMPLED_ROWS)]
    columns = np.array(sample).reshape(-1, len(named)).T
    merits = [
        (round(advancing_share(values), 1), label.name != "T")
        for values, (_, label) in zip(columns, named, strict=True)
    ]
    return named[merits.index(max(merits))]


def _missing(channel: str, choices: Mapping[str, Label], header: list[Label]) -> InputError:
    names = ", ".join(label.name[:30] for label in header[:40])
    if channel in choices:
        return InputError(f"no column {choices[channel].name!r} for {channel}; it has {names}")
    return InputError(f"no column for {channel}; name one with --column {channel}=NAME, of {names}")


def _refuse_twins(header: list[Label], columns: _Columns) -> None:
    for index, label in columns.values():
        if header.count(header[index]) > 1:
            raise InputError(f"two columns are named {label.name}")


def _rows(
    lines: list[str], header: Header, indices: list[int], notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its cells at `indices`."""
    least, width = max(indices) + 1, len(header.names)
    for line, row in split_rows(lines, header.separator, header.line):
        if _COMMENT.match(row[0]):
            continue
        if len(row) < width and line == len(lines):  # the logger was stopped in the middle of it
            notes.append(f"line {line} is cut short, and is left out")
            return
        check_width(line, row, least, width)
        yield line, [row[i].strip() for i in indices]


def _timeline(cells: Collection[str], label: Label, lines: list[int]) -> Log:
    times, notes = _values(cells, label.name, lines), []
    if not label.unit:
        label = label._replace(unit=time_unit(times * label.scale))
    factor = factor_of("t", label)
    if label.name != "t" or factor != 1:
        notes.append(f"t is {label.name} [{label.unit or 's'}]")
    if len(back := np.flatnonzero(np.diff(times) * factor < 0)):
        step = (times[back[0]] - times[back[0] + 1]) * factor
        advice = f"; if {label.name} is not the time, name that with --column t=NAME"
        raise InputError(
            f"line {lines[back[0] + 1]}: time goes back by {step:.3g} s" + advice * (len(back) > 1)
        )
    return Log((times - times[0]) * factor, times[0] * factor, {}, notes)


def _values(cells: Collection[str], name: str, lines: list[int]) -> Floats:
    values = np.array([_number(cell) for cell in cells])
    for index in np.flatnonzero(~np.isfinite(values))[:1]:
        cell = list(cells)[index]
        cause = f"{cell[:30]!r}, not a finite number" if cell else "empty"
        raise InputError(
            f"line {lines[index]}: {name} is {'NaN' if cell.lower() == 'nan' else cause}"
        )
    return values


def _number(cell: str) -> float:
    try:
        return float(plain_number(cell))
    except ValueError:
        return math.nan


def _is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))
