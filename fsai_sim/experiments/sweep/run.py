"""Runs the races of a sweep that its folder does not hold yet."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from fsai_sim.experiments.sweep.failures import keep_failures
from fsai_sim.experiments.sweep.folder import SweepFolder
from fsai_sim.experiments.sweep.plan import Sweep
from fsai_sim.experiments.sweep.rows import Row, read_laps
from fsai_sim.experiments.workers.runner import open_runner
from fsai_sim.experiments.workers.worker_files import WorkerFiles


def reference_laps(sweep: Sweep) -> dict[str, float | None]:
    """By the track file's full path."""
    if not sweep.file.reference:
        return {}
    table = (sweep.tracks or sweep.path.parent) / Path(sweep.file.reference).expanduser()
    laps = read_laps(table, ("file",), "reference_lap_s")
    return {str((table.parent / file).resolve()): lap for (file,), lap in laps.items()}


def run_sweep(
    sweep: Sweep,
    folder: SweepFolder,
    workers: int | str,
    references: dict[str, float | None],
    say: Callable[[str], None],
    on_progress: Callable[[int, int], None],
) -> list[Row]:
    """`workers` is a number of local processes, or a Dask scheduler's address."""
    worker_files, timeout_s, journal = WorkerFiles(), sweep.file.timeout_s, folder.journal
    keys, requests, configs = [], [], {}
    for job in sweep.jobs:
        packed, key = worker_files.pack(job.config)
        keys.append(key)
        requests.append(packed if isinstance(workers, str) else msgspec.json.encode(job.config))
        if key not in journal.outcomes:
            configs[key] = requests[-1]

    total = len(set(keys))
    if kept := total - len(configs):
        say(f"going on from {kept} races in {folder.path}")
    if outdated := len(journal.keys) - kept:
        cause = journal.changed[0] if journal.changed else "a setting, a file or the code"
        say(f"{outdated} races in {folder.path} no longer count: {cause} has changed")
    on_progress(total - len(configs), total)
    with open_runner(workers, worker_files, timeout_s) as runner:
        for done, (key, raced) in enumerate(runner.race(configs), total - len(configs) + 1):
            journal.record(key, raced)
            on_progress(done, total)
        rows = [
            job.row(journal.outcomes[key], references.get(job.config.track), job.command)
            for job, key in zip(sweep.jobs, keys, strict=True)
        ]
        return keep_failures(sweep, rows, requests, runner, folder, say)
