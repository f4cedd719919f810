"""`fsai report`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import InputError, prefix_errors

BagPath = Annotated[Path, typer.Argument(help="A bag, or a run folder that holds one.")]
Namespace = Annotated[str | None, typer.Option(help="For a bag of several simulators.")]
_WHICH = ", where several topics of someone else's bag fit."


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN_OR_BAG...")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The page.", show_default="report.html")
    ] = None,
    namespace: Namespace = None,
    odom_topic: Annotated[list[str] | None, typer.Option(help=f"The car's poses{_WHICH}")] = None,
    command_topic: Annotated[list[str] | None, typer.Option(help=f"Its commands{_WHICH}")] = None,
    cones_topic: Annotated[list[str] | None, typer.Option(help=f"Its detections{_WHICH}")] = None,
    track_topic: Annotated[list[str] | None, typer.Option(help=f"The cones' map{_WHICH}")] = None,
    topics: options.Topics = None,
    track: Annotated[str | None, typer.Option(help="The track to time others' bags on.")] = None,
    force: options.Force = False,
) -> None:
    """Write one HTML page about a run, or several compared with the first."""
    from fsai_sim.report.city import city_report
    from fsai_sim.report.foreign_topics import ChosenTopics
    from fsai_sim.report.page import report_html
    from fsai_sim.report.run import load_runs
    from fsai_sim.support.files import write_whole
    from fsai_sim.support.html import is_own_page
    from fsai_sim.track.sources import load_track

    cities, out = [city_report(run, namespace) for run in runs], out or Path("report.html")
    if any(cities) and len(runs) > 1:
        raise InputError("a run of the city gets a page of its own: give it alone")
    if not (page := cities[0]):
        chosen = (each or () for each in (odom_topic, command_topic, cones_topic, track_topic))
        loaded = load_runs(
            runs,
            namespace,
            ChosenTopics(*chosen).with_assignments(topics or ()),
            load_track(track) if track else None,
        )
        for run in loaded:
            for note in run.notes:
                print(f"note: {run.name}: {note}", file=sys.stderr)
        page = report_html(loaded)
    with prefix_errors(out):
        options.claim_file(out, force or is_own_page(out))
        write_whole(out, page)
    print(f"wrote {out}")
