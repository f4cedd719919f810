"""A sweep's folder. Its journal of finished races exists only until the sweep is complete."""

import fcntl
import itertools
from contextlib import suppress
from pathlib import Path

import msgspec

from fsai_sim.analysis.sweep.rows import Outcome
from fsai_sim.support.errors import InputError, prefix_errors

_JOURNAL = "journal.jsonl"
_HEADER = b'{"format":1}\n'


class SweepFolder:
    def __init__(self, path: Path | None, name: str, force: bool) -> None:
        """An unfinished sweep in it goes on, unless `force` starts it again."""
        self.path = path = path or _default_path(name)
        self.results, self.leaderboard = path / "results.csv", path / "leaderboard.html"
        self.junit, self.plot = path / "junit.xml", path / "experiments.png"
        with prefix_errors(path):
            if not (force or _is_free(path)):
                raise InputError("is not empty; choose another folder, or overwrite with --force")
            path.mkdir(parents=True, exist_ok=True)
            self._journal = (path / _JOURNAL).open("a+b", buffering=0)
            try:
                fcntl.flock(self._journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another sweep is running in it") from None
            self.outcomes = self._recover(keep=not force)
            self.junit.unlink(missing_ok=True)  # an old verdict must not pass for this sweep's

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


def _is_free(path: Path) -> bool:
    return not path.exists() or (path / _JOURNAL).exists() or not any(path.iterdir())


def _default_path(name: str) -> Path:
    return next(filter(_is_free, (Path("runs", f"{name}-{n}") for n in itertools.count(1))))
