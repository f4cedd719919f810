"""From a drive's scores to verdicts, each with the figures that it rests on."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from fsai_sim.scoring.drive.matching import ON_MAP_M
from fsai_sim.scoring.drive.plans import AHEAD_M, FOLLOWED_M
from fsai_sim.scoring.drive.score_types import (
    DriveScores,
    LoopScores,
    MapScores,
    PlanScores,
    Spells,
)
from fsai_sim.scoring.drive.slam import SCORED_WITHIN_M
from fsai_sim.scoring.drive.step_times import WHOLE_STEP

Verdict = Literal["passed", "failed", "not_known"]

_LEAST_EXPLAINED, _MOST_DOUBLED, _LEAST_DETECTIONS = 0.7, 0.25, 20
_LEAST_KEPT = 0.85  # of the share that the newest map explains, as false cones lower both
_MOST_FROM_PATH_M, _LEAST_LATER_M, _TURNS_OF_A_LAP = 2.0, 40.0, 1.75
_LEAST_FOLLOWED, _LEAST_PLANS = 0.95, 10
_LISTED = 4


class Check(msgspec.Struct, frozen=True):
    name: str
    verdict: Verdict
    text: str


def checks_of(scores: DriveScores) -> Iterator[Check]:
    if not scores.times.frames:
        yield Check("detections", "failed", "The detector gave no frame of cones.")
        return
    if scores.map and scores.loop:
        yield Check("detections", *_map(scores.map))
        yield Check("loop", *_loop(scores.loop, scores.map.explained or 0.0))
        if (lost := scores.map.lost).count:
            yield Check("lost", "failed", f"The SLAM said that it was lost {_when(lost)}.")
    if scores.plan:
        yield Check("plan", *_plan(scores.plan))
    elif not scores.map:
        yield Check("plan", "not_known", "This controller shows no map and no plan to check.")
    # Only the median is judged: a single step's time says more of this computer than of the stack.
    usual_ms, period_ms = scores.times.step_ms[WHOLE_STEP].median, scores.times.frame_period_ms
    if period_ms and usual_ms > period_ms:
        text = f"A frame took {usual_ms:.0f} ms, but one came every {period_ms:.0f} ms."
        yield Check("time", "failed", text)


def _map(scores: MapScores) -> tuple[Verdict, str]:
    near = f"detections within {SCORED_WITHIN_M:g} m"
    if scores.explained is None or scores.detections < _LEAST_DETECTIONS:
        return "not_known", f"There were only {scores.detections} {near}."
    text = (
        f"{_percent(scores.explained)} of the {scores.detections:,} {near} fell within "
        f"{ON_MAP_M:g} m of the map as it then stood. It ended with {scores.cones:,} cones"
    )
    if (doubled := scores.doubled or 0.0) > _MOST_DOUBLED:
        return "failed", f"{text}, but {_percent(doubled)} of them stand on top of another."
    return "passed" if scores.explained >= _LEAST_EXPLAINED else "failed", f"{text}."


def _loop(loop: LoopScores, explained: float) -> tuple[Verdict, str]:
    if loop.came_round_s is None:
        if loop.turns > _TURNS_OF_A_LAP:
            turned = f"The car turned round {loop.turns:.1f} times"
            return "failed", f"{turned}, but its estimate never came back to its own path."
        return "not_known", "The car was not seen to come round, so the map may have drifted."
    text = f"The car came round at {loop.came_round_s:.1f} s"
    if loop.gap_m is None:
        text += "; the cones do not tell how far off the estimate was."
    else:
        text += f", with a gap of {loop.gap_m:.2f} m (odometry alone: {loop.odometry_gap_m:.2f} m)."
    if not loop.keeps_whole_map:
        return "not_known", f"{text} This SLAM kept no map of the whole lap, so it closes no loop."
    path = loop.from_first_path_m
    if loop.later_m < _LEAST_LATER_M or loop.on_first_map is None or path is None:
        return (
            "not_known",
            f"{text} It drove only {loop.later_m:.0f} m of a second lap, too little to judge.",
        )
    text += (
        f" Over the next {loop.later_m:.0f} m, {_percent(loop.on_first_map)} of the detections "
        f"fell on the first lap's map, and the path was {path.median:.2f} m from the first lap's "
        f"(at worst {path.worst:.2f} m)."
    )
    if loop.elsewhere_m:
        text += f" Another {loop.elsewhere_m:.0f} m were away from that path, and are not judged."
    if loop.on_first_map < _LEAST_KEPT * max(explained, _LEAST_EXPLAINED):
        return "failed", f"{text} The loop did not close."
    if path.median > _MOST_FROM_PATH_M:
        return "not_known", f"{text} Either the car took another way, or the estimate did."
    return "passed", text


def _plan(plan: PlanScores) -> tuple[Verdict, str]:
    braked = f" The stack saw no lane and braked {_when(plan.no_lane)}." * bool(plan.no_lane.count)
    if plan.followed is None or plan.plans < _LEAST_PLANS:
        return "not_known", f"The car drove too little to compare its path with the plans.{braked}"
    if (gaps := plan.from_driven_m) is None:
        return "failed", f"No path was planned.{braked}"
    text = (
        f"{_percent(plan.followed)} of the plans passed within {FOLLOWED_M:g} m of where the car "
        f"was {AHEAD_M:g} m later (median {gaps.median:.2f} m, at worst {gaps.worst:.2f} m)."
    )
    return "passed" if plan.followed >= _LEAST_FOLLOWED else "failed", text + braked


def _percent(share: float) -> str:
    return f"{int(100 * share + 1e-6)} %"  # down, so that 100 % means all


def _when(spells: Spells) -> str:
    listed = ", ".join(f"{each.from_s:.1f}-{each.to_s:.1f} s" for each in spells.first[:_LISTED])
    more = f" and later ({spells.count} times in all)" * (spells.count > _LISTED)
    return f"for {spells.total_s:.1f} s: at {listed}{more}"
