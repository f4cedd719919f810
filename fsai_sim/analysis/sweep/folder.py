"""A sweep's folder. Its journal of finished races exists only until the sweep is complete."""

import fcntl
import itertools
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from fsai_sim.analysis.sweep.rows import Outcome
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.run_folder import File, Folder

_JOURNAL = "journal.jsonl"
_HEADER = b'{"format":1}\n'


class SweepFolder(Folder):
    stale = ("junit.xml",)  # an old verdict must not pass for this sweep's
    if_taken = "choose another folder, or overwrite with --force"
    results = File("results.csv")
    leaderboard = File("leaderboard.html")
    junit = File("junit.xml")
    plot = File("experiments.png")

    def __init__(self, path: Path | None, name: str, force: bool) -> None:
        """An unfinished sweep in it goes on, unless `force` starts it again."""
        super().__init__(path or self.new_path(name))
        self.claim(force)
        with prefix_errors(self.path):
            self._journal = (self.path / _JOURNAL).open("a+b", buffering=0)
            try:
                fcntl.flock(self._journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another sweep is running in it") from None
            self.outcomes = self._recover(keep=not force)
        self.clear()

    @classmethod
    def default_names(cls, name: str) -> Iterator[str]:
        return (f"{name}-{number}" for number in itertools.count(1))

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        return (path / _JOURNAL).exists()

    def record(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        self._journal.write(msgspec.json.encode((key, outcome)) + b"\n")

    def complete(self) -> None:
        (self.path / _JOURNAL).unlink()
        self._journal.close()

    def _recover(self, keep: bool) -> dict[str, Outcome]:
        self._journal.seek(0)
        header, *lines = (self._journal.read() if keep else b"").splitlines(True) or [b""]
        if lines and header != _HEADER:
            raise InputError(f"{_JOURNAL} is not in a format that this release reads")
        outcomes = []
        for line in lines:
            with suppress(msgspec.DecodeError):  # a kill cut it short, and its race is run again
                outcomes.append(msgspec.json.decode(line, type=tuple[str, Outcome]))
        if not lines:
            self._journal.truncate(0)
        self._journal.write(b"\n" if lines else _HEADER)
        return dict(outcomes)
