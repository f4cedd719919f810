"""`fsai sweep`"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.cli import many_races
from fsai_sim.support.errors import InputError

if TYPE_CHECKING:
    from fsai_sim.experiments.sweep.rows import Row


def sweep(
    file: Annotated[Path, typer.Argument(help="A YAML grid of races.")],
    out: many_races.Out = None,
    jobs: many_races.Jobs = None,
    scheduler: many_races.Scheduler = None,
    baseline: Annotated[Path | None, typer.Option(help="An earlier results.csv.")] = None,
    tracks: many_races.Tracks = None,
    force: many_races.StartAgain = False,
) -> None:
    """Run a grid of races. The same command goes on with a sweep that was cut short."""
    from rich.progress import MofNCompleteColumn, Progress

    from fsai_sim.experiments.sweep.baseline import read_baseline
    from fsai_sim.experiments.sweep.folder import SweepFolder
    from fsai_sim.experiments.sweep.gate import judge, junit_xml
    from fsai_sim.experiments.sweep.plan import load_sweep
    from fsai_sim.experiments.sweep.run import reference_laps, run_sweep
    from fsai_sim.experiments.sweep.standings import leaderboard_html, rank, titles_of
    from fsai_sim.experiments.sweep.table_text import standings_text
    from fsai_sim.support.files import write_whole
    from fsai_sim.support.spreadsheet import csv_text

    workers = many_races.workers(jobs, scheduler)
    plan = load_sweep(file, tracks)
    references, before = reference_laps(plan), read_baseline(plan, baseline, out)
    inputs = map(Path, {job.config.track for job in plan.jobs})
    folder = SweepFolder(out, file.stem, force, inputs)
    with (
        many_races.stoppable(lambda: f"{len(folder.journal.outcomes)} races"),
        Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as progress,
    ):
        bar = progress.add_task("racing", total=len(plan.jobs))
        rows = run_sweep(
            plan,
            folder,
            workers,
            references,
            lambda line: print(line, flush=True),
            lambda done, total: progress.update(bar, completed=done, total=total),
        )

    standings = rank(rows)
    checks = [check for each in standings for check in judge(each, plan.file.thresholds, before)]
    axes = list(dict.fromkeys(axis for row in rows for axis in row.labels))
    write_whole(folder.results, csv_text([row.columns(axes) for row in rows]))
    write_whole(folder.junit, junit_xml(file.stem, checks))
    reports = _write_reports(folder.path, rows)
    write_whole(folder.leaderboard, leaderboard_html(file.stem, standings, checks, reports))
    if plan.varied:
        from fsai_sim.experiments.sweep.plot import draw_experiments

        draw_experiments(rows, plan.varied).savefig(folder.plot, dpi=90)
    folder.complete()

    titles = titles_of(standings)
    print(standings_text(standings, shutil.get_terminal_size().columns))
    for check in checks:
        if not check.passed:
            print(f"FAILED: {titles[check.entrant]}: {check.finding}")
    if kept := sum(bool(row.folder) for row in rows):
        failed = sum(not row.outcome.is_clean for row in rows)
        print(f"kept {kept} of the {failed} races that were not clean in {folder.failures}")
    print(f"saved in {folder.path}")
    raise typer.Exit(0 if all(check.passed for check in checks) else 1)


def _write_reports(sweep_folder: Path, rows: "list[Row]") -> dict[str, str]:
    """Into each kept run folder that has telemetry. Returns the pages by their folders."""
    from fsai_sim.experiments.workers.run_folders import REPORT
    from fsai_sim.race.run_folder import RunFolder
    from fsai_sim.support.files import write_whole
    from fsai_sim.support.html import is_own_page

    reports: dict[str, str] = {}
    for name in filter(None, (row.folder for row in rows)):
        page = sweep_folder / name / REPORT
        if not RunFolder(page.parent).telemetry.is_file() or (
            page.exists() and not is_own_page(page)
        ):
            continue
        from fsai_sim.report.page import report_html
        from fsai_sim.report.run import load_run

        try:
            write_whole(page, report_html([load_run(page.parent)]))
        except InputError as error:  # the sweep's results stand without it
            print(f"{name} has no report: {error}")
        else:
            reports[name] = f"{name}/{REPORT}"
    return reports
