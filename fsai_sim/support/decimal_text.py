"""A table of numbers as CSV, several times as fast as Python or a JSON encoder writes it."""

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import kernel
from fsai_sim.support.geometry import Floats, Indices

_MOST = 1e18  # in units of the last decimal: it fits an int64
_WIDEST = 22  # characters: 19 digits, a sign, a point and a comma
_ZERO, _POINT, _MINUS, _COMMA, _NEWLINE = b"0.-,\n"


def csv_lines(table: Floats, decimals: Indices) -> bytes:
    """Each column is rounded to its decimals, and has no trailing zeros. No number may be NaN."""
    units = np.rint(table * 10.0**decimals).clip(-_MOST, _MOST).astype(np.int64, order="C")
    text = np.empty(table.size * _WIDEST, np.uint8)
    return text[_write_backwards(units, decimals, text) :].tobytes()


@kernel
def _write_backwards(units: Indices, decimals: Indices, text: NDArray[np.uint8]) -> int:
    """From the end of `text`, since a number's last digit is found first. Returns the start."""
    at, columns, ten = len(text), len(decimals), np.uint64(10)
    for row in range(len(units) - 1, -1, -1):
        for column in range(columns - 1, -1, -1):
            left, places = np.uint64(abs(units[row, column])), decimals[column]
            text[at := at - 1] = _COMMA if column < columns - 1 else _NEWLINE
            while places and not left % ten:
                left, places = left // ten, places - 1
            while left or places >= 0:
                text[at := at - 1] = _ZERO + left % ten
                left, places = left // ten, places - 1
                if not places:
                    text[at := at - 1] = _POINT
            if units[row, column] < 0:
                text[at := at - 1] = _MINUS
    return at
