"""An earlier sweep's races, and an entrant's against them by what the rules count."""

import logging
import re
import statistics
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from fsai_sim.experiments.sweep.plan import Job, Sweep
from fsai_sim.experiments.sweep.rows import (
    CONDITIONS_COLUMN,
    Outcome,
    Row,
    key_of,
    parse_seconds,
    read_table,
)
from fsai_sim.sim.conditions import Conditions, describe_conditions, migrate_conditions
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Tree, merge
from fsai_sim.support.settings_loader import load_settings

_log = logging.getLogger(__name__)


class EarlierRace(NamedTuple):
    is_finished: bool
    total_s: float | None
    laps: int
    unsafe_stop: bool
    conditions: str  # empty in a table from before that column


Baseline = dict[tuple[str, ...], EarlierRace]


def read_baseline(sweep: Sweep, given: Path | None, out: Path | None = None) -> Baseline | None:
    """`out` may be the baseline's own folder, where this sweep has set the table aside."""
    thresholds = sweep.file.thresholds
    path = given or (sweep.beside(thresholds.baseline) if thresholds.baseline else None)
    if path is None:
        if thresholds.max_lap_ratio:
            raise InputError(f"{sweep.path}: thresholds.max_lap_ratio needs a baseline")
        return None
    path = path / "results.csv" if path.is_dir() else path
    if not path.exists() and (previous := path.with_suffix(".previous.csv")).exists():
        if not (out and out.resolve() == path.parent.resolve()):
            raise InputError(
                f"{path.parent}: its sweep is unfinished; {previous} is the one before"
            )
        path = previous
    columns = "total_s", "status", "lap_times_s"
    baseline = read_table(path, ("entrant", "track", "seed"), columns, _earlier_race)
    with prefix_errors(path):
        _refuse_other_conditions(baseline, sweep.jobs)
    return baseline


def earlier_race(baseline: Baseline, row: Row) -> EarlierRace | None:
    return baseline.get(key_of((row.entrant, row.track, str(row.seed))))


def _refuse_other_conditions(baseline: Baseline, jobs: Iterable[Job]) -> None:
    assumed: dict[str, str] = {}  # by the conditions that a job names
    for job in jobs:
        row = job.row(Outcome(""))
        if not (before := earlier_race(baseline, row)):
            continue
        then, said = before.conditions, "was raced in"
        if not then:
            named = reduce(merge, (each.get("conditions", {}) for each in job.layers), Tree())
            if repr(named) not in assumed:
                assumed[repr(named)] = _meant_in_format_1(named)
            then, said = assumed[repr(named)], "is from an older release, so it was raced in"
        if then != row.conditions:
            raise InputError(
                f"this baseline {said} the conditions `{then}`, but {row.entrant} on {row.place} "
                f"is in `{row.conditions}`: make the baseline again, or race in its conditions"
            )
    for each in sorted({*assumed.values()} - {"ideal"}):
        _log.warning("the baseline does not name its conditions, which are taken as `%s`", each)


def _meant_in_format_1(named: Tree) -> str:
    return describe_conditions(load_settings(Conditions, None, [migrate_conditions(named)]))


def _earlier_race(cells: dict[str, str]) -> EarlierRace:
    status, unsafe_stop = cells["status"].lower(), cells.get("unsafe_stop") or "0"
    if status not in ("finished", "dnf", "error"):
        raise InputError(f"status: {cells['status']!r} is not finished, dnf or error")
    if not re.fullmatch(r"[01]([.,]0+)?", unsafe_stop):  # a spreadsheet may add decimals
        raise InputError(f"unsafe_stop: {unsafe_stop!r} is not 0 or 1")
    total_s, laps = parse_seconds(cells["total_s"]), len(cells["lap_times_s"].split())
    if status == "finished" and laps and total_s is None:
        raise InputError("a finished race has laps, but no total_s")
    (conditions,) = key_of([cells.get(CONDITIONS_COLUMN, "")])
    return EarlierRace(status == "finished", total_s, laps, unsafe_stop[0] == "1", conditions)


def compare(rows: list[Row], baseline: Baseline, limit: float) -> tuple[bool, str]:
    """Whether the races are no worse than `limit` allows, and the finding."""
    ratios = []
    for row in rows:
        before, now = earlier_race(baseline, row), row.outcome
        if before is None:
            return False, f"the baseline has no race on {row.place}"
        if not before.is_finished:
            continue
        if not now.is_finished:
            return False, f"no longer finishes {row.place}: {describe_reason(now.reason)}"
        if now.unsafe_stop and not before.unsafe_stop:
            return False, f"stops unsafely on {row.place}, where the baseline shows no unsafe stop"
        if (laps := len(now.lap_times_s)) != before.laps:
            return False, f"races {laps} lap(s) on {row.place}, and the baseline {before.laps}"
        if now.total_s and before.total_s:
            ratios.append(now.total_s / before.total_s)
    if not ratios:
        return True, "finishes whatever the baseline did, which has no time to compare"
    ratio = statistics.fmean(ratios)
    finding = f"totals with penalties are {ratio:.4f} times the baseline's; the most is {limit:g}"
    return ratio <= limit, finding
