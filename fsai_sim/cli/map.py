"""`fsai map`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options


def map_command(
    bag: Annotated[Path, typer.Argument(help="Any team's bag, with cones or clouds, and motion.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A folder.")] = None,
    topics: options.Topics = None,
    detector: Annotated[
        str | None, typer.Option(help="module:Class, for clouds.", show_default="lidar")
    ] = None,
    vehicle: options.Vehicle = None,
    assignments: options.Assignments = None,
    namespace: Annotated[str | None, typer.Option(help="For a bag of several cars.")] = None,
    force: options.Force = False,
) -> None:
    """Turn a drive into a track and a sensors file. Exits with 1 if its loop did not close."""
    from fsai_sim.experiments.track_from_bag import map_bag

    layers = options.layers(assignments, detector=detector, vehicle=vehicle)
    raise typer.Exit(map_bag(bag, layers, topics or [], namespace, out, force))
