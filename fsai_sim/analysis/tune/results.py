"""The files that a search leaves."""

from typing import Any

import yaml

from fsai_sim.analysis.spreadsheet import csv_text
from fsai_sim.analysis.sweep.rows import label_of
from fsai_sim.analysis.tune.parameters import Parameter
from fsai_sim.analysis.tune.plan import TuningPlan
from fsai_sim.analysis.tune.trials import Trial, best_of
from fsai_sim.analysis.tune.verdict import Verdict
from fsai_sim.support.settings import FORMAT


def value_in(trial: Trial, parameter: Parameter) -> Any:
    return parameter.value(trial.point[parameter.name]) if trial.point else parameter.start


def config_text(plan: TuningPlan, trials: list[Trial], verdict: Verdict | None) -> str:
    best = best_of(trials)
    notes = [f"Trial {best.number} of a search of {len(trials)} by `fsai tune`."]
    if verdict:
        notes += ["On the held-back races:", *verdict.describe(plan.file.minimise)]
    else:
        notes.append("Not tested on the held-back races yet.")
    tree = {"format": FORMAT, **plan.settings(best.point)}
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(tree, sort_keys=False)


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
                "cost": round(cost, 5),
            }
            for name, showing in (("start", verdict.start), ("winner", verdict.winner))
            for race, outcome, figure, cost in zip(
                plan.held_back, showing.outcomes, showing.figures, showing.costs, strict=True
            )
        ]
    )
