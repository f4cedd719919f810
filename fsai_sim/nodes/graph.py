"""From launch arguments to the list of processes. Both launchers use it, and it needs no ROS."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from fsai_sim.controllers.registry import NO_CONTROLLER, OUTSIDE
from fsai_sim.errors import InputError, unknown_name
from fsai_sim.nodes.process import CONTROLLER_EXECUTABLES
from fsai_sim.nodes.terminal import own_terminal
from fsai_sim.race.config import GraphSettings, RunConfig, check_speed, load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.resources import SHARE
from fsai_sim.settings import Tree, merge, parse_assignments, validate

RVIZ = "rviz2"
ARGUMENTS = {
    "track": "a file, random[:SEED], competition[:SEED], skidpad or acceleration (default: random)",
    "controller": "a name, module:Class, keyboard, joy, or none for your node (default: lookahead)",
    "policy": "an ONNX file for the controller policy (default: the shipped one)",
    "mission": "autocross, trackdrive, skidpad or acceleration (default: from the track)",
    "laps": "overrides the mission's count",
    "vehicle": "a preset or a YAML file (default: ads_dv)",
    "sensors": "a preset or a YAML file (default: default)",
    "map": "known or perceived (default: the controller's own)",
    "seed": "for the track and the sensors' noise (default: 0)",
    "config": "a YAML file of overrides; section.key:=value overrides one setting",
    "out": "the run folder (default: a new one under runs/)",
    "force": "overwrite the run in that folder (default: false)",
    "speed": "a factor of real time, or max (default: 1)",
    "lockstep": "wait for each command (default: true, but false with none, keyboard or joy)",
    "rviz": "start RViz (default: where it and a display exist)",
    "record": "record a rosbag (default: false)",
    "namespace": "for every node, topic, clock and transform (default: none)",
    "auto_start": "select the mission and give Go (default: true)",
    "keep_alive": "stay up after the race, for sim/reset (default: false)",
}
_TEXT_ARGUMENTS = ("track", "controller", "policy", "vehicle", "sensors")


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    arguments: list[str]

    @property
    def is_controller(self) -> bool:
        return self.executable in ("controller", *CONTROLLER_EXECUTABLES.values())


@dataclass(frozen=True)
class Graph:
    processes: list[Process]
    folder: RunFolder


def plan_graph(arguments: Mapping[str, str]) -> Graph:
    """Check everything, and make the run folder. An empty value means the default."""
    for name in arguments:
        if name not in ARGUMENTS and "." not in name:
            raise unknown_name("argument", name, [*ARGUMENTS, "section.key"])
    given = {name: value for name, value in arguments.items() if value != ""}
    file, out = (
        Path(given.pop(name)).expanduser() if name in given else None for name in ("config", "out")
    )
    force = validate(given.pop("force", False), bool, "force")
    # A preset comes before the settings that adjust it.
    named = reduce(
        merge, (_override(name, given[name]) for name in given if "." not in name), Tree()
    )
    dotted = [_override(name, given[name]) for name in given if "." in name]
    config = load_config(file, [named, *dotted])
    race = prepare_race(settle_graph(config))
    graph = race.config.graph
    if graph.rviz and not shutil.which(RVIZ):
        raise InputError("rviz: rviz2 is not installed, or its ROS 2 distribution is not sourced")
    terminal = {"terminal": Path(own_terminal())} if config.controller == "keyboard" else {}
    folder = RunFolder.create(race, out, force)
    for warning in race.track.warnings:
        print(f"warning: {race.track.name}: {warning}", file=sys.stderr)

    def node(executable: str, **parameters: Path) -> Process:
        return Process("fsai_sim", executable, _ros_arguments(graph.namespace, parameters))

    processes = [
        node("track_generator", config=folder.config),
        node("vehicle_dynamics"),
        node("perception"),
        node("referee", run_folder=folder.path),
        node("visualizer"),
    ]
    if config.controller != NO_CONTROLLER:
        processes.append(
            node(CONTROLLER_EXECUTABLES.get(config.controller, "controller"), **terminal)
        )
    if graph.record:
        processes.append(node("recorder", run_folder=folder.path))
    if graph.rviz or (graph.rviz is None and _can_show_rviz()):
        view = ["-d", str(SHARE / "rviz" / "race.rviz"), *_ros_arguments(graph.namespace, {})]
        remaps = [
            part for name in ("clock", "tf", "tf_static") for part in ("-r", f"/{name}:={name}")
        ]
        processes.append(Process(RVIZ, RVIZ, [*view, "-p", "use_sim_time:=true", *remaps]))
    return Graph(processes, folder)


def settle_graph(config: RunConfig) -> RunConfig:
    graph = config.graph
    lockstep = config.controller not in OUTSIDE if graph.lockstep is None else graph.lockstep
    check_speed(graph.speed, lockstep)
    return replace(config, graph=replace(graph, lockstep=lockstep))


def _override(name: str, value: str) -> Tree:
    if name in _TEXT_ARGUMENTS:
        return {name: value}
    if name == "namespace":
        return {"graph": {name: value}}
    section = "graph." if name in GraphSettings.__struct_fields__ else ""
    return parse_assignments([f"{section}{name}={value}"])[0]


def _ros_arguments(namespace: str, paths: Mapping[str, Path]) -> list[str]:
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
    for name, path in paths.items():  # quoted, because ROS reads the value as YAML
        arguments += ["-p", f"{name}:={json.dumps(str(path.resolve()), ensure_ascii=False)}"]
    return arguments


def _can_show_rviz() -> bool:
    return bool(
        shutil.which(RVIZ) and (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    )
