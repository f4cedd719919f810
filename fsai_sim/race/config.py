"""Everything that decides a run, and how it is put together from what the user gave."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec

from fsai_sim.controllers.protocol import MapMode, MissionName
from fsai_sim.race.rules import Rules
from fsai_sim.sensors.settings import DEFAULT_SENSORS, SensorSettings
from fsai_sim.support.clock import require_whole_ticks, to_ticks
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import (
    Settings,
    Tree,
    expand_preset,
    merge,
    read_tree,
    to_tree,
    validate,
    within,
)
from fsai_sim.track.competition import CompetitionSettings
from fsai_sim.track.harmonic import HarmonicSettings
from fsai_sim.track.rules import TrackRules
from fsai_sim.vehicle.ackermann import AckermannMode
from fsai_sim.vehicle.parameters import DEFAULT_VEHICLE, Vehicle
from fsai_sim.vehicle.vcu import VcuSettings

_PRESETS = {"vehicle": ("vehicles", DEFAULT_VEHICLE), "sensors": ("sensors", DEFAULT_SENSORS)}
_NAMESPACE = r"^(/?[A-Za-z][A-Za-z0-9_]*(/[A-Za-z][A-Za-z0-9_]*)*|/?)\Z"
Namespace = Annotated[str, msgspec.Meta(pattern=_NAMESPACE)]
Seed = Annotated[int, within(0, 2**63 - 1)]


class ControlSettings(Settings, frozen=True):
    rate_hz: Annotated[float, within(1, 100)] = 50.0
    ackermann: AckermannMode = "auto"

    def __post_init__(self) -> None:
        require_whole_ticks("1 / rate_hz", 1 / self.rate_hz)

    @property
    def ticks(self) -> int:
        return to_ticks(1 / self.rate_hz)


class GraphSettings(Settings, frozen=True):
    """How the ROS graph runs. The in-process loop does not read these."""

    speed: float | str = 1.0  # a factor of real time, or `max`
    lockstep: bool | None = None  # None: on, unless the controller is `none`
    rviz: bool | None = None  # None: on, where RViz and a display exist
    record: bool = False
    namespace: Namespace = ""
    # Who publishes map -> odom. None: the controller, if it makes a map of its own.
    map_to_odom: Literal["truth", "controller"] | None = None
    auto_start: bool = True
    keep_alive: bool = False  # stay up after the race, for a reset
    controller_timeout_s: Annotated[float, within(0.1, 1e6)] = 10.0  # wall clock, in lockstep


class RunConfig(Settings, frozen=True, kw_only=True):
    track: str = "random"
    controller: str = "lookahead"
    mission: MissionName | None = None  # these three, if None, follow the track or the controller
    laps: Annotated[int, within(1, 10_000)] | None = None
    map: MapMode | None = None
    seed: Seed = 0
    tuning: dict[str, Any] = msgspec.field(default_factory=dict)
    vehicle: Vehicle
    sensors: SensorSettings
    control: ControlSettings = ControlSettings()
    vcu: VcuSettings = VcuSettings()
    rules: Rules = Rules()
    generator: HarmonicSettings = HarmonicSettings()
    competition: CompetitionSettings = CompetitionSettings()
    track_rules: TrackRules = TrackRules()
    graph: GraphSettings = GraphSettings()

    def __post_init__(self) -> None:
        if self.control.ticks >= to_ticks(self.vcu.watchdog_s):
            raise InputError("control.rate_hz is too low: commands must come within vcu.watchdog_s")


def load_config(file: Path | None = None, overrides: Iterable[Mapping[str, Any]] = ()) -> RunConfig:
    """The defaults, then `file`, then each of `overrides`."""
    tree: Tree = {"rules": to_tree(Rules())}
    if file is not None:
        layer = beside(file.parent, read_tree(file))
        with prefix_errors(file):
            tree = _overlay(tree, layer)
            _validated(tree)
    for override in overrides:
        tree = _overlay(tree, override)
    return _validated(tree)


def check_speed(speed: object, lockstep: bool | None) -> float:
    """As a factor of real time; inf for `max`."""
    if speed == "max":
        if not lockstep:
            raise InputError(
                "speed: max needs lockstep:=true, or the car would outrun its controller"
            )
        return math.inf
    if type(speed) not in (int, float) or not 0.01 <= cast(float, speed) <= 10_000:
        raise InputError(f"speed: expected max or a factor from 0.01 to 10000, not {speed!r}")
    return float(cast(float, speed))


def _overlay(tree: Tree, layer: Mapping[str, Any]) -> Tree:
    """`vehicle: NAME` is short for `vehicle: {preset: NAME}`. A preset replaces its section."""
    layer = {key: value for key, value in layer.items() if value is not None or key not in _PRESETS}
    if "policy" in layer:
        chosen = {"controller": "policy", "tuning": {"policy": layer.pop("policy")}}
        if layer.get("controller", "policy") != "policy":
            raise InputError(
                f"policy: a file is for the controller policy, not {layer['controller']}"
            )
        layer = merge(layer, chosen)
    for section in _PRESETS:
        if isinstance(layer.get(section), str):
            layer[section] = {"preset": layer[section]}
        if isinstance(layer.get(section), dict) and "preset" in layer[section]:
            tree = {**tree, section: {}}
    if "controller" in tree and layer.get("controller", tree["controller"]) != tree["controller"]:
        tree = {**tree, "tuning": {}, "map": None}  # they were meant for the other controller
    return merge(tree, layer)


def beside(folder: Path, layer: Tree) -> Tree:
    """Paths in a file are relative to that file, where that finds something."""
    for key in ("track", "policy", "tuning", *_PRESETS):
        value = layer.get(key)
        holder, name = (value, "preset") if isinstance(value, dict) else (layer, key)
        name = "policy" if key == "tuning" and "policy" in holder else name
        if isinstance(holder.get(name), str) and (folder / holder[name]).is_file():
            holder[name] = str(folder / holder[name])
    return layer


def _validated(tree: Tree) -> RunConfig:
    tree = dict(tree)
    for section, (folder, default) in _PRESETS.items():
        if isinstance(given := tree.get(section, {}), dict):
            with prefix_errors(section):
                tree[section] = expand_preset(folder, given, default)
    return validate(tree, RunConfig)
