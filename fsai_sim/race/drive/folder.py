"""The files that a run on a real car leaves, and its result."""

import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from fsai_sim.race.config import RunConfig
from fsai_sim.scoring.drive.checks import Check
from fsai_sim.scoring.drive.score_types import DriveScores, TimeScores
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import read_text
from fsai_sim.support.run_folder import File, Folder, read_versioned

DRIVE_FORMAT = 1
_WIDTH, _INDENT = 100, 25


class Failure(msgspec.Struct, frozen=True):
    stage: str  # detector, slam, planner, tracker or controller
    time_s: float | None  # None before the first step
    message: str

    def describe(self) -> str:
        when = "Before its first step" if self.time_s is None else f"At {self.time_s:.2f} s"
        return f"{when}, {self.message}"


class DriveResult(msgspec.Struct, frozen=True, kw_only=True):
    """Its times are from the drive's start. `origin_s` added to one gives the bag's own."""

    format: int = DRIVE_FORMAT
    kind: Literal["drive"] = "drive"
    # `unfinished` stands from the start, so it is what a kill leaves.
    status: Literal["passed", "failed", "not_known", "interrupted", "unfinished"] = "unfinished"
    source: str
    driver: str
    origin_s: float = 0.0
    duration_s: float = 0.0
    failure: Failure | None = None
    checks: list[Check] = []
    scores: DriveScores | None = None
    notes: list[str] = []

    @property
    def exit_status(self) -> int:
        return 0 if self.status in ("passed", "not_known") else 1

    @property
    def headline(self) -> str:
        if self.status != "not_known":
            return self.status.upper()
        has_checked = any(each.verdict == "passed" for each in self.checks)
        return "NO FAULT FOUND" if has_checked else "NOTHING CHECKED"

    def summary(self) -> str:
        driven = f" and {self.scores.driven_m:.0f} m" if self.scores else ""
        lines = [
            f"{self.headline}: {self.duration_s:.1f} s{driven} of {self.source}, by {self.driver}"
        ]
        lines += [f"  {self.failure.describe()}"] if self.failure else []
        for check in self.checks:
            label = f"  {check.name:<12}{check.verdict.replace('_', ' ')}".ljust(_INDENT)
            lines += textwrap.wrap(
                check.text, _WIDTH, initial_indent=label, subsequent_indent=" " * _INDENT
            )
        return "\n".join(lines + (_time_lines(self.scores.times) if self.scores else []))

    def to_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


def time_available(times: TimeScores) -> str:
    frames = times.frame_period_ms and f"Frames came every {times.frame_period_ms:.0f} ms. "
    return (
        f"{frames or ''}{times.late_steps} of {times.steps:,} steps took longer than the control "
        f"period of {times.control_period_ms:g} ms."
    )


def _time_lines(times: TimeScores) -> list[str]:
    if not times.step_ms:
        return []
    rows = [
        f"    {kind:<12}{each.median:8.2f}{each.p99:8.2f}{each.worst:8.2f}"
        for kind, each in times.step_ms.items()
    ]
    return ["  step (ms)       median    99 %   worst", *rows, f"    {time_available(times)}"]


class _Kind(msgspec.Struct):
    kind: str = "race"


class DriveFolder(Folder):
    """`force` replaces an earlier run's files, but never a bag: a drive cannot be repeated."""

    stale = (
        *("result.json", "telemetry.csv", "map.csv", "view.jsonl"),
        *("first_lap_map.csv", "first_lap_path.csv", "commands.csv", "drive.yaml", "guard.json"),
    )
    result = File("result.json")
    telemetry = File("telemetry.csv")
    map = File("map.csv")
    view = File("view.jsonl")
    bag = File("bag")  # these three are of a live run
    plan = File("drive.yaml")
    guard = File("guard.json")
    first_lap_map = File("first_lap_map.csv")
    first_lap_path = File("first_lap_path.csv")
    commands = File("commands.csv")  # of a replayed race: the recorded ones beside the new

    @classmethod
    def start(
        cls, config: RunConfig, name: str, path: Path | None = None, force: bool = False
    ) -> "DriveFolder":
        """Without `path` it is a new one in runs/, with `name` in its own."""
        folder = cls(path or cls.new_path(name))
        folder.claim(force)
        folder.clear()
        folder.write_config(config)
        return folder

    def holds_a_drive(self) -> bool:
        with suppress(OSError, InputError, msgspec.DecodeError):
            return msgspec.json.decode(read_text(self.result), type=_Kind).kind == "drive"
        return False

    def read_result(self) -> DriveResult:
        return read_versioned(self.result, DriveResult, DRIVE_FORMAT)
