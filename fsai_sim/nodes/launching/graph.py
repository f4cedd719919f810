"""What a launch is made of. Both launchers use it, and it needs no ROS."""

import json
import os
import pkgutil
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fsai_sim.nodes.runtime.process import CONTROLLER_EXECUTABLES, SIMULATOR
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.resources import SHARE

RVIZ = "rviz2"
LAUNCHES = "race", "replay", "city", "drive"


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    arguments: list[str]

    @property
    def is_controller(self) -> bool:
        return self.executable in ("controller", "drive_stack", *CONTROLLER_EXECUTABLES.values())


@dataclass(frozen=True)
class Graph:
    processes: list[Process]
    leader: str  # the launch ends when this executable does
    conclude: Callable[[], int]  # prints the result, and gives the exit status
    is_on_real_car: bool = False
    changes: Callable[[], dict[str, str]] = dict  # once it has ended: arguments to start again with


class Launch(NamedTuple):
    arguments: dict[str, str]  # each with its help
    planner: Callable[[dict[str, str]], Graph]

    def plan(self, given: Mapping[str, str]) -> Graph:
        """Check everything, before any node starts. An empty value means the default."""
        for name in given:
            if name not in self.arguments and "." not in name:
                raise unknown_name("argument", name, [*self.arguments, "section.key"])
        return self.planner({name: value for name, value in given.items() if value != ""})


def find_launch(name: str) -> Launch:
    if name not in LAUNCHES:
        raise unknown_name("launch", name, [*LAUNCHES, "or give NAME:=VALUE"])
    return pkgutil.resolve_name(f"fsai_sim.nodes.launching.{name}:LAUNCH")


def node(executable: str, namespace: str, **parameters: Path | str | float) -> Process:
    return Process("fsai_sim", executable, _ros_arguments(namespace, parameters))


def in_one_process(nodes: list[Process]) -> Process:
    """The first of them runs, and the others take turns."""
    arguments = [part for each in nodes for part in (each.executable, *each.arguments, "--")]
    return Process("fsai_sim", SIMULATOR, arguments)


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def viewer(view: str, namespace: str, wanted: bool | None, has_clock: bool = True) -> list[Process]:
    """RViz if it is wanted; by default, where it and a display exist."""
    if wanted and not shutil.which(RVIZ):
        raise InputError("rviz: rviz2 is not installed, or its ROS 2 distribution is not sourced")
    if not (wanted or (wanted is None and has_display() and shutil.which(RVIZ))):
        return []
    arguments = ["-d", str(SHARE / "rviz" / f"{view}.rviz")]
    arguments += _ros_arguments(namespace, {"use_sim_time": has_clock})
    arguments += [
        part for name in ("clock", "tf", "tf_static") for part in ("-r", f"/{name}:={name}")
    ]
    return [Process(RVIZ, RVIZ, arguments)]


def _ros_arguments(namespace: str, parameters: Mapping[str, Path | str | float]) -> list[str]:
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
    for name, value in parameters.items():  # as JSON, because ROS reads the value as YAML
        plain = str(value.resolve()) if isinstance(value, Path) else value
        arguments += ["-p", f"{name}:={json.dumps(plain, ensure_ascii=False)}"]
    return arguments
