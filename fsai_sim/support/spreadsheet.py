"""CSV files in which a user's text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBERS = re.compile(r"([-+]?(\d+(\.\d+)?(e[-+]?\d+)?|inf|nan)( |$))+")


def cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBERS.fullmatch(value)
    return f"'{value}" if risky else value


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    text, columns = io.StringIO(), dict.fromkeys(key for row in rows for key in row)
    writer = csv.writer(text)
    writer.writerow(map(cell, columns))
    writer.writerows([cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()
