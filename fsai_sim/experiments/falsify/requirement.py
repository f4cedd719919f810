"""A sweep's thresholds, held against a single race: whether it fails, and by what margin not."""

import re
from typing import NamedTuple

from fsai_sim.experiments.sweep.baseline import Baseline
from fsai_sim.experiments.sweep.gate import judge
from fsai_sim.experiments.sweep.rows import Row
from fsai_sim.experiments.sweep.standings import rank
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.sim.results.verdict import describe_faults, describe_reason
from fsai_sim.support.settings import flatten, to_tree

_OF_FAULTS = "finish_rate", "clean_rate", "cones", "off_courses", "unsafe_stops"


class Finding(NamedTuple):
    kind: str  # the same for failures that look alike
    text: str
    is_error: bool = False
    is_at_a_moment: bool = True  # false for a score or a time, which are of the whole race


class Requirement:
    def __init__(self, thresholds: Thresholds, baseline: Baseline | None) -> None:
        self.thresholds, self._baseline = thresholds, baseline
        self._most, self._least = flatten(thresholds.max_scores), flatten(thresholds.min_scores)
        self._given = {k: v for k, v in flatten(to_tree(thresholds)).items() if v is not None}
        if not (self._given or baseline):
            self.thresholds = Thresholds(min_clean_rate=1)

    def describe(self) -> str:
        limits = ", ".join(f"{key} {limit}" for key, limit in self._given.items())
        return f"every race keeps to {limits}" if limits else "every race is clean"

    def finding(self, row: Row) -> Finding | None:
        outcome = row.outcome
        if outcome.is_error:
            reason = outcome.reason or "error"
            return Finding(
                re.sub(r"0x[0-9a-f]+|-?\d[\d.]*", "N", reason), describe_reason(reason), True
            )
        checks = judge(rank([row])[0], self.thresholds, self._baseline)
        if not (failed := next((check for check in checks if not check.passed), None)):
            return None
        if failed.name not in _OF_FAULTS:
            return Finding(failed.name, failed.finding, is_at_a_moment=False)
        dnf = f"DNF ({describe_reason(outcome.reason)})"
        text = describe_faults([outcome]).replace("1 DNF", dnf)
        # Made milder, a car that is lost comes to leave the lane, and then only to touch a cone.
        left_its_line = outcome.cones_hit or outcome.off_course
        return Finding("off its line" if left_its_line else outcome.reason or "unsafe stop", text)

    def margin(self, row: Row) -> float:
        """Of a race that passes: its least clearance in metres, or the share of a limit left."""
        figures, clearance = row.outcome.figures, row.outcome.clearance
        margins = [(most - figures[name]) / (most or 1) for name, most in self._most.items()]
        margins += [(figures[name] - least) / (least or 1) for name, least in self._least.items()]
        has_only_scores = margins and len(margins) == len(self._given)
        if clearance and not has_only_scores:
            margins.append(clearance.least_m)
        return round(min(margins, default=0.0), 4)
