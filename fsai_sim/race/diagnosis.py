"""diagnosis.json: what `fsai diagnose` found, and the report shows."""

from pathlib import Path
from typing import Literal

import msgspec

from fsai_sim.support.run_folder import read_versioned

DIAGNOSIS_FORMAT = 1
Cause = Literal["stage", "event", "limits", "unknown", "none"]
_HEADLINES = {
    "event": "An event is the cause",
    "limits": "The race is beyond the car's limits",
    "unknown": "The cause is not known",
    "none": "Nothing went wrong",
}


class Experiment(msgspec.Struct, frozen=True):
    change: str
    from_s: float  # 0: the whole race
    failure: str | None  # None: the car got past the place

    def row(self) -> tuple[str, str, str]:
        since = f"from {self.from_s:.1f} s" if self.from_s else "from the start"
        return self.change, since, self.failure or "the car gets past"


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    format: int = DIAGNOSIS_FORMAT
    stage: str | None = None  # detector, slam, planner, tracker or controller
    time_s: float | None = None
    why: str
    cause: Cause
    experiments: tuple[Experiment, ...] = ()

    @property
    def headline(self) -> str:
        return f"The {in_words(self.stage)} is to blame" if self.stage else _HEADLINES[self.cause]

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


def in_words(kind: str) -> str:
    return "SLAM" if kind == "slam" else kind


def read_diagnosis(path: Path) -> Diagnosis:
    return read_versioned(path, Diagnosis, DIAGNOSIS_FORMAT)
