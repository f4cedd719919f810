"""The files that a search leaves."""

from collections import Counter
from typing import Any

import yaml

from fsai_sim.experiments.sweep.rows import label_of
from fsai_sim.experiments.tune.parameters import Parameter
from fsai_sim.experiments.tune.plan import TuningPlan
from fsai_sim.experiments.tune.trials import Trial, best_of
from fsai_sim.experiments.tune.verdict import Verdict
from fsai_sim.race.config import RunConfig
from fsai_sim.support.spreadsheet import csv_text


def value_in(trial: Trial, parameter: Parameter) -> Any:
    return parameter.value(trial.point[parameter.name]) if trial.point else parameter.start


def summary(plan: TuningPlan, trials: list[Trial], verdict: Verdict) -> list[str]:
    best = best_of(trials)
    lines = [f"  {line}" for line in verdict.describe(plan.file.minimise)]
    if failures := Counter(each.failure for each in trials if each.failure):
        usual = failures.most_common(1)[0][0]
        lines.append(f"a race failed in {failures.total()} of the trials, most often with: {usual}")
    if len(trials) > 1 and not failures and len({each.cost for each in trials}) == 1:
        return [*lines, "every trial cost the same: does the controller read these settings?"]
    if best.number == 0:
        return [*lines, "no trial beat the starting settings"]
    for each in plan.parameters:
        before = "" if each.start is None else f"{label_of(each.start)} -> "
        at_end = each.span and best.point[each.name] in (each.span.low, each.span.high)
        note = " (the end of its range)" if at_end else ""
        lines.append(f"{each.name}: {before}{label_of(value_in(best, each))}{note}")
    return lines


def config_text(plan: TuningPlan, trials: list[Trial], verdict: Verdict | None) -> str:
    best = best_of(trials)
    notes = [f"Trial {best.number} of a search of {len(trials)} by `fsai tune`."]
    if verdict:
        notes += ["On the held-back races:", *verdict.describe(plan.file.minimise)]
    else:
        notes.append("Not tested on the held-back races yet.")
    tree = {"format": RunConfig.file_format, **plan.settings(best.point)}
    text = yaml.safe_dump(tree, sort_keys=False, default_flow_style=None)
    return "".join(f"# {note}\n" for note in notes) + text


def trials_csv(parameters: list[Parameter], trials: list[Trial]) -> str:
    return csv_text(
        [
            {
                "trial": trial.number,
                "state": trial.state,
                "cost": round(trial.cost, 5),
                "races": len(trial.race_costs),
                **{each.name: label_of(value_in(trial, each)) for each in parameters},
                "failure": trial.failure,
            }
            for trial in trials
        ]
    )


def held_back_csv(plan: TuningPlan, verdict: Verdict) -> str:
    return csv_text(
        [
            {
                "settings": name,
                **race.labels,
                "status": outcome.status,
                "reason": outcome.reason,
                plan.file.minimise: figure and round(figure, 5),
                "cones_hit": outcome.cones_hit,
                "off_course": outcome.off_course,
                "unsafe_stop": outcome.unsafe_stop,
                "cost": round(cost, 5),
            }
            for name, showing in (("start", verdict.start), ("winner", verdict.winner))
            for race, outcome, figure, cost in zip(
                plan.held_back, showing.outcomes, showing.figures, showing.costs, strict=True
            )
        ]
    )
