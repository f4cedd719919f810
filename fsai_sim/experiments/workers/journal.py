"""A sweep's or search's finished races: JSON lines that one process appends, to outlast a kill."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.workers.race_inputs import Inputs, current_digest
from fsai_sim.experiments.workers.race_processes import Raced
from fsai_sim.support.errors import InputError

_HEADER = b'{"format":1}\n'


class _Read(msgspec.Struct, tag="inputs"):
    """What the races on the following lines read."""

    digests: Inputs | None


class _Race(msgspec.Struct, tag="race"):
    key: str
    outcome: Outcome


class Journal:
    def __init__(self, path: Path, other_entries: Any = None) -> None:
        """Reads the file, if there is one. `other_entries` is the type of its owner's own lines."""
        self._path = path
        self.outcomes: dict[str, Outcome] = {}  # of the races whose inputs are as they were
        self.keys: set[str] = set()  # of all its races
        self.changed: list[str] = []  # the inputs that are not as they were
        self.entries: list[Any] = []
        self._digests: Inputs = {}  # of the inputs behind `outcomes`
        self._last_read: _Read | None = None
        header, *lines = (path.read_bytes() if path.exists() else b"").splitlines(True) or [b""]
        if lines and header != _HEADER:
            raise InputError(f"{path.name} is not in a format that this release reads")
        self._is_empty = not lines
        decoder = msgspec.json.Decoder(_Read | _Race | tuple[str, Outcome] | other_entries)
        entries = []
        for line in lines:
            with suppress(msgspec.DecodeError):  # a kill cut it short, and its work is done again
                entries.append(decoder.decode(line))
        self._recover([_Race(*each) if isinstance(each, tuple) else each for each in entries])

    def _recover(self, entries: list[Any]) -> None:
        digest_now, is_current = cache(current_digest), False
        for entry in entries:
            if isinstance(entry, _Read):
                read = entry.digests or {}
                changed = [name for name in read if read[name] != digest_now(name)]
                self.changed += changed
                if is_current := entry.digests is not None and not changed:
                    self._digests |= read
            elif isinstance(entry, _Race):
                self.keys.add(entry.key)
                if is_current:
                    self.outcomes[entry.key] = entry.outcome
            else:
                self.entries.append(entry)

    def open(self) -> None:
        self._file = self._path.open("wb" if self._is_empty else "ab", buffering=0)
        self._file.write(_HEADER if self._is_empty else b"\n")

    def record(self, key: str, raced: Raced) -> None:
        for name, digest in (raced.inputs or {}).items():
            if self._digests.setdefault(name, digest) != digest:
                raise OSError(f"{name} is not the same in every race, so they do not compare")
        if (read := _Read(raced.inputs)) != self._last_read:
            self._last_read = read
            self.append(read)
        self.outcomes[key] = raced.outcome
        self.append(_Race(key, raced.outcome))

    def append(self, entry: object) -> None:
        self._file.write(msgspec.json.encode(entry) + b"\n")

    def close(self) -> None:
        self._file.close()
