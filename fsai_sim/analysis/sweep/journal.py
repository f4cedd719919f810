"""A file of JSON lines that one process appends to, and that outlasts a kill."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from fsai_sim.support.errors import InputError

_HEADER = b'{"format":1}\n'


class Journal:
    def __init__(self, path: Path) -> None:
        self._name, self._file = path.name, path.open("a+b", buffering=0)

    def recover(self, entry_type: Any, keep: bool) -> list[Any]:
        """The entries so far. Unless `keep`, it is emptied."""
        self._file.seek(0)
        header, *lines = (self._file.read() if keep else b"").splitlines(True) or [b""]
        if lines and header != _HEADER:
            raise InputError(f"{self._name} is not in a format that this release reads")
        entries = []
        for line in lines:
            with suppress(msgspec.DecodeError):  # a kill cut it short, and its work is done again
                entries.append(msgspec.json.decode(line, type=entry_type))
        if not lines:
            self._file.truncate(0)
        self._file.write(b"\n" if lines else _HEADER)
        return entries

    def append(self, entry: object) -> None:
        self._file.write(msgspec.json.encode(entry) + b"\n")

    def close(self) -> None:
        self._file.close()
