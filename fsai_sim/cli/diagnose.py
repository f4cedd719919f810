"""`fsai diagnose`"""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.support.terminal_text import ProgressLine


def diagnose(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print stage, time_s and why.")] = False,
) -> None:
    """Find when a run first went wrong, and which stage is to blame, by racing it again."""
    from fsai_sim.experiments.diagnose.run import diagnose_folder
    from fsai_sim.race.run_folder import RunFolder
    from fsai_sim.support.files import printable

    folder = RunFolder(run.parent if run.is_file() else run)
    with closing(ProgressLine()) as progress:
        found = diagnose_folder(folder, progress.show)
    if as_json:
        print(json.dumps({"stage": found.stage, "time_s": found.time_s, "why": found.why}))
    else:
        print(f"{found.headline}.\n{printable(found.why)}")
        for change, since, outcome in (each.row() for each in found.experiments):
            print(printable(f"  {change}, {since}: {outcome}"))
    folder.write(folder.diagnosis, found.to_json())
