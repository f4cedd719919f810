"""The run folders of a sweep's races that were not clean."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from fsai_sim.experiments.sweep.folder import SweepFolder
from fsai_sim.experiments.sweep.plan import Sweep
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.workers.run_folders import write_run_folder
from fsai_sim.experiments.workers.runner import Runner


def keep_failures(
    sweep: Sweep,
    rows: list[Row],
    configs: list[bytes],
    runner: Runner,
    folder: SweepFolder,
    say: Callable[[str], None],
) -> list[Row]:
    """Races them again, so that the other races need write nothing. `configs` is by row."""
    chosen, rows = choose_failures(rows, sweep.file.keep_failures), list(rows)
    # One that hung or took its process down would only do so again.
    again = {str(each): configs[each] for each in chosen if rows[each].outcome.status != "error"}
    for index in chosen:
        path = folder.failure_path(index + 1, f"{rows[index].entrant} {rows[index].place}")
        write_run_folder(path, sweep.jobs[index].config)
        rows[index] = replace(rows[index], folder=path.relative_to(folder.path).as_posix())
    for key, raced in runner.race(again, with_files=True):
        row = rows[int(key)]
        if _course_of(raced.outcome) == _course_of(row.outcome):
            write_run_folder(folder.path / row.folder, sweep.jobs[int(key)].config, raced)
        else:
            say(f"{row.folder} has only config.yaml: that race went differently the second time")
    return rows


def choose_failures(rows: list[Row], most: int) -> list[int]:
    """Each entrant's first, then each one's second, so that a bad one cannot take every place."""
    by_entrant: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        if not row.outcome.is_clean:
            by_entrant[row.entrant].append(index)
    turns = itertools.chain(*itertools.zip_longest(*by_entrant.values()))
    return [index for index in turns if index is not None][:most]


def _course_of(outcome: Outcome) -> tuple[object, ...]:
    """An error's words may name an address in memory, and the scores hold times."""
    reason = (outcome.reason or "").partition(":")[0]
    return outcome.verdict, reason, outcome.lap_times_s, outcome.cones_hit, outcome.off_course
