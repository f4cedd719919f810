"""From the arguments of city.launch.py to its processes."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fsai_sim.nodes.launching.graph import Graph, Launch, node, viewer
from fsai_sim.nodes.launching.live import LIVE_ARGUMENTS, take_live_arguments
from fsai_sim.nodes.runtime.process import CONTROLLER_EXECUTABLES
from fsai_sim.race.city.config import load_city
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.race.config import Namespace
from fsai_sim.support.settings import Settings, parse_assignments, validate, within
from fsai_sim.support.terminal_text import suggest

_ARGUMENTS = {
    "cars": "how many (default: 20)",
    "seconds": "of simulated time (default: 120)",
    "seed": "for the layout and the routes (default: 0)",
    "layout": "a name, a file or random[:SEED] (default: random)",
    "driver": "policy or lights (default: policy)",
    "policy": "an ONNX file (default: the shipped one)",
    "safety_filter": "check the policy's choices against what it senses (default: true)",
    "controller": "keyboard or joy, to drive the first car yourself",
    "config": "a YAML file of overrides; section.key:=value overrides one setting",
    "out": "the run folder (default: a new one under runs/)",
    "force": "overwrite the run in that folder (default: false)",
    "speed": "a factor of real time, or max (default: 1)",
    "rviz": "start RViz (default: where it and a display exist)",
    **LIVE_ARGUMENTS,
    "record": "record a rosbag (default: false)",
    "namespace": "for every node, topic, clock and transform (default: none)",
}
_MAX_SPEED = 10_000.0


class _Graph(Settings, frozen=True):
    controller: Literal["keyboard", "joy"] | None = None
    config: str | None = None
    out: str | None = None
    force: bool = False
    speed: Annotated[float, within(0.01, _MAX_SPEED)] = 1.0
    rviz: bool | None = None
    record: bool = False
    namespace: Namespace = ""


def _plan(given: dict[str, str]) -> Graph:
    live = take_live_arguments(given)
    own = {name: given.pop(name) for name in _Graph.__struct_fields__ if name in given}
    graph = validate(own | {"speed": _MAX_SPEED} if own.get("speed") == "max" else own, _Graph)
    texts: dict[str, str] = {
        name: given.pop(name) for name in ("layout", "policy") if name in given
    }
    file, out = (Path(path).expanduser() if path else None for path in (graph.config, graph.out))
    city = load_city(file, [texts, *parse_assignments(map("=".join, given.items()))])
    space, rviz = graph.namespace, viewer("city", graph.namespace, graph.rviz)
    terminal = live.keyboard_parameters() if graph.controller == "keyboard" else {}
    folder = CityFolder.create(city, out, graph.force)

    page = live.parameters(bool(rviz))
    others = [node("city_visualizer", space, run_folder=folder.path, pace=graph.speed, **page)]
    if graph.record:
        others.append(node("recorder", space, run_folder=folder.path, city=True))
    world = node(
        "city_world", space, run_folder=folder.path, speed=graph.speed, listeners=len(others)
    )
    if graph.controller:
        others.append(node(CONTROLLER_EXECUTABLES[graph.controller], space, city=True, **terminal))
    return Graph([world, *others, *rviz], "city_world", partial(_conclude, folder))


def _conclude(folder: CityFolder) -> int:
    if not folder.result.exists():
        print(f"the run ended without a result; its folder is {folder.path}", file=sys.stderr)
        return 1
    result = folder.read_result()
    print(f"{result.summary()}\n  saved in {folder.path}", flush=True)
    suggest(("see the report", ["report", str(folder.path)]))
    return int(result.interrupted)


LAUNCH = Launch(_ARGUMENTS, _plan)
