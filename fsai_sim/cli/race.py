"""`fsai race`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.signals import StopRequest
from fsai_sim.support.terminal_text import ProgressLine


def race(
    track: options.RaceTrack = None,
    controller: options.Controller = None,
    detector: options.Detector = None,
    slam: options.Slam = None,
    planner: options.Planner = None,
    tracker: options.Tracker = None,
    policy: options.Policy = None,
    mission: options.Mission = None,
    laps: options.Laps = None,
    vehicle: options.Vehicle = None,
    sensors: options.Sensors = None,
    conditions: options.Conditions = None,
    scenario: options.Scenario = None,
    map_mode: options.Map = None,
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
