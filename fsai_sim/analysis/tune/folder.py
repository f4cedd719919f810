"""A search's folder. Its journal stays when the search ends, so that a larger budget goes on."""

import hashlib
from pathlib import Path

import msgspec

from fsai_sim.analysis.sweep.journal import Journal
from fsai_sim.analysis.sweep.rows import Outcome
from fsai_sim.analysis.tune.trials import Trial
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.run_folder import File, Folder

_JOURNAL = "search.jsonl"


class _Identity(msgspec.Struct, tag="search"):
    digests: dict[str, str]


class _Raced(msgspec.Struct, tag="race"):
    key: str
    outcome: Outcome


class TuningFolder(Folder):
    stale = "best.yaml", "trials.csv", "held_back.csv", "tuning.png"
    if_taken = "choose another folder, or start again with --force"
    writer = "search"
    best = File("best.yaml")
    trials_table = File("trials.csv")
    held_back = File("held_back.csv")
    plot = File("tuning.png")

    def __init__(
        self, path: Path | None, file: Path, identity: dict[str, str], force: bool
    ) -> None:
        """The same search in it goes on, unless `force` starts it again."""
        digests = {part: _digest(text) for part, text in identity.items()}
        super().__init__(path or Path("runs", f"tune-{file.stem}-{_digest(str(digests))[:6]}"))
        if file.resolve() == self.best.resolve():
            raise InputError(f"{file}: the winner would overwrite it; choose another folder")
        self.claim(force)
        with prefix_errors(self.path):
            self._journal = Journal(self.path / _JOURNAL)
            entries = self._journal.recover(_Identity | _Raced | Trial, keep=not force)
            if not entries:
                self._journal.append(_Identity(digests))
            else:
                before = getattr(entries[0], "digests", {})
                if changed := [part for part in digests if before.get(part) != digests[part]]:
                    self.close()
                    raise InputError(
                        f"{changed[0]} has changed since its search began; {self.if_taken}"
                    )
        if not entries:
            self.clear()
        self.outcomes = {each.key: each.outcome for each in entries if isinstance(each, _Raced)}
        self.trials: list[Trial] = []
        for each in entries:
            if isinstance(each, Trial) and each.number == len(self.trials):
                self.trials.append(each)

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        return (path / _JOURNAL).exists()

    def record_race(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        self._journal.append(_Raced(key, outcome))

    def record_trial(self, trial: Trial) -> None:
        self.trials.append(trial)
        self._journal.append(trial)

    def close(self) -> None:
        self._journal.close()
        self.release()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
