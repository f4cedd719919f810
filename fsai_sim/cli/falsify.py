"""`fsai falsify`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import many_races, options
from fsai_sim.support.terminal_text import suggest

if TYPE_CHECKING:
    from fsai_sim.experiments.falsify.failures import Failure
    from fsai_sim.experiments.falsify.folder import FalsifyFolder
    from fsai_sim.experiments.falsify.plan import FalsifyPlan
    from fsai_sim.experiments.falsify.search import Falsifier
    from fsai_sim.experiments.tune.trials import Budget

_LEAST_AT_ONCE, _AT_ONCE_ON_A_CLUSTER = 4, 32


def falsify(
    file: Annotated[
        Path | None,
        typer.Argument(help="A YAML file of ranges and thresholds.", show_default="mild faults"),
    ] = None,
    track: options.RaceTrack = None,
    controller: options.Controller = None,
    detector: options.Detector = None,
    slam: options.Slam = None,
    planner: options.Planner = None,
    tracker: options.Tracker = None,
    policy: options.Policy = None,
    mission: options.Mission = None,
    laps: options.Laps = None,
    vehicle: options.Vehicle = None,
    sensors: options.Sensors = None,
    conditions: options.Conditions = None,
    scenario: options.Scenario = None,
    map_mode: options.Map = None,
    seed: options.Seed = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    out: many_races.Out = None,
    trials: many_races.Trials = None,
    minutes: many_races.Minutes = None,
    max_failures: Annotated[
        int | None, typer.Option(min=1, help="Stop after so many failed races.", show_default="20")
    ] = None,
    jobs: many_races.Jobs = None,
    scheduler: many_races.Scheduler = None,
    tracks: many_races.Tracks = None,
    force: many_races.StartAgain = False,
) -> None:
    """Search faults, tracks and seeds for races that a stack fails. What you name stays fixed."""
    many_races.require_optuna("falsify")
    from fsai_sim.experiments.falsify.account import account_of
    from fsai_sim.experiments.falsify.folder import FalsifyFolder
    from fsai_sim.experiments.falsify.plan import FalsifyPlan
    from fsai_sim.experiments.falsify.results import summary, write_results
    from fsai_sim.experiments.falsify.search import Falsifier
    from fsai_sim.experiments.tune.trial_loop import open_search

    workers = many_races.workers(jobs, scheduler)
    layers = options.layers(
        assignments,
        track=track,
        controller=controller,
        detector=detector,
        slam=slam,
        planner=planner,
        tracker=tracker,
        policy=policy,
        mission=mission,
        laps=laps,
        vehicle=vehicle,
        sensors=sensors,
        conditions=conditions,
        scenario=scenario,
        map=map_mode,
        seed=seed,
    )
    plan = FalsifyPlan(file, config, layers, tracks, max_failures, trials_at_once(workers))
    budget = plan.file.budget.unless_given(trials, minutes)
    inputs = [Path(each) for each in (file, config, plan.base.get("track")) if each]
    folder = FalsifyFolder(out, f"falsify-{plan.name}", plan.identity, force, inputs)
    print(f"{many_races.begin_search(folder)}, whether {plan.requirement.describe()}", flush=True)
    with (
        many_races.stoppable(lambda: f"{len(folder.trials)} trials"),
        open_search(Falsifier, plan, folder, workers) as search,
    ):
        failures = _search_with_progress(search, plan, folder, budget)

    accounts = [account_of(plan, each) for each in failures]
    write_results(plan, folder, accounts)
    for each in accounts:
        print(f"FAILED: {each.failure.name}: {each.headline}", *each.limits, sep="\n  ")
    print(f"{summary(plan, folder.trials, accounts)}\nsaved in {folder.path}; see {folder.page}")
    if failures:
        first = failures[0].path
        file, has_program = first / "config.yaml", plan.config(failures[0].point).program
        suggest(
            ("see why", ["diagnose", str(first)]),
            (
                "repeat it",
                ["launch", f"config:={file}"] if has_program else ["race", "--config", str(file)],
            ),
            ("gate on them all", ["sweep", str(folder.regression)]),
        )
    raise typer.Exit(1 if failures else 0)


def trials_at_once(workers: int | str) -> int:
    """Enough to keep every core busy while an earlier, longer race ends."""
    return _AT_ONCE_ON_A_CLUSTER if isinstance(workers, str) else max(2 * workers, _LEAST_AT_ONCE)


def _search_with_progress(
    search: "Falsifier", plan: "FalsifyPlan", folder: "FalsifyFolder", budget: "Budget"
) -> "list[Failure]":
    from rich.progress import Progress

    from fsai_sim.experiments.falsify.failures import distinct_failures
    from fsai_sim.experiments.falsify.search import failed

    with Progress() as progress:
        bar = progress.add_task("racing with no fault", total=1)
        for trial in search.run(budget):
            if failed([trial]):  # for a log, which shows no bar
                print(
                    f"{trial.elapsed_s:5.0f} s, trial {trial.number}: {trial.failure}", flush=True
                )
            label = f"{len(folder.trials)} trials, {len(failed(folder.trials))} failed"
            used = budget.share_used(len(folder.trials), trial.elapsed_s)
            progress.update(bar, completed=used, description=label)
        progress.update(bar, completed=1, description=f"{len(folder.trials)} trials")
        if not failed(folder.trials):
            return []
        bar = progress.add_task("shrinking the failures")
        return distinct_failures(
            plan, search, folder, lambda done, of: progress.update(bar, completed=done, total=of)
        )
