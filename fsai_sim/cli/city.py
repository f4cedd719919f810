"""`fsai city`"""

from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options


def city(
    cars: Annotated[int | None, typer.Option(show_default="20")] = None,
    seconds: Annotated[float | None, typer.Option(help="Simulated.", show_default="120")] = None,
    seed: Annotated[
        int | None, typer.Option(help="For the layout and the routes.", show_default="0")
    ] = None,
    layout: Annotated[
        str | None, typer.Option(help="A name, a file or random[:SEED].", show_default="random")
    ] = None,
    driver: Annotated[
        str | None, typer.Option(help="policy or lights.", show_default="policy")
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="An ONNX file.", show_default="the shipped one")
    ] = None,
    safety_filter: Annotated[
        bool | None,
        typer.Option(help="Check the policy's choices against what it senses.", show_default="on"),
    ] = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder.", show_default="new, in runs/")
    ] = None,
    force: options.Force = False,
) -> None:
    """Run many cars through a city, without ROS."""
    from fsai_sim.race.city.config import load_city
    from fsai_sim.race.city.folder import CityFolder
    from fsai_sim.race.city.run import run_city
    from fsai_sim.support.signals import StopRequest

    flags = {"cars": cars, "seconds": seconds, "seed": seed, "layout": layout, "policy": policy}
    chosen = load_city(
        config, options.layers(assignments, **flags, driver=driver, safety_filter=safety_filter)
    )
    stop, folder = StopRequest(), CityFolder.create(chosen, out, force)
    result = run_city(chosen, folder, lambda: stop.requested)
    print(f"{result.summary()}\n  saved in {folder.path}")
    raise typer.Exit(int(result.interrupted))
