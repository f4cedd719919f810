"""A text map whose rows start with a letter for their kind: `P x y yaw` and `C x y blue_cone`."""

from collections import Counter

from fsai_sim.support.files import is_comment
from fsai_sim.support.table import NUMERIC, has_numbers
from fsai_sim.track.formats.vocabulary import START_TAG, colour_of

_CAR, _CONE = "P", "C"
_Lines = list[tuple[int, list[str]]]


def is_lettered(lines: _Lines) -> bool:
    data = [cells for _, cells in _data(lines)]
    lettered = [cells for cells in data if _kind(cells)]
    return 2 * len(lettered) > len(data) and bool(_cone_kinds(lettered))


def lettered_rows(lines: _Lines) -> tuple[list[tuple[int, dict[str, str]]], list[str]]:
    """Each row's line and named cells; and a note of the rows that are left out."""
    data = _data(lines)
    cone_kinds = _cone_kinds([cells for _, cells in data if _kind(cells)])
    rows, skipped, has_start = [], Counter[str](), False
    for line, cells in data:
        _, x, y, last, *_ = *cells, "", "", ""
        if _kind(cells) in cone_kinds:
            tag = _colour_word(cells) or last or "unknown"
            rows.append((line, {"tag": tag, "x": x, "y": y}))
        elif _kind(cells) == _CAR and not has_start:  # any later one is where it drove
            rows.append((line, {"tag": START_TAG, "x": x, "y": y, "direction": last}))
            has_start = True
        else:
            skipped[cells[0][:20]] += 1
    counts = ", ".join(f"{count} of {kind}" for kind, count in skipped.most_common(10))
    return rows, [f"rows that are neither a cone nor the start are left out: {counts}"] * bool(
        counts
    )


def _data(lines: _Lines) -> _Lines:
    return [
        (line, cells)
        for line, cells in lines
        if not is_comment(cells[0]) and (has_numbers(cells) or _kind(cells) in (_CAR, _CONE))
    ]


def _kind(cells: list[str]) -> str:
    return cells[0].upper() if len(cells[0]) == 1 and cells[0].isalpha() else ""


def _colour_word(cells: list[str]) -> str:
    return next((cell for cell in cells[3:] if colour_of(cell) is not None), "")


def _cone_kinds(rows: list[list[str]]) -> set[str]:
    """C, or else the letters of the rows that name a colour."""
    placed = [row for row in rows if len(row) > 2 and all(map(NUMERIC.fullmatch, row[1:3]))]
    if any(_kind(row) == _CONE for row in placed):
        return {_CONE}
    return {_kind(row) for row in placed if _colour_word(row)}
