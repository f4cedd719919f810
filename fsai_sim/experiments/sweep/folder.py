"""A sweep's folder. Its journal of finished races exists only until the sweep is complete."""

import itertools
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fsai_sim.experiments.workers.journal import Journal
from fsai_sim.support.errors import prefix_errors
from fsai_sim.support.run_folder import File, Folder

_JOURNAL = "journal.jsonl"
_FAILURE_NAME = re.compile(r"row\d+-[\w-]*")


class SweepFolder(Folder):
    stale = "junit.xml", "leaderboard.html", "experiments.png"
    if_taken = "choose another folder, or overwrite with --force"
    writer = "sweep"
    results = File("results.csv")
    previous_results = File("results.previous.csv")  # until this sweep ends: it may be a baseline
    leaderboard = File("leaderboard.html")
    junit = File("junit.xml")
    plot = File("experiments.png")
    failures = File("failures")

    def __init__(self, path: Path | None, name: str, force: bool) -> None:
        """An unfinished sweep in it goes on, unless `force` starts it again."""
        super().__init__(path or self.new_path(name))
        self.claim(force)
        with prefix_errors(self.path):
            # An earlier sweep's results must not pass for this one's.
            if self.results.exists():
                self.results.replace(self.previous_results)
            self.clear()
            self._clear_failures()
            if force:
                (self.path / _JOURNAL).unlink(missing_ok=True)
            self.journal = Journal(self.path / _JOURNAL)
            self.journal.open()

    def failure_path(self, row: int, race: str) -> Path:
        return self.failures / f"row{row}-{re.sub(r'[^A-Za-z0-9_]+', '-', race)[:80].strip('-')}"

    def _clear_failures(self) -> None:
        """Those that a sweep wrote. A user's own files beside them stay."""
        for path in self.failures.glob("*"):
            if _FAILURE_NAME.fullmatch(path.name) and path.is_dir():
                shutil.rmtree(path)
        with suppress(OSError):
            self.failures.rmdir()

    @classmethod
    def default_names(cls, name: str) -> Iterator[str]:
        return (f"{name}-{number}" for number in itertools.count(1))

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        return (path / _JOURNAL).exists()

    def complete(self) -> None:
        (self.path / _JOURNAL).unlink()
        self.previous_results.unlink(missing_ok=True)
        self.journal.close()
        self.release()
