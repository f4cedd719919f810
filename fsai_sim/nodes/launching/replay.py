"""From the arguments of replay.launch.py to its processes."""

from pathlib import Path
from typing import Annotated

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.nodes.launching.graph import Graph, Launch, node, viewer
from fsai_sim.nodes.launching.live import LIVE_ARGUMENTS, take_live_arguments
from fsai_sim.race.config import Namespace
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, validate, within

_ARGUMENTS = {
    "bag": "a bag, or a run folder that holds one",
    "speed": "a factor of the recorded pace (default: 1)",
    "start": "seconds to skip (default: 0)",
    "rviz": "start RViz (default: where it and a display exist)",
    **LIVE_ARGUMENTS,
    "namespace": "to play in (default: none)",
    "recorded_namespace": "which to play, of several in the bag",
}


class _Replay(Settings, frozen=True):
    bag: str
    speed: Annotated[float, within(0.01, 10_000)] = 1.0
    start: Annotated[float, within(0, 1e9)] = 0.0
    rviz: bool | None = None
    namespace: Namespace = ""
    recorded_namespace: Namespace | None = None


def _plan(given: dict[str, str]) -> Graph:
    live = take_live_arguments(given)
    chosen = validate(given, _Replay)
    bag, namespace = Bag(chosen.bag, chosen.recorded_namespace), chosen.namespace
    if missing := {"race/config", "track", "vehicle/state", "race/status", "tf"} - bag.topics():
        raise InputError(f"{bag.path}: a replay needs {', '.join(sorted(missing))}, which it lacks")
    parameters: dict[str, Path | str] = {"bag": bag.path, "recorded_namespace": bag.namespace}
    rviz = viewer("race", namespace, chosen.rviz)
    folder = bag.path.parent if bag.path.name == "bag" else bag.path  # where its scores may be
    page = live.parameters(bool(rviz))
    processes = [
        node("player", namespace, speed=chosen.speed, start=chosen.start, **parameters),
        node("visualizer", namespace, run_folder=folder, replay=True, pace=chosen.speed, **page),
        *rviz,
    ]
    return Graph(processes, "player", lambda: 0)


LAUNCH = Launch(_ARGUMENTS, _plan)
