"""A sweep's folder. Its journal of finished races exists only until the sweep is complete."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from fsai_sim.analysis.sweep.journal import Journal
from fsai_sim.analysis.sweep.rows import Outcome
from fsai_sim.support.errors import prefix_errors
from fsai_sim.support.run_folder import File, Folder

_JOURNAL = "journal.jsonl"


class SweepFolder(Folder):
    stale = ("junit.xml",)  # an old verdict must not pass for this sweep's
    if_taken = "choose another folder, or overwrite with --force"
    writer = "sweep"
    results = File("results.csv")
    leaderboard = File("leaderboard.html")
    junit = File("junit.xml")
    plot = File("experiments.png")

    def __init__(self, path: Path | None, name: str, force: bool) -> None:
        """An unfinished sweep in it goes on, unless `force` starts it again."""
        super().__init__(path or self.new_path(name))
        self.claim(force)
        with prefix_errors(self.path):
            self._journal = Journal(self.path / _JOURNAL)
            self.outcomes = dict(self._journal.recover(tuple[str, Outcome], keep=not force))
        self.clear()

    @classmethod
    def default_names(cls, name: str) -> Iterator[str]:
        return (f"{name}-{number}" for number in itertools.count(1))

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        return (path / _JOURNAL).exists()

    def record(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        self._journal.append((key, outcome))

    def complete(self) -> None:
        (self.path / _JOURNAL).unlink()
        self._journal.close()
        self.release()
