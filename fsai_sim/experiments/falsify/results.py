"""The files that `fsai falsify` leaves beside its failures' run folders."""

import json
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import yaml

from fsai_sim.experiments.falsify.account import Account
from fsai_sim.experiments.falsify.folder import FalsifyFolder
from fsai_sim.experiments.falsify.plan import FalsifyPlan
from fsai_sim.experiments.falsify.search import failed
from fsai_sim.experiments.sweep.gate import junit_xml
from fsai_sim.experiments.sweep.plan import SweepFile
from fsai_sim.experiments.sweep.standings import Check
from fsai_sim.experiments.tune.trials import Trial
from fsai_sim.inputs.stage_names import describe_stages, driver_name
from fsai_sim.race.config import RunConfig
from fsai_sim.support.errors import InputError
from fsai_sim.support.html import render
from fsai_sim.support.settings import Tree, to_tree, without
from fsai_sim.support.spreadsheet import csv_text
from fsai_sim.track.cones import Colour

_MAP_BORDER_M = 9.0
_PATH_KEYS = {key.rpartition(".")[2] for key in RunConfig.path_keys}


def write_results(plan: FalsifyPlan, folder: FalsifyFolder, accounts: list[Account]) -> None:
    trials, config = folder.trials, plan.race({}).config
    verdict = summary(plan, trials, accounts)
    checks = [Check(config.controller, each.failure.name, False, each.text) for each in accounts]
    checks = checks or [Check(config.controller, "no_failure", True, verdict)]
    folder.write(folder.junit, junit_xml(f"falsify {plan.name}", checks))
    folder.write(folder.trials_table, csv_text([_columns(plan, each) for each in trials]))
    if accounts:
        folder.write(folder.regression, _regression_suite(plan, accounts))
    raced = [each for each in trials if each.state == "complete"]
    page = render(
        "experiments/pages/falsify.html",
        controller=driver_name(config.controller, config.stages),
        stages=describe_stages(config.stages),
        verdict=verdict,
        accounts=accounts,
        view_box=_view_box,
        colours=Colour,
        as_yaml=_one_line,
        quote=shlex.quote,
        space=plan.space,
        tried=Counter(name for each in raced for name in _cause_names(plan, each)),
        regression=folder.regression,
    )
    folder.write(folder.page, page)


def summary(plan: FalsifyPlan, trials: list[Trial], accounts: list[Account]) -> str:
    refused, bad = [each for each in trials if each.state == "invalid"], failed(trials)
    races = f"{len(trials) - len(refused)} races"
    text = f"No failure was found in {races}."
    if bad:
        text = f"{len(bad)} of {races} failed, in {len(accounts)} distinct way(s)."
        text += " The search stopped at max_failures." * (len(bad) >= plan.file.max_failures)
    text += f" The requirement is that {plan.requirement.describe()}."
    if refused:
        text += f" {len(refused)} more could not be raced, such as for this: {refused[0].failure}"
    return text


def _regression_suite(plan: FalsifyPlan, accounts: list[Account]) -> str:
    """A sweep file. A baseline has other entrants, so it cannot be a threshold here."""
    thresholds = without(to_tree(plan.requirement.thresholds), "baseline", "max_lap_ratio")
    tree = {
        "format": SweepFile.file_format,
        "base": without(plan.base, "events"),
        "grid": {
            "failure": {each.failure.name: plan.layer(each.failure.point) for each in accounts}
        },
        "thresholds": {key: limit for key, limit in thresholds.items() if limit not in (None, {})},
        "timeout_s": plan.file.timeout_s,
    }
    # Through JSON, so that YAML makes no anchors of parts that are shared.
    plain = json.loads(json.dumps(tree), object_hook=_with_relative_paths)
    return yaml.safe_dump(plain, sort_keys=False, default_flow_style=None)


def _with_relative_paths(section: Tree) -> Tree:
    """To the working folder, as modules are, so that the suite runs in another checkout."""
    for key in section.keys() & _PATH_KEYS:
        if isinstance(value := section[key], str) and Path(value).is_relative_to(Path.cwd()):
            section[key] = f"./{Path(value).relative_to(Path.cwd())}"
    return section


def _columns(plan: FalsifyPlan, trial: Trial) -> dict[str, object]:
    try:
        settings = _one_line(plan.layer(trial.point))
    except InputError:
        settings = ""
    verdict = "refused" if trial.state == "invalid" else "failed" if trial.failure else "passed"
    return {
        "trial": trial.number,
        "verdict": verdict,
        "margin": None if trial.failure else trial.cost,
        "finding": trial.failure,
        "settings": settings,
    }


def _cause_names(plan: FalsifyPlan, trial: Trial) -> set[str]:
    return {cause.name for cause in plan.space.causes(trial.point)}


def _one_line(tree: object) -> str:
    return yaml.safe_dump(tree, sort_keys=False, default_flow_style=True, width=10**6).strip()


def _view_box(account: Account) -> tuple[float, ...]:
    """For SVG, whose y runs down."""
    points = np.vstack([account.track.cones.positions, *account.path]) * (1, -1)
    return *(points.min(axis=0) - _MAP_BORDER_M), *(np.ptp(points, axis=0) + 2 * _MAP_BORDER_M)
