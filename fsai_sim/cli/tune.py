"""`fsai tune`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import many_races

if TYPE_CHECKING:
    from fsai_sim.experiments.tune.folder import TuningFolder
    from fsai_sim.experiments.tune.plan import TuningPlan
    from fsai_sim.experiments.tune.search import Search
    from fsai_sim.experiments.tune.trials import Budget


def tune(
    file: Annotated[Path, typer.Argument(help="A YAML file of ranges and races.")],
    out: many_races.Out = None,
    trials: many_races.Trials = None,
    minutes: many_races.Minutes = None,
    jobs: many_races.Jobs = None,
    scheduler: many_races.Scheduler = None,
    tracks: many_races.Tracks = None,
    force: many_races.StartAgain = False,
) -> None:
    """Search for a controller's or stage's best settings. The same command goes on after a kill."""
    many_races.require_optuna("tuning")
    from fsai_sim.experiments.tune import results
    from fsai_sim.experiments.tune.folder import TuningFolder
    from fsai_sim.experiments.tune.plan import TuningPlan
    from fsai_sim.experiments.tune.plot import draw_search
    from fsai_sim.experiments.tune.search import Search
    from fsai_sim.experiments.tune.trial_loop import open_search
    from fsai_sim.experiments.tune.trials import best_of
    from fsai_sim.experiments.tune.verdict import judge_winner

    workers, plan = many_races.workers(jobs, scheduler), TuningPlan(file, tracks)
    budget = plan.file.budget.unless_given(trials, minutes)
    folder = TuningFolder(out, file, plan.identity, force)
    print(f"{many_races.begin_search(folder)}, with {len(plan.races)} races a trial:")
    for each in plan.parameters:
        print(f"  {each.name}: {each.describe()}", flush=True)

    with (
        many_races.stoppable(lambda: f"{len(folder.trials)} trials"),
        open_search(Search, plan, folder, workers) as search,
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
    how = "launch config:=" if plan.configs({}, plan.races[:1])[0].program else "race --config "
    print(f"saved in {folder.path}; race it with: fsai {how}{folder.best}")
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
