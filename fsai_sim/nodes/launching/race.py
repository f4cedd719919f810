"""From the arguments of race.launch.py to its processes."""

import json
import sys
from collections.abc import Mapping
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fsai_sim.controllers.registry import CONTROLLERS, NO_CONTROLLER
from fsai_sim.inputs.sensor_settings import enabled_sensors
from fsai_sim.nodes.launching.graph import Graph, Launch, in_one_process, node, viewer
from fsai_sim.nodes.launching.live import LIVE_ARGUMENTS, take_live_arguments
from fsai_sim.nodes.runtime.process import CONTROLLER_EXECUTABLES, SIMULATOR
from fsai_sim.race.config import GraphSettings, RunConfig, check_speed, load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.going_on import refuse_handovers
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.settings.bridge_settings import MESSAGE_PACKAGES
from fsai_sim.race.settings.controller_settings import makes_own_map
from fsai_sim.race.settings.program import runnable_words
from fsai_sim.race.terminal_text import print_result
from fsai_sim.race.warm_up import warm_up
from fsai_sim.sim.results.program_report import ProgramReport
from fsai_sim.sim.results.result import read_result
from fsai_sim.stack.registry import STAGES
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import write_whole
from fsai_sim.support.settings import Tree, merge, parse_assignments, validate

_ARGUMENTS = {
    "track": "a file, random[:SEED], competition[:SEED], skidpad or acceleration (default: random)",
    "controller": "a name, module:Class, keyboard, joy, or none for your node (default: lookahead)",
    "detector": "simulated, lidar, module:Class, or none for your node (default: simulated)",
    "slam": "graph, ekf, local_ekf, odometry, truth, module:Class or none (default: its own)",
    "planner": "centre_line, racing_line, module:Class or none (default: the controller's)",
    "tracker": "pure_pursuit, lookahead, mpc, module:Class or none (default: the controller's)",
    "interface": "can, eufs, fsds or pacsim: for your own stack, so controller is none by default",
    "program": "your own command, started and ended with the race; controller is none by default",
    "policy": "an ONNX file, any_car (the default), race_day or race, for the controller policy",
    "mission": "autocross, trackdrive, skidpad, acceleration, inspection_a, inspection_b or demo",
    "laps": "overrides the mission's count",
    "vehicle": "a preset or a YAML file (default: ads_dv)",
    "sensors": "a preset or a YAML file (default: default)",
    "conditions": "race_day, ideal or a YAML file (default: race_day)",
    "scenario": "what goes wrong: a name, such as rain, or a YAML file (default: none)",
    "events": "what goes wrong, as a YAML list (default: none)",
    "map": "known or perceived (default: the controller's own)",
    "seed": "for the track and the sensors' noise (default: 0)",
    "config": "a YAML file of overrides; section.key:=value overrides one setting",
    "out": "the run folder (default: a new one under runs/)",
    "force": "overwrite the run in that folder (default: false)",
    "speed": "a factor of real time, or max (default: 1)",
    "lockstep": "wait for each command (default: true, but false with an outside node)",
    "one_process": "run the simulator's nodes in one process (default: at speed max)",
    "rviz": "start RViz (default: where it and a display exist)",
    **LIVE_ARGUMENTS,
    "record": "record a rosbag (default: false)",
    "namespace": "for every node, topic, clock and transform (default: none)",
    "auto_start": "select the mission and give Go (default: true)",
    "keep_alive": "stay up after the race, for sim/reset (default: only while a page is open)",
}
_TEXT_ARGUMENTS = (
    "track",
    "controller",
    "interface",
    "program",
    *STAGES,
    "policy",
    "vehicle",
    "sensors",
    "conditions",
    "scenario",
)
_ENDED_BY_EBS = "inspection_b", "demo"
# The car's node drives the others. They start in order, and the recorder ends last.
_SHARING = "vehicle_dynamics", "track_generator", "perception", "referee", "visualizer", "recorder"


def _plan(given: dict[str, str]) -> Graph:
    file, out = (
        Path(given.pop(name)).expanduser() if name in given else None for name in ("config", "out")
    )
    force = validate(given.pop("force", False), bool, "force")
    live = take_live_arguments(given)
    config = load_config(file, overrides_of(given))
    race = prepare_graph_race(config)
    graph = race.config.graph
    namespace, has_bridge = graph.namespace, config.interface in MESSAGE_PACKAGES
    if has_bridge:  # such a stack has its own cmd, odom, perception/cones and frame `map`
        _check_messages(str(config.interface))
        namespace += "/fsai"
    rviz = viewer("race", namespace, graph.rviz)
    terminal = live.keyboard_parameters() if config.controller == "keyboard" else {}
    words = runnable_words(config.program, race.config.tuning) if config.program else []
    warm_up(race, in_graph=True)
    folder = RunFolder.create(race, out, force)
    for warning in race.track.warnings:
        print(f"warning: {race.track.name}: {warning}", file=sys.stderr)

    nodes: dict[str, Mapping[str, Path | str | float]] = {
        "track_generator": {"config": folder.config},
        "vehicle_dynamics": {},
        "perception": {},
        "referee": {"run_folder": folder.path},
        "visualizer": {"run_folder": folder.path, **live.parameters(bool(rviz))},
    }
    if words:
        nodes["vehicle_dynamics"] = {"run_folder": folder.path, "program_words": json.dumps(words)}
    if race.config.rendered_apart:
        nodes["renderer"] = {}
    controller = CONTROLLER_EXECUTABLES.get(config.controller, "controller")
    if config.controller != NO_CONTROLLER:
        nodes[controller] = terminal
    if config.interface == "can" and config.controller != NO_CONTROLLER:
        nodes["can_driver"] = {}
    if has_bridge:
        nodes[f"{config.interface}_bridge"] = {}
    if graph.record:
        nodes["recorder"] = {"run_folder": folder.path}
    processes = {name: node(name, namespace, **paths) for name, paths in nodes.items()}
    if graph.shares_process:
        sharing = [*_SHARING[:-1], *[controller] * _is_all_bundled(race.config), _SHARING[-1]]
        members = [processes.pop(name) for name in sharing if name in processes]
        processes = {SIMULATOR: in_one_process(members), **processes}
    leader = SIMULATOR if graph.shares_process else "referee"
    changes = partial(_sensors_switched_on, race.config, folder)
    return Graph([*processes.values(), *rviz], leader, partial(_conclude, folder), changes=changes)


def _sensors_switched_on(config: RunConfig, folder: RunFolder) -> dict[str, str]:
    """The referee writes into the run's configuration those that a team's node waits for."""
    if not (config.outside_parts and folder.config.exists()):
        return {}
    before, now = map(enabled_sensors, (config.sensors, load_config(folder.config).sensors))
    changes = {f"sensors.{name}.enabled": "true" for name in now if name not in before}
    return changes and {**changes, "out": str(folder.path), "force": "true"}


def _is_all_bundled(config: RunConfig) -> bool:
    """A team's code keeps a process of its own, so that the car outlives its crash or its hang."""
    return config.controller in CONTROLLERS.built_in and all(
        name is None or name in STAGES[kind].built_in
        for kind, name in config.stages._asdict().items()
    )


def _conclude(folder: RunFolder) -> int:
    if not folder.result.exists():
        print(f"the race ended without a result; its folder is {folder.path}", file=sys.stderr)
        return 1
    result = read_result(folder.result)
    if folder.program_report.exists():
        report = msgspec.json.decode(folder.program_report.read_bytes(), type=ProgramReport)
        if result.is_finished:
            report = replace(report, failure=None, last_lines=[])
        result = replace(result, program=report)
        write_whole(folder.result, result.to_json())
        folder.program_report.unlink()
    print_result(result, folder, in_graph=True)
    return result.exit_status


def prepare_graph_race(asked: RunConfig) -> Race:
    graph = asked.graph
    alone = not asked.has_outside_controller and (graph.speed == "max" or not asked.outside_stages)
    alone |= bool(asked.program) and graph.speed == "max"
    lockstep = alone and asked.interface != "can" if graph.lockstep is None else graph.lockstep
    if asked.interface == "can":
        _check_can(lockstep or graph.speed == "max")
    check_speed(graph.speed, lockstep)
    if asked.bridge_drives and asked.interface != "eufs" and asked.mission in _ENDED_BY_EBS:
        raise InputError(
            f"mission: {asked.mission} ends with a request for the EBS, which interface "
            f"{asked.interface} does not have: use eufs or can"
        )
    if asked.program and asked.has_outside_controller and lockstep and graph.one_process is None:
        graph = replace(graph, one_process=True)  # which sends its messages in one order
    refuse_handovers(asked)
    race = prepare_race(asked)
    source = graph.map_to_odom or ("controller" if makes_own_map(race.config) else "truth")
    settled = replace(race.config, graph=replace(graph, lockstep=lockstep, map_to_odom=source))
    return Race(settled, race.track, race.asked)


def _check_can(waits: bool) -> None:
    if waits:
        raise InputError("interface: a CAN bus waits for nobody, so no lockstep and no speed max")
    require_cantools("interface")


def require_cantools(key: str) -> None:
    if not find_spec("cantools"):
        raise InputError(f'{key}: can needs cantools: pip install ".[can]" in a checkout')


def _check_messages(interface: str) -> None:
    package = MESSAGE_PACKAGES[interface]
    if not ((found := find_spec(package)) and found.origin):  # a source folder has no origin
        raise InputError(
            f"interface: {interface} needs the ROS package {package}: source your workspace, "
            f"or in a checkout use ./run launch, which builds bridge_msgs/{package}"
        )


def overrides_of(given: Mapping[str, str]) -> list[Tree]:
    """A preset comes before the settings that adjust it."""
    named = reduce(
        merge, (_override(name, given[name]) for name in given if "." not in name), Tree()
    )
    return [named, *(_override(name, given[name]) for name in given if "." in name)]


def _override(name: str, value: str) -> Tree:
    if name in _TEXT_ARGUMENTS:
        return {name: value}
    if name == "namespace":
        return {"graph": {name: value}}
    section = "graph." if name in GraphSettings.__struct_fields__ else ""
    return parse_assignments([f"{section}{name}={value}"])[0]


LAUNCH = Launch(_ARGUMENTS, _plan)
