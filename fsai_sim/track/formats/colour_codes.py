"""Colours that a file gives as numbers, on which teams do not agree."""

import re
from collections import Counter
from collections.abc import Sequence

from fsai_sim.support.errors import InputError

_CODE = re.compile(r"-?\d{1,3}([.,]0*)?(e\+?0+)?", re.I | re.ASCII)
_FLAG = "--set track_file.colour_codes="
_FROM_ZERO = {2: "orange", 3: "big_orange"}
_TIMING_CODE, _MOST_TIMING_ENDS = 4, 8


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def meanings_of(codes: list[int], given: Sequence[str]) -> tuple[list[str], list[str]]:
    """The kind of each row, and a note of what was assumed."""
    counts = Counter(codes)
    if given:
        if unnamed := sorted(set(counts) - set(range(len(given)))):
            raise InputError(f"track_file.colour_codes does not say what code {unnamed[0]} means")
        return [given[code] for code in codes], []
    if len(counts) == 1:
        return ["unknown"] * len(codes), []
    # An event can have more orange cones than blue, so the usual pairs come first.
    usual = (pair for pair in ((0, 1), (1, 2)) if _are_sides(counts, *pair))
    blue, yellow = next(usual, sorted(code for code, _ in counts.most_common(2)))
    meanings = dict.fromkeys(counts, "unknown") | {blue: "blue", yellow: "yellow"}
    for code in counts.keys() - {blue, yellow}:
        if (blue, yellow) == (0, 1):
            is_timing = code == _TIMING_CODE and counts[code] <= _MOST_TIMING_ENDS
            meanings[code] = "timing" if is_timing else _FROM_ZERO.get(code, "unknown")
        elif code > yellow:
            meanings[code] = "orange"
    words = ", ".join(f"{code} {meanings[code]}" for code in sorted(meanings))
    note = f"its colour codes are read as {words}; {_FLAG}[blue,yellow,...] names them from 0"
    return [meanings[code] for code in codes], [note]


def _are_sides(counts: Counter[int], one: int, other: int) -> bool:
    fewer, more = sorted((counts[one], counts[other]))
    return fewer > 0.5 * more and fewer > 0.25 * max(counts.values())
