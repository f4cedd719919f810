"""A sweep's folder. Its journal of finished races exists only until the sweep is complete."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fsai_sim.experiments.workers.journal import Journal
from fsai_sim.experiments.workers.run_folders import remove_run_folders
from fsai_sim.support.errors import prefix_errors
from fsai_sim.support.run_folder import File, Folder

_JOURNAL = "journal.jsonl"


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

    def __init__(
        self, path: Path | None, name: str, force: bool, inputs: Iterable[Path] = ()
    ) -> None:
        """An unfinished sweep in it goes on, unless `force` starts it again."""
        super().__init__(path or self.new_path(name))
        self.claim(force)
        remove_run_folders(self.failures, inputs)
        with prefix_errors(self.path):
            # An earlier sweep's results must not pass for this one's.
            if self.results.exists():
                self.results.replace(self.previous_results)
            self.clear()
            if force:
                (self.path / _JOURNAL).unlink(missing_ok=True)
            self.journal = Journal(self.path / _JOURNAL)
            self.journal.open()

    def failure_path(self, row: int, race: str) -> Path:
        return self.failures / f"row{row}-{re.sub(r'[^A-Za-z0-9_]+', '-', race)[:80].strip('-')}"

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
