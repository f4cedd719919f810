"""`fsai tune`"""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import many_races
from fsai_sim.support.errors import InputError

if TYPE_CHECKING:
    from fsai_sim.experiments.tune.folder import TuningFolder
    from fsai_sim.experiments.tune.plan import Budget, TuningPlan
    from fsai_sim.experiments.tune.search import Search


def tune(
    file: Annotated[Path, typer.Argument(help="A YAML file of ranges and races.")],
    out: many_races.Out = None,
    trials: Annotated[int | None, typer.Option(help="In place of the file's budget.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Likewise.")] = None,
    jobs: many_races.Jobs = None,
    scheduler: many_races.Scheduler = None,
    tracks: many_races.Tracks = None,
    force: many_races.StartAgain = False,
) -> None:
    """Search for a controller's or stage's best settings. The same command goes on after a kill."""
    if not importlib.util.find_spec("optuna"):
        raise InputError('tuning needs Optuna: pip install ".[tune]" in a checkout')
    from fsai_sim.experiments.tune import results
    from fsai_sim.experiments.tune.folder import TuningFolder
    from fsai_sim.experiments.tune.plan import Budget, TuningPlan
    from fsai_sim.experiments.tune.plot import draw_search
    from fsai_sim.experiments.tune.search import open_search
    from fsai_sim.experiments.tune.trials import best_of
    from fsai_sim.experiments.tune.verdict import judge_winner
    from fsai_sim.support.settings import validate

    workers, plan = many_races.workers(jobs, scheduler), TuningPlan(file, tracks)
    budget = plan.file.budget
    if trials is not None or minutes is not None:
        budget = validate({"trials": trials, "minutes": minutes}, Budget)
    folder = TuningFolder(out, file, plan.identity, force)
    if folder.earlier:
        print(f"fsai_sim has changed: racing the trials again; their files are in {folder.earlier}")
    begun = f"going on from {len(folder.trials)} trials" if folder.trials else "searching"
    print(f"{begun} in {folder.path}, with {len(plan.races)} races a trial:")
    for each in plan.parameters:
        print(f"  {each.name}: {each.describe()}", flush=True)

    with (
        many_races.stoppable(lambda: f"{len(folder.trials)} trials"),
        open_search(plan, folder, workers) as search,
    ):
        _search_with_progress(search, plan, folder, budget)
        best = best_of(folder.trials)
        print(f"testing trial {best.number} on {len(plan.held_back)} held-back races", flush=True)
        verdict = judge_winner(search, best.point, plan.held_back)

    importances = search.proposals.importances(folder.trials)
    folder.write(folder.best, results.config_text(plan, folder.trials, verdict))
    folder.write(folder.trials_table, results.trials_csv(plan.parameters, folder.trials))
    folder.write(folder.held_back, results.held_back_csv(plan, verdict))
    draw_search(plan.parameters, folder.trials, importances, verdict).savefig(folder.plot, dpi=90)

    print("\n".join(results.summary(plan, folder.trials, verdict)))
    if fault := verdict.fault(plan.file.minimise):
        print(f"FAILED: {fault}")
    print(f"saved in {folder.path}; race it with: fsai race --config {folder.best}")
    raise typer.Exit(1 if fault else 0)


def _search_with_progress(
    search: "Search", plan: "TuningPlan", folder: "TuningFolder", budget: "Budget"
) -> None:
    from rich.progress import Progress

    from fsai_sim.experiments.tune.results import config_text
    from fsai_sim.experiments.tune.trials import best_of

    with Progress() as progress:
        bar = progress.add_task("racing the starting settings", total=1)
        for trial in search.run(budget):
            best = best_of(folder.trials)
            if trial is best:
                # For a log, which shows no bar, and for a search that is never finished.
                failure = f" ({trial.failure})" if trial.failure else ""
                line = f"{trial.elapsed_s:5.0f} s, trial {trial.number}: cost {trial.cost:.4f}"
                print(line + failure, flush=True)
                folder.write(folder.best, config_text(plan, folder.trials, None))
            label = f"{len(folder.trials)} trials, best {best.cost:.4f}"
            used = budget.share_used(len(folder.trials), trial.elapsed_s)
            progress.update(bar, completed=used, description=label)
        progress.update(bar, completed=1, description=f"{len(folder.trials)} trials")
