"""`fsai race`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fsai_sim.cli import options
from fsai_sim.support.errors import InputError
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
    from_s: Annotated[
        float | None,
        typer.Option(
            "--from",
            metavar="SECONDS",
            help="The controller, stages, map and each --set given here act only from this time.",
        ),
    ] = None,
    break_at: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop in the debugger at this time.")
    ] = None,
    break_in: Annotated[
        str | None,
        typer.Option(
            help="Before the step of the detector, slam, planner, tracker or controller.",
            show_default="your first stage",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The run folder.", show_default="new, in runs/"),
    ] = None,
    force: options.Force = False,
) -> None:
    """Run one race in this process, without ROS."""
    from fsai_sim.race.config import load_config
    from fsai_sim.race.debugger import Breakpoint
    from fsai_sim.race.entry import prepare_race
    from fsai_sim.race.going_on import changes_from, successors_of
    from fsai_sim.race.run_folder import RunFolder
    from fsai_sim.race.runner import require_no_outside_node, run_race
    from fsai_sim.race.terminal_text import print_result
    from fsai_sim.race.warm_up import warm_up

    for option, time_s in ("--from", from_s), ("--break-at", break_at):
        if time_s is not None and not 0 <= time_s <= 1e6:
            raise InputError(f"{option}: expected a time in seconds from 0, not {time_s}")
    if break_in and break_at is None:
        raise InputError("--break-in: give the time with --break-at")
    driver, *assigned = options.layers(
        assignments,
        controller=controller,
        detector=detector,
        slam=slam,
        planner=planner,
        tracker=tracker,
        policy=policy,
        map=map_mode,
    )
    (event,) = options.layers(
        None,
        track=track,
        mission=mission,
        laps=laps,
        vehicle=vehicle,
        sensors=sensors,
        conditions=conditions,
        scenario=scenario,
        seed=seed,
    )
    if from_s is None:
        settings = load_config(config, [event | driver, *assigned])
    else:
        later = changes_from(from_s, load_config(config, [event]), [driver, *assigned])
        settings = load_config(config, [event, later])
    require_no_outside_node(settings)
    entry = prepare_race(settings)
    drivers = [(0.0, entry.config), *successors_of(entry)]
    with closing(ProgressLine()) as progress:
        pause = None
        if break_at is not None:
            _, driving = [each for each in drivers if each[0] <= break_at][-1]
            pause = Breakpoint(break_at, break_in, driving, progress)
        warm_up(entry)
        stop = StopRequest()
        folder = RunFolder.create(entry, out, force)
        options.print_warnings(entry.track)
        result = run_race(entry, folder, stop, progress, pause)
    print_result(result, folder, in_graph=False)
    raise typer.Exit(result.exit_status)
