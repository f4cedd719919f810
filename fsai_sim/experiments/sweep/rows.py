"""A sweep's rows, and the tables of laps that they are compared with."""

import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from fsai_sim.inputs.briefing import StageNames
from fsai_sim.inputs.stage_names import driver_name
from fsai_sim.sim.referee.status import Clearance
from fsai_sim.sim.results.program_report import ProgramReport
from fsai_sim.sim.results.result import skidpad_time
from fsai_sim.sim.results.score_types import SCORE_NAMES, Scores
from fsai_sim.sim.results.verdict import Judged
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.files import read_text
from fsai_sim.support.table import Header, check_width, plain_number, possible_headers, split_rows

PLACE = "track", "seed"  # the axes that say where a race is; the others say who races
CONDITIONS_COLUMN = "raced_in"  # `conditions` is the column of that axis
# A stage's time differs from run to run, and results.csv must not.
_SCORE_COLUMNS = [name for name in SCORE_NAMES if not name.endswith(".step_ms")]
_Value = TypeVar("_Value")


class Outcome(Judged, msgspec.Struct, frozen=True):
    status: str  # finished, dnf or error
    reason: str | None = None
    lap_times_s: list[float] = msgspec.field(default_factory=list)
    cones_hit: int = 0
    off_course: int = 0
    penalty_s: float = 0.0
    total_s: float | None = None
    scores: Scores | None = None
    points: float | None = None
    unsafe_stop: bool = False
    mission: str = ""
    track_warnings: tuple[str, ...] = ()
    clearance: Clearance | None = None
    program: ProgramReport | None = None
    clutter: int = 0

    @property
    def best_lap_s(self) -> float | None:
        """Of a finished race. On the skidpad it is the mean of the two that count."""
        if not self.is_finished or not self.lap_times_s:
            return None
        is_skidpad = self.mission == "skidpad"
        return round(skidpad_time(self.lap_times_s), 4) if is_skidpad else min(self.lap_times_s)

    @property
    def figures(self) -> dict[str, float]:
        """Its scores, by name."""
        return self.scores.by_name() if self.scores else {}


@dataclass(frozen=True)
class Row:
    labels: dict[str, str]
    controller: str
    track: str
    seed: int
    outcome: Outcome
    reference_lap_s: float | None
    command: str = ""  # that repeats it
    folder: str = ""  # its run folder, if one was kept, from the sweep's
    conditions: str = ""
    stages: StageNames = field(default_factory=StageNames)
    settings: dict[str, Any] = field(default_factory=dict)  # those that the sweep gave it

    @property
    def entrant(self) -> str:
        """Its key in results.csv, junit.xml and a baseline."""
        return self._named(self.labels.get("controller", self.controller))

    @property
    def title(self) -> str:
        """The entrant as it is shown. A stage that is an axis is in it already."""
        shared = self.stages._replace(**dict.fromkeys(self.labels.keys() & StageNames._fields))
        return self._named(driver_name(self.controller, shared))

    def _named(self, driver: str) -> str:
        parts = [
            driver if name == "controller" else f"{name}={label}"
            for name, label in self.labels.items()
            if name not in PLACE
        ]
        return ", ".join(parts) or driver

    @property
    def place(self) -> str:
        return f"{self.track}, seed {self.seed}"

    def columns(self, axes: list[str]) -> dict[str, Any]:
        who = {"entrant": self.entrant, "controller": self.controller}
        own = {**who, "track": self.track, "seed": self.seed}
        outcome = msgspec.structs.asdict(self.outcome) | {
            "lap_times_s": " ".join(map(str, self.outcome.lap_times_s)),
            "unsafe_stop": int(self.outcome.unsafe_stop),  # a spreadsheet translates True
            "verdict": self.outcome.verdict,
            "best_lap_s": self.outcome.best_lap_s,
            "reference_lap_s": self.reference_lap_s,
        }
        del outcome["scores"], outcome["mission"], outcome["track_warnings"], outcome["clearance"]
        del outcome["program"], outcome["clutter"]
        figures, program = self.outcome.figures, self.outcome.program
        outcome["repeatable"] = int(program.repeatable) if program else None
        outcome |= {name: figures.get(name) for name in _SCORE_COLUMNS}
        outcome[CONDITIONS_COLUMN] = self.conditions
        outcome |= {"run_folder": self.folder, "command": self.command}
        named = {
            f"{a}_label" if a in outcome else a: self.labels.get(a) for a in axes if a not in own
        }
        return own | named | outcome


def label_of(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)


def key_of(cells: Iterable[str]) -> tuple[str, ...]:
    """Without a spreadsheet's mark of text, and its no-break spaces."""
    return tuple(cell.replace("\u00a0", " ").strip().removeprefix("'") for cell in cells)


def read_laps(
    path: Path, keys: tuple[str, ...], column: str
) -> dict[tuple[str, ...], float | None]:
    """A table's `column` of seconds by its `keys`."""
    return read_table(path, keys, (column,), lambda cells: parse_seconds(cells[column]))


def read_table(
    path: Path,
    keys: tuple[str, ...],
    columns: tuple[str, ...],
    convert: Callable[[dict[str, str]], _Value],
) -> dict[tuple[str, ...], _Value]:
    """Each row by its `keys`, also after a trip through a spreadsheet. It must have `columns`."""
    needed = *keys, *columns
    with prefix_errors(path):
        lines = io.StringIO(read_text(path), newline="").readlines()
        header = max(
            possible_headers(lines),
            key=lambda each: len({*needed} & {name.lower() for name in each.names}),
            default=Header([], ",", 0),
        )
        names = [name.lower() for name in header.names]
        if missing := [name for name in needed if name not in names]:
            raise InputError(f"has no column {', '.join(missing)}")
        rows: dict[tuple[str, ...], _Value] = {}
        least = max(map(names.index, needed)) + 1
        for line, cells in split_rows(lines, header.separator, header.line, has_prose=True):
            check_width(line, cells, least, len(names))
            row = dict(zip(names, map(str.strip, cells), strict=False))
            with prefix_errors(f"line {line}"):
                if (key := key_of(row[name] for name in keys)) in rows:
                    raise InputError(f"{', '.join(key)} is given twice")
                rows[key] = convert(row)
        return rows


def parse_seconds(text: str) -> float | None:
    try:
        seconds = float(plain_number(text)) if text else None
    except ValueError:
        seconds = 0.0
    if seconds is not None and not 0 < seconds < 1e6:
        raise InputError(f"{text!r} is not a time in seconds")
    return seconds
