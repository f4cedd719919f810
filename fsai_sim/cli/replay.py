"""`fsai replay`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import prefix_errors


def replay(
    bag: Annotated[Path, typer.Argument(help="Any team's bag, or a race's run folder.")],
    controller: Annotated[
        str | None,
        typer.Option(help="A name or module:Class.", show_default="the one that raced, or mpc"),
    ] = None,
    detector: options.Detector = None,
    slam: options.Slam = None,
    planner: options.Planner = None,
    tracker: options.Tracker = None,
    topics: options.Topics = None,
    vehicle: options.Vehicle = None,
    sensors: Annotated[
        str | None, typer.Option(help="A preset or a YAML file.", show_default="as recorded")
    ] = None,
    map_mode: Annotated[str | None, typer.Option("--map", help="known or perceived.")] = None,
    assignments: options.Assignments = None,
    tolerance: Annotated[
        float, typer.Option(min=0, help="Ignore smaller differences from a race's commands.")
    ] = 0.0,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The run folder; or for a race, both commands' FILE.csv."),
    ] = None,
    namespace: Annotated[str | None, typer.Option(help="For a bag of several cars.")] = None,
    force: options.Force = False,
) -> None:
    """Feed recorded sensors to a driver. Exits with 1 if a check fails, or its commands differ."""
    from fsai_sim.experiments.replay.run import Replay

    table = None
    if out and not out.is_dir() and (out.suffix.lower() == ".csv" or out.exists()):
        table, out = out, None
        with prefix_errors(table):
            options.claim_file(table, force)
    stages = {"detector": detector, "slam": slam, "planner": planner, "tracker": tracker}
    car = {"vehicle": vehicle, "sensors": sensors}
    layers = options.layers(assignments, controller=controller, **stages, **car, map=map_mode)
    raise typer.Exit(
        Replay(bag, layers, topics or [], namespace, tolerance, out, table, force).run()
    )
