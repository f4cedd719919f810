"""A sweep's thresholds, and their verdict as JUnit XML."""

import re
from collections.abc import Iterator
from typing import Literal
from xml.etree import ElementTree

from fsai_sim.experiments.sweep.baseline import Baseline, compare
from fsai_sim.experiments.sweep.standings import Check, Standing
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.sim.results.verdict import describe_reason
from fsai_sim.support.settings import flatten

_DEFAULT_LAP_RATIO = 1.01
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def judge(entrant: Standing, thresholds: Thresholds, baseline: Baseline | None) -> Iterator[Check]:
    if crashed := [row for row in entrant.rows if row.outcome.is_error]:
        first = f"on {crashed[0].place}: {describe_reason(crashed[0].outcome.reason)}"
        finding = f"{len(crashed)} of {len(entrant.rows)} races ended in an error; {first}"
        yield Check(entrant.name, "no_errors", False, finding)
    races = len(entrant.rows)
    for name, least, count, words in (
        ("finish_rate", thresholds.min_finish_rate, entrant.finished, "finished"),
        ("clean_rate", thresholds.min_clean_rate, entrant.clean, "was clean in"),
    ):
        if least is not None:
            finding = f"{words} {count} of {races}; the least share is {least:g}"
            yield Check(entrant.name, name, count / races >= least, finding)
    for name, most, field in (
        ("cones", thresholds.max_cones_per_race, "cones_hit"),
        ("off_courses", thresholds.max_off_courses_per_race, "off_course"),
        ("unsafe_stops", thresholds.max_unsafe_stops_per_race, "unsafe_stop"),
    ):
        if most is not None:
            mean = sum(getattr(row.outcome, field) for row in entrant.rows) / races
            finding = f"{mean:.3g} {name.replace('_', ' ')} a race; the most is {most:g}"
            yield Check(entrant.name, name, mean <= most, finding)
    for name, most in flatten(thresholds.max_scores).items():
        yield Check(entrant.name, f"max {name}", *_worst_score(entrant, name, most, "most"))
    for name, least in flatten(thresholds.min_scores).items():
        yield Check(entrant.name, f"min {name}", *_worst_score(entrant, name, least, "least"))
    if baseline is not None:
        limit = thresholds.max_lap_ratio or _DEFAULT_LAP_RATIO
        yield Check(entrant.name, "lap_time", *compare(entrant.rows, baseline, limit))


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
