"""A search's folder. Its journal stays when the search ends, so that a larger budget goes on."""

import hashlib
import itertools
from pathlib import Path
from typing import ClassVar

import msgspec

from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.trials import Trial
from fsai_sim.experiments.workers.journal import Journal
from fsai_sim.experiments.workers.race_inputs import simulator_digest
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.run_folder import File, Folder

JOURNAL = "search.jsonl"


class _Identity(msgspec.Struct, tag="search"):
    digests: dict[str, str]
    simulator: str = ""
    points: list[Point] = []  # of the trials on an earlier simulator, to be raced again


class SearchFolder(Folder):
    final_files: ClassVar[tuple[str, ...]]  # written at the end
    also_set_aside: ClassVar[tuple[str, ...]] = ()  # folders that may hold a user's files too
    if_taken = "choose another folder, or start again with --force"
    writer = "search"

    def __init__(self, path: Path | None, name: str, identity: dict[str, str], force: bool) -> None:
        """The same search in it goes on, unless `force` starts it again."""
        digests = {part: _digest(text) for part, text in identity.items()}
        super().__init__(path or _default_path(f"{name}-{_digest(str(digests))[:6]}"))
        self.claim(force)
        if force:
            self.clear()
        self.earlier: Path | None = None  # where a search on another simulator has just been put
        with prefix_errors(self.path):
            self._open_journal(_Identity(digests, simulator_digest()))
            for final in self.final_files:  # they would not show the trials to come
                (self.path / final).unlink(missing_ok=True)
        self.trials = _trials_in(self.journal)

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        return (path / JOURNAL).exists()

    def record_trial(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.journal.append(trial)

    def close(self) -> None:
        self.journal.close()
        self.release()

    def _open_journal(self, now: _Identity) -> None:
        journal = _read_journal(self.path)
        if journal.entries:
            before = next((e for e in journal.entries if isinstance(e, _Identity)), _Identity({}))
            changed = [p for p in now.digests if before.digests.get(p) != now.digests[p]]
            if before.simulator != now.simulator and "`search`" not in changed:
                points = [each.point for each in _trials_in(journal)]
                now.points = points + before.points[len(points) :]
                self._set_aside()
                journal = _read_journal(self.path)
            elif changed := changed or journal.changed:
                self.release()
                raise InputError(
                    f"{changed[0]} has changed since its search began; {self.if_taken}"
                )
            else:
                now = before
        self.journal, self.earlier_points = journal, now.points
        journal.open()
        if not journal.entries:
            journal.append(now)

    def _set_aside(self) -> None:
        names = (self.path / f"earlier-{number}" for number in itertools.count(1))
        self.earlier = next(name for name in names if not name.exists())
        self.earlier.mkdir()
        for name in *self.stale, *self.also_set_aside:
            if (self.path / name).exists():
                (self.path / name).rename(self.earlier / name)


class TuningFolder(SearchFolder):
    final_files = "trials.csv", "held_back.csv", "tuning.png"
    stale = "best.yaml", *final_files, JOURNAL
    best = File("best.yaml")
    trials_table = File("trials.csv")
    held_back = File("held_back.csv")
    plot = File("tuning.png")

    def __init__(
        self, path: Path | None, file: Path, identity: dict[str, str], force: bool
    ) -> None:
        if path and file.resolve() == (path.expanduser() / "best.yaml").resolve():
            raise InputError(f"{file}: the winner would overwrite it; choose another folder")
        super().__init__(path, f"tune-{file.stem}", identity, force)


def _default_path(name: str) -> Path:
    """The first that holds no search of other code."""
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    paths = (Path("runs", each) for each in itertools.chain([name], numbered))
    with prefix_errors("runs"):
        return next(path for path in paths if not _read_journal(path).changed)


def _read_journal(folder: Path) -> Journal:
    return Journal(folder / JOURNAL, _Identity | Trial)


def _trials_in(journal: Journal) -> list[Trial]:
    trials: list[Trial] = []
    for each in journal.entries:
        if isinstance(each, Trial) and each.number == len(trials):
            trials.append(each)
    return trials


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
