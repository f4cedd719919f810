"""A sweep's thresholds, and their verdict as JUnit XML."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from fsai_sim.analysis.sweep.plan import Sweep
from fsai_sim.analysis.sweep.rows import key_of, read_laps
from fsai_sim.analysis.sweep.standings import Check, Standing
from fsai_sim.analysis.sweep.thresholds import Thresholds
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import flatten

Baseline = dict[tuple[str, ...], float | None]
_DEFAULT_LAP_RATIO = 1.01
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def read_baseline(sweep: Sweep, given: Path | None) -> Baseline | None:
    thresholds = sweep.file.thresholds
    path = given or (sweep.beside(thresholds.baseline) if thresholds.baseline else None)
    if path is None:
        if thresholds.max_lap_ratio:
            raise InputError(f"{sweep.path}: thresholds.max_lap_ratio needs a baseline")
        return None
    path = path / "results.csv" if path.is_dir() else path
    return read_laps(path, ("entrant", "track", "seed"), "best_lap_s")


def judge(entrant: Standing, thresholds: Thresholds, baseline: Baseline | None) -> Iterator[Check]:
    if crashed := [row for row in entrant.rows if row.outcome.has_crashed]:
        first = f"on {crashed[0].place}: {crashed[0].outcome.reason}"
        finding = f"{len(crashed)} of {len(entrant.rows)} races ended in an error; {first}"
        yield Check(entrant.name, "no_errors", False, finding)
    if (least := thresholds.min_finish_rate) is not None:
        finding = (
            f"finished {entrant.finished} of {len(entrant.rows)}; the least share is {least:g}"
        )
        yield Check(entrant.name, "finish_rate", entrant.finish_rate >= least, finding)
    if (most := thresholds.max_cones_per_race) is not None:
        finding = f"hit {entrant.cones_per_race:.3g} cones a race; the most is {most:g}"
        yield Check(entrant.name, "cones", entrant.cones_per_race <= most, finding)
    for name, most in flatten(thresholds.max_scores).items():
        yield Check(entrant.name, f"max {name}", *_worst_score(entrant, name, most, "most"))
    for name, least in flatten(thresholds.min_scores).items():
        yield Check(entrant.name, f"min {name}", *_worst_score(entrant, name, least, "least"))
    if baseline is not None:
        limit = thresholds.max_lap_ratio or _DEFAULT_LAP_RATIO
        yield Check(entrant.name, "lap_time", *_against(baseline, entrant, limit))


def _worst_score(
    entrant: Standing, name: str, limit: float, bound: Literal["most", "least"]
) -> tuple[bool, str]:
    scored = []
    for row in entrant.rows:
        if (value := row.outcome.figures.get(name)) is None:
            return False, f"has no {name} on {row.place}"
        scored.append((value, row.place))
    worst, place = max(scored) if bound == "most" else min(scored)
    passed = worst <= limit if bound == "most" else worst >= limit
    return passed, f"{name} reaches {worst:g} on {place}; the {bound} is {limit:g}"


def _against(baseline: Baseline, entrant: Standing, limit: float) -> tuple[bool, str]:
    ratios = []
    for row in entrant.rows:
        key = key_of((row.entrant, row.track, str(row.seed)))
        if key not in baseline:
            return False, f"the baseline has no race on {row.place}"
        if before := baseline[key]:
            if row.outcome.best_lap_s is None:
                return False, f"no longer finishes {row.place}: {row.outcome.reason}"
            ratios.append(row.outcome.best_lap_s / before)
    if not ratios:
        return True, "the baseline finished none of these races"
    ratio = statistics.fmean(ratios)
    return ratio <= limit, f"best laps take {ratio:.4f} times the baseline's; the most is {limit:g}"


def junit_xml(title: str, checks: list[Check]) -> str:
    failures = sum(not check.passed for check in checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=title, tests=str(len(checks)), failures=str(failures), errors="0"
    )
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=check.entrant, name=check.name)
        if not check.passed:
            ElementTree.SubElement(case, "failure", message=check.finding)
        ElementTree.SubElement(case, "system-out").text = check.finding
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode")) + "\n"
