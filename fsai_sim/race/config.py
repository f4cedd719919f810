"""Everything that decides a run, and how it is put together from what the user gave."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec.structs import replace
from scipy.spatial import KDTree

from fsai_sim.controllers.registry import NO_CONTROLLER, OUTSIDE
from fsai_sim.inputs.briefing import STEPPED_MISSIONS, MapMode, MissionName, StageNames
from fsai_sim.inputs.sensor_settings import RENDERED_SENSORS, SensorSettings, enabled_sensors
from fsai_sim.race.settings.bridge_settings import MESSAGE_PACKAGES, BridgeSettings
from fsai_sim.race.settings.carry_over import DEFAULT_CONTROLLER, carry_over
from fsai_sim.race.settings.handovers import Handover
from fsai_sim.race.settings.migrations import migrate
from fsai_sim.race.settings.program import with_paths_from
from fsai_sim.race.settings.scenarios import scenario_events
from fsai_sim.sim.car.control_settings import ControlSettings
from fsai_sim.sim.car.vcu import VcuSettings
from fsai_sim.sim.conditions import Conditions
from fsai_sim.sim.events.kinds import Events
from fsai_sim.sim.referee.rules import Rules
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED, STAGES
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.random_streams import random_stream
from fsai_sim.support.settings import (
    Settings,
    Tree,
    from_stored,
    merge,
    to_tree,
    validate,
    within,
    without,
)
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.track.competition import CompetitionSettings
from fsai_sim.track.file_settings import TrackFileSettings
from fsai_sim.track.harmonic import HarmonicSettings
from fsai_sim.track.model import Track
from fsai_sim.track.rules import TrackRules
from fsai_sim.track.sources import is_generated, load_track
from fsai_sim.vehicle.can.settings import CanSettings
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.spread import draw_vehicle

_NAMESPACE = r"^(/?[A-Za-z][A-Za-z0-9_]*(/[A-Za-z][A-Za-z0-9_]*)*|/?)\Z"
Namespace = Annotated[str, msgspec.Meta(pattern=_NAMESPACE)]
Interface = Literal["can", "eufs", "fsds", "pacsim"]
Seed = Annotated[int, within(0, 2**63 - 1)]


class GraphSettings(Settings, frozen=True):
    """How the ROS graph runs. The in-process loop does not read these."""

    speed: float | str = 1.0  # a factor of real time, or `max`
    lockstep: bool | None = None  # None: on, unless an outside node takes part
    one_process: bool | None = None  # None: at speed `max`
    rviz: bool | None = None  # None: on, where RViz and a display exist
    record: bool = False
    record_except: tuple[str, ...] = ()  # patterns of a team's topics, such as camera/*
    bag_storage: Literal["mcap", "sqlite3"] | None = None  # None: sqlite3 on Humble, or else mcap
    namespace: Namespace = ""
    # Who publishes map -> odom. None: the controller, if it makes a map of its own.
    map_to_odom: Literal["truth", "controller"] | None = None
    auto_start: bool = True
    keep_alive: bool = False  # stay up after the race, for a reset
    controller_timeout_s: Annotated[float, within(0.1, 1e6)] = 10.0  # wall clock, in lockstep
    stage_timeout_s: Annotated[float, within(0.01, 1e6)] = 2.0  # likewise, for an outside stage
    program_timeout_s: Annotated[float, within(0.1, 1e6)] = 30.0  # for `program` to start the car

    @property
    def shares_process(self) -> bool:
        return self.speed == "max" if self.one_process is None else self.one_process


class RunConfig(Settings, frozen=True, kw_only=True):
    file_format = 2
    migrate = staticmethod(migrate)
    path_keys = (
        "track",
        "scenario",
        "tuning.policy",
        "tuning.preset",
        "actual.preset",
        "generated_for.preset",
    )

    track: str = "random"
    controller: str = DEFAULT_CONTROLLER
    detector: str | None = None  # these four, if None, are the controller's own
    slam: str | None = None
    planner: str | None = None
    tracker: str | None = None
    interface: Interface | None = None  # a bridge in the graph, for a team's own stack
    program: str | None = None  # a team's command, which the launch starts and ends
    mission: MissionName | None = None  # these three, if None, follow the track or the controller
    laps: Annotated[int, within(1, 10_000)] | None = None
    map: MapMode | None = None
    seed: Seed = 0
    tuning: dict[str, Any] = msgspec.field(default_factory=dict)
    handovers: tuple[Handover, ...] = ()
    vehicle: Vehicle
    actual: dict[str, Any] = msgspec.field(
        default_factory=dict
    )  # keys of `vehicle`; told to nobody
    conditions: Conditions = msgspec.field(default_factory=Conditions)
    scenario: str | None = None  # a name or a file, until its events are written out
    events: Events = ()
    sensors: SensorSettings
    control: ControlSettings = ControlSettings()
    vcu: VcuSettings = VcuSettings()
    can: CanSettings = CanSettings()
    bridge: BridgeSettings = BridgeSettings()
    rules: Rules = Rules()
    generator: HarmonicSettings = HarmonicSettings()
    competition: CompetitionSettings = CompetitionSettings()
    # Keys of the car that a generated track is laid out for, over the ADS-DV's.
    generated_for: dict[str, Any] = msgspec.field(default_factory=dict)
    track_rules: TrackRules = TrackRules()
    track_file: TrackFileSettings = TrackFileSettings()
    graph: GraphSettings = GraphSettings()

    def __post_init__(self) -> None:
        if self.control.ticks >= to_ticks(self.vcu.watchdog_s):
            raise InputError("control.rate_hz is too low: commands must come within vcu.watchdog_s")

    @property
    def pinned(self) -> Tree:
        """What is fixed of the actual car. A preset or a file fixes all that it describes."""
        pinned = merge(self.conditions.actual, self.actual)
        if "preset" not in pinned:
            return pinned
        whole = to_tree(load_settings(Vehicle, None, [pinned], section="actual"))
        return (
            whole
            if "model" in pinned or whole["model"] != "single_track"
            else without(whole, "model")
        )

    @property
    def actual_vehicle(self) -> Vehicle:
        """The car that is simulated."""
        told = replace(self.vehicle, model=self.conditions.model or self.vehicle.model)
        rng = random_stream(self.seed, "actual car")
        return draw_vehicle(told, self.conditions.spread, self.pinned, rng)

    def with_scenario_read(self) -> "RunConfig":
        """So that a run's folder does not need the file."""
        if not self.scenario:
            return self
        return replace(self, scenario=None, events=(*scenario_events(self.scenario), *self.events))

    def load_track(self, load: Callable[..., Track] = load_track) -> Track:
        layout_car = None
        if self.generated_for:
            layout_car = load_settings(Vehicle, None, [self.generated_for], section="generated_for")
        return load(
            self.track,
            self.vehicle,
            seed=self.seed,
            generator=self.generator,
            competition=self.competition,
            rules=self.track_rules,
            file=self.track_file,
            generated_for=layout_car,
        )

    @property
    def stages(self) -> StageNames:
        return StageNames(self.detector, self.slam, self.planner, self.tracker)

    @property
    def has_simulated_cones(self) -> bool:
        """Whether the stack takes the simulator's cones as they are, with no other detector."""
        return self.detector in (None, SIMULATED)

    @property
    def outside_stages(self) -> list[str]:
        """The kinds that are left to a team's own nodes."""
        return [kind for kind, name in self.stages._asdict().items() if name == OUTSIDE_STAGE]

    @property
    def has_outside_controller(self) -> bool:
        """Whether a team's node or a person drives, so that no stage of ours runs."""
        return self.controller in OUTSIDE

    @property
    def outside_parts(self) -> list[str]:
        """The keys that name something outside the simulation, which only the graph waits for."""
        return ["controller"] * self.has_outside_controller + self.outside_stages

    def is_outside(self, kind: str) -> bool:
        """Whether that stage's topics are left to a team's node. The cones have our sensor."""
        return kind in self.outside_stages or (self.has_outside_controller and kind != "detector")

    @property
    def rendered_apart(self) -> list[str]:
        """The sensors that get a node of their own in the graph, as the clock does not wait."""
        on = [] if self.graph.lockstep else enabled_sensors(self.sensors)
        return [name for name in on if name in RENDERED_SENSORS]

    @property
    def bridge_drives(self) -> bool:
        """Whether a stack for another simulator has the car, and its bridge starts the race."""
        return self.interface in MESSAGE_PACKAGES and self.controller == NO_CONTROLLER

    @staticmethod
    def expand_shorthand(layer: Tree) -> Tree:
        """`policy: FILE` stands for the controller, and its tuning. An interface implies none."""
        for car in ("actual", "generated_for"):
            if isinstance(layer.get(car), str):
                layer = {**layer, car: {"preset": layer[car]}}
        if layer.get("interface") and not layer.keys() & {"controller", "policy", *STAGES}:
            return {**layer, "controller": NO_CONTROLLER}
        if "policy" not in layer:
            return layer
        if (named := layer.get("controller", "policy")) != "policy":
            raise InputError(f"policy: a file is for the controller policy, not {named}")
        chosen = {"controller": "policy", "tuning": {"policy": layer["policy"]}}
        return merge(without(layer, "policy"), chosen)


def load_config(
    file: Path | str | None = None, overrides: Iterable[Mapping[str, Any]] = ()
) -> RunConfig:
    """The defaults, then `file`, then each of `overrides`."""
    layers, file = list(overrides), None if file is None else Path(file)
    load = partial(load_settings, RunConfig, file, layers, carry_over=carry_over)
    config = load().with_scenario_read()
    if config.program:
        config = _with_program(config, file, layers)
    if file and not config.competition.start_on_first_straight:
        config = _on_its_own_track(config, Path(file))
    if config.mission in STEPPED_MISSIONS and config.controller == DEFAULT_CONTROLLER:
        stepped = load(defaults={"controller": "inspection"}).with_scenario_read()
        return config if stepped.controller == DEFAULT_CONTROLLER else stepped
    return config


def _with_program(
    config: RunConfig, file: Path | None, layers: list[Mapping[str, Any]]
) -> RunConfig:
    """It drives, unless it is a stage, or a controller is named with it or after it."""
    is_from_file = not any("program" in layer for layer in layers)
    if not config.outside_parts:
        none = {"controller": NO_CONTROLLER}
        layers = layers if is_from_file else [none, *layers]
        driving = load_settings(RunConfig, file, layers, defaults=none, carry_over=carry_over)
        config = driving.with_scenario_read() if driving.has_outside_controller else config
    # A run's own folder holds no program, but may have a file of the same name as one of its words.
    if file and is_from_file and not Path(file).with_name("program.log").exists():
        return replace(config, program=with_paths_from(Path(file).parent, str(config.program)))
    return config


def _on_its_own_track(config: RunConfig, file: Path) -> RunConfig:
    """Another processor laid out a track of format 1 differently, but the run's folder has it."""
    own = file.with_name("track.csv")
    if not (own.is_file() and is_generated(config.track)):
        return config
    stored = load_settings(RunConfig, file, [])
    now, then = stored.load_track().cones.positions, load_track(own).cones.positions
    is_same = len(now) == len(then) and KDTree(then).query(now)[0].max() < 1e-3
    is_redrawn = ":" not in config.track and config.seed != stored.seed
    return config if is_same or is_redrawn else replace(config, track=str(own))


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


def config_from(message: Any) -> RunConfig:
    with prefix_errors("race/config"):
        return validate(from_stored(json.loads(message.data), RunConfig), RunConfig)
