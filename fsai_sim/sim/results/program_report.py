"""What a race's result says of the team's `program`."""

import os
import re
from pathlib import Path

import msgspec

_LINES, _WIDTH, _TAIL_BYTES = 10, 200, 16_384
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class ProgramReport(msgspec.Struct, frozen=True):
    repeatable: bool
    failure: str | None = None  # as in "the program exited with status 3"
    last_lines: list[str] = []  # of its output, if the race was not finished

    def describe(self) -> list[str]:
        told = [self.failure] if self.failure else []
        told += ["was not in lockstep, so this result is not repeatable"] * (not self.repeatable)
        told += ["last wrote:"] * bool(self.last_lines)
        return [f"program    {each}" for each in told] + [f"  {line}" for line in self.last_lines]


def last_lines(log: Path) -> list[str]:
    if not log.is_file():
        return []
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = file.read(_TAIL_BYTES).decode(errors="replace").splitlines()
    plain = (_TERMINAL_CODES.sub("", line).rstrip()[:_WIDTH] for line in lines)
    return [line for line in plain if line][-_LINES:]
