"""A failure in words and on a map: what failed, where, and the limits that were found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fsai_sim.experiments.falsify.failures import Failure
from fsai_sim.experiments.falsify.places import Places
from fsai_sim.experiments.falsify.plan import FalsifyPlan, place_of
from fsai_sim.experiments.falsify.shrinking import Limit
from fsai_sim.experiments.falsify.space import Cause
from fsai_sim.experiments.sweep.rows import label_of
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.settings import Tree
from fsai_sim.track.model import Track
from fsai_sim.vehicle.vcu_codes import State

_Point = tuple[float, float]
_PATH_TICKS = 20


@dataclass(frozen=True)
class Account:
    failure: Failure
    track: Track
    seed: int
    headline: str
    limits: list[str]
    events: list[Tree]
    path: list[_Point]  # that the car took
    marks: list[_Point]  # where the faults begin
    end: _Point | None  # where it went wrong
    corners: list[list[float]]  # as `corners_of` gives their apexes

    @property
    def text(self) -> str:
        return "; ".join([self.headline, *self.limits])


def account_of(plan: FalsifyPlan, failure: Failure) -> Account:
    race, causes = plan.race(failure.point), plan.space.causes(failure.point)
    places, rows = Places(race), _telemetry(failure)
    wheres, marks = {}, []
    for key, (fault, share, _) in plan.space.faults_at(failure.point).items():
        if fault.places:
            lap, along_m = place_of(race, share)
            wheres[key] = f" {places.words(along_m)}" + f" of lap {lap}" * (race.laps > 1)
            marks.append(places.point_at(along_m))
    limits = [
        line
        for cause in causes
        for line in _sentences(plan, failure, cause, wheres.get(cause.key, ""))
    ] or ["fails with no event"]
    if not failure.repeats:
        limits.append("it went differently when it was raced again, so the stack is not repeatable")
    headline = f"{failure.finding.text}, on {race.track.name} with seed {race.config.seed}"
    headline = ", ".join([headline, *plan.space.variant(failure.point)])
    end = None
    if (row := _moment(failure, rows)) is not None:
        headline += f", at {row['t']:.1f} s {places.words(row['progress'])}"
        end = row["x"], row["y"]
    path = [(row["x"], row["y"]) for row in rows[::_PATH_TICKS]]
    events, corners = plan.layer(failure.point)["events"], places.apexes.tolist()
    return Account(
        failure, race.track, race.config.seed, headline, limits, events, path, marks, end, corners
    )


def _sentences(plan: FalsifyPlan, failure: Failure, cause: Cause, where: str) -> list[str]:
    if limits := [each for each in failure.limits if each.cause.key == cause.key]:
        return [_sentence(each, where) for each in limits]
    chosen = [each for each in plan.space.settings if each.name == cause.key]
    values = [f" {label_of(each.value(failure.point[each.name]))}" for each in chosen]
    return [f"fails with {cause.name}{''.join(values)}{where}"]


def _sentence(limit: Limit, where: str) -> str:
    name, unit = limit.cause.name.replace("_", " "), ""
    if limit.cause.kind == "setting":
        subject = f"{limit.label} at {{}}"
    elif limit.label == "for_s":
        subject, unit = f"{{}} s of {name}", " s"
    else:
        subject = f"{name} with {limit.label} at {{}}"
    if limit.survives is None:
        mildest = ", the mildest in its range" * limit.is_mildest
        return f"fails with {subject.replace('{}', f'{limit.fails:g}')}{where}{mildest}"
    survives = subject.replace("{}", f"{limit.survives:g}")
    return f"survives {survives}; fails at {limit.fails:g}{unit}{where}"


def _telemetry(failure: Failure) -> Any:
    file = RunFolder(failure.path).telemetry
    return np.genfromtxt(file, delimiter=",", names=True, ndmin=1) if file.exists() else []


def _moment(failure: Failure, rows: Any) -> Any:
    """The row of the first cone or of the EBS; or the last, of a race that ended badly."""
    if not (len(rows) and failure.finding.is_at_a_moment):
        return None
    braking, hit = rows["vcu_state"] == State.EMERGENCY_BRAKE, rows["cones_hit"] > 0
    wrong = np.flatnonzero(braking if failure.finding.is_error else braking | hit)
    if len(wrong):
        return rows[wrong[0]]
    return rows[-1] if failure.outcome.unsafe_stop or not failure.outcome.is_finished else None
