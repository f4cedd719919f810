"""The distinct failures among a search's trials, each shrunk and with a run folder."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fsai_sim.experiments.falsify.folder import FalsifyFolder
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.falsify.requirement import Finding
from fsai_sim.experiments.falsify.search import Falsifier, failed
from fsai_sim.experiments.falsify.shrinking import Limit, Shrinker
from fsai_sim.experiments.sweep.rows import Outcome
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.workers.run_folders import write_run_folder

NO_EVENT = "no_event"
_Group = list[tuple[int, Shrinker]]  # each trial's number, and its fewest causes


@dataclass(frozen=True)
class Failure:
    name: str
    path: Path
    point: Point
    outcome: Outcome
    finding: Finding
    limits: list[Limit]
    trials: list[int]  # all that failed alike
    repeats: bool  # whether it failed alike when it was raced again


def distinct_failures(
    plan: FalsifyPlan,
    search: Falsifier,
    folder: FalsifyFolder,
    on_progress: Callable[[int, int], None],
) -> list[Failure]:
    """Those with no event come first, and the others in the order in which they were found."""
    trials = failed(folder.trials)
    groups: dict[object, _Group] = defaultdict(list)
    fewest = search.side_by_side(
        lambda trial: Shrinker(plan.space, search.finding, trial).remove_causes(), trials
    )
    for done, (trial, shrinker) in enumerate(zip(trials, fewest, strict=True), 1):
        groups[(_likeness(shrinker), *plan.space.variant(shrinker.point))].append(
            (trial.number, shrinker)
        )
        on_progress(done, len(trials) + len(groups))

    def shrink(named: tuple[str, _Group]) -> Failure:
        name, group = named
        simplest = min((each for _, each in group), key=lambda each: len(each.causes))
        limits, point, path = simplest.find_limits(), simplest.point, folder.failures / name
        row, config, raced, repeats = search.row(point), search.config(point), None, True
        if row.outcome.status != "error":  # one that hung or took its process down has no files
            raced = search.with_files(point)
            again = plan.requirement.finding(plan.row(point, config, raced.outcome))
            repeats = again is not None and again.kind == simplest.finding.kind
        write_run_folder(path, config, raced if repeats else None)
        numbers = [number for number, _ in group]
        return Failure(name, path, point, row.outcome, simplest.finding, limits, numbers, repeats)

    named: dict[str, _Group] = {}
    for group in groups.values():
        stem = _name_of(group[0][1])
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        named[next(name for name in names if name not in named)] = group
    failures = []
    for failure in search.side_by_side(shrink, named.items()):
        failures.append(failure)
        on_progress(len(trials) + len(failures), len(trials) + len(groups))
    return sorted(failures, key=lambda each: bool(plan.space.causes(each.point)))


def _likeness(shrinker: Shrinker) -> object:
    """The same error is one bug, whatever led to it."""
    names = frozenset(cause.name for cause in shrinker.causes)
    return shrinker.finding.kind, bool(names) if shrinker.finding.is_error else names


def _name_of(shrinker: Shrinker) -> str:
    names = sorted({cause.name for cause in shrinker.causes}) or [NO_EVENT]
    if shrinker.causes and shrinker.finding.is_error:
        names = re.findall(r"^\w+_error", shrinker.finding.kind) or ["error"]
    return re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(names))[:80].strip("-") or "fault"
