"""`fsai race`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.signals import StopRequest
from fsai_sim.support.terminal_text import ProgressLine


def race(
    track: Annotated[
        str | None, typer.Option(help=options.TRACK_HELP, show_default="random")
    ] = None,
    controller: Annotated[
        str | None, typer.Option(help="A name or module:Class.", show_default="lookahead")
    ] = None,
    detector: options.Detector = None,
    slam: options.Slam = None,
    planner: options.Planner = None,
    tracker: options.Tracker = None,
    policy: Annotated[str | None, typer.Option(help="Race this ONNX policy.")] = None,
    mission: Annotated[
        str | None,
        typer.Option(
            help="autocross, trackdrive, skidpad, acceleration, inspection_a, inspection_b or demo."
        ),
    ] = None,
    laps: Annotated[int | None, typer.Option(help="Overrides the mission's count.")] = None,
    vehicle: options.Vehicle = None,
    sensors: Annotated[
        str | None, typer.Option(help="A preset or a YAML file.", show_default="default")
    ] = None,
    conditions: Annotated[
        str | None, typer.Option(help="default, race_day or a YAML file.", show_default="default")
    ] = None,
    scenario: Annotated[
        str | None, typer.Option(help="What goes wrong: a name, such as rain, or a YAML file.")
    ] = None,
    map_mode: Annotated[str | None, typer.Option("--map", help="known or perceived.")] = None,
    seed: options.Seed = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The run folder.", show_default="new, in runs/"),
    ] = None,
    force: options.Force = False,
) -> None:
    """Run one race in this process, without ROS."""
    from fsai_sim.race.entry import prepare_race
    from fsai_sim.race.run_folder import RunFolder
    from fsai_sim.race.runner import require_no_outside_node, run_race
    from fsai_sim.race.terminal_text import print_result
    from fsai_sim.race.warm_up import warm_up

    settings = options.configure(
        config,
        assignments,
        track=track,
        controller=controller,
        detector=detector,
        slam=slam,
        planner=planner,
        tracker=tracker,
        policy=policy,
        mission=mission,
        laps=laps,
        vehicle=vehicle,
        sensors=sensors,
        conditions=conditions,
        scenario=scenario,
        map=map_mode,
        seed=seed,
    )
    require_no_outside_node(settings)
    entry = prepare_race(settings)
    warm_up(entry)
    stop = StopRequest()
    folder = RunFolder.create(entry, out, force)
    options.print_warnings(entry.track)
    with closing(ProgressLine()) as progress:
        result = run_race(entry, folder, stop, progress)
    print_result(result, folder, in_graph=False)
    raise typer.Exit(result.exit_status)
