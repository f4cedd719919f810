"""A sweep file, and the races that it stands for."""

import glob
import itertools
import json
import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from fsai_sim.controllers.registry import BUILT_IN, NO_CONTROLLER, OUTSIDE, controller_names
from fsai_sim.experiments.sweep.race_command import launch_command, race_command
from fsai_sim.experiments.sweep.rows import PLACE, Outcome, Row, label_of
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.race.config import RunConfig, Seed, load_config
from fsai_sim.race.going_on import refuse_handovers
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.race.settings.migrations import Relabelled, migrate_races
from fsai_sim.race.settings.program import with_paths_from
from fsai_sim.sim.conditions import describe_conditions
from fsai_sim.support.errors import InputError, prefix_errors, unknown_name
from fsai_sim.support.settings import (
    Settings,
    Tree,
    flatten,
    merge,
    nest,
    read_tree,
    to_tree,
    validate,
    within,
    without,
)
from fsai_sim.support.settings_loader import long_form
from fsai_sim.track.sources import is_built_in

MAX_RACES = 100_000
_SETTINGS = {*RunConfig.__struct_fields__, "policy"}
_RANGE = re.compile(r"\s*(\d{1,18})\s*\.\.\s*(\d{1,18})\s*")
_TRACKS_HINT = "; give the folder of the tracks with --tracks"
Axis = list[tuple[str, Tree]]  # each value's label, and the settings that it stands for


class SweepFile(Settings, frozen=True):
    file_format = 2
    migrate = staticmethod(migrate_races)

    base: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, Any] = msgspec.field(default_factory=dict)
    experiments: tuple[dict[str, Any], ...] = ()
    reference: str | None = None  # a table of each track file's reference lap
    timeout_s: Annotated[int, within(1, 10**6)] = 300  # for each race, by the wall clock
    keep_failures: Annotated[int, within(0, 1000)] = 10  # run folders of races that are not clean
    thresholds: Thresholds = Thresholds()
    fuzzy_rules: str | None = None  # the preset that stands in for fuzzy's default rules


class _Place(Settings, frozen=True):
    track: str = "random"
    seed: Seed = 0


@dataclass(frozen=True)
class Job:
    labels: dict[str, str]  # its value on each axis
    config: RunConfig
    layers: tuple[Tree, ...] = ()  # that it was made from

    def row(self, outcome: Outcome, reference_lap_s: float | None = None, command: str = "") -> Row:
        config = self.config
        track = self.labels.get("track") or Path(config.track).name
        race = self.labels, config.controller, track, config.seed, outcome, reference_lap_s
        conditions = describe_conditions(config.conditions)
        return Row(
            *race, command, conditions=conditions, stages=config.stages, settings=self.settings
        )

    @property
    def settings(self) -> Tree:
        return without(reduce(merge, self.layers, Tree()), *PLACE)

    @property
    def command(self) -> str:
        settings = self.settings
        if settings.get("scenario") and "events" in settings:
            # As options, the later of the two would replace the earlier.
            settings = without(settings, "scenario") | {"events": to_tree(self.config)["events"]}
        if self.config.program:
            settings = merge(settings, {"graph": {"speed": self.config.graph.speed}})
            return launch_command(settings, self.config.track, self.config.seed)
        return race_command(settings, self.config.track, self.config.seed)


@dataclass(frozen=True)
class Sweep:
    path: Path
    file: SweepFile
    jobs: list[Job]
    varied: list[str]  # the first axis of each experiment
    tracks: Path | None = None  # where its tracks and their reference laps are, if not beside it

    def beside(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()


class Folders(NamedTuple):
    own: Path
    tracks: Path | None


def load_sweep(path: Path, tracks: Path | None = None) -> Sweep:
    """Checks all that can be checked without running a user's controller."""
    folder, tree = folders_of(path, tracks), read_tree(path, SweepFile)
    with prefix_errors(path):
        file = validate(tree, SweepFile)
        shared = read_axes(file.grid, folder)
        experiments = [read_axes(each, folder) for each in file.experiments]
        grids = [shared | each for each in experiments] or [shared]
        if sum(math.prod(map(len, grid.values())) for grid in grids) > MAX_RACES:
            raise InputError(f"more races than the limit of {MAX_RACES:,}")
        base, settler = settings_layer(file.base, folder), Settler()
        jobs = [
            Job(
                {name: label for name, (label, _) in zip(grid, point, strict=True)},
                settler.settle(layers := layers_at(base, point, file.fuzzy_rules)),
                tuple(layers),
            )
            for grid in grids
            for point in itertools.product(*grid.values())
        ]
    varied = [next(iter(each)) for each in experiments if each]
    return Sweep(path, file, jobs, varied, folder.tracks)


def layers_at(base: Tree, point: Iterable[tuple[str, Tree]], fuzzy_rules: str | None) -> list[Tree]:
    """The base first, and then the settings of a value on each axis."""
    layers = [base, *(layer for _, layer in point)]
    if not fuzzy_rules or reduce(merge, layers).get("controller") != "fuzzy":
        return layers
    layers[0], rules = merge({"tuning": {"preset": "default"}}, base), {"preset": fuzzy_rules}
    return [
        merge(each, {"tuning": rules}) if flatten(each).get("tuning.preset") == "default" else each
        for each in layers
    ]


def folders_of(path: Path, tracks: Path | None) -> Folders:
    if tracks and not tracks.is_dir():
        raise InputError(f"--tracks {tracks}: not a folder")
    return Folders(path.parent, tracks and tracks.resolve())


def read_axes(grid: Tree, folder: Folders) -> dict[str, Axis]:
    axes: dict[str, Axis] = {}
    for name, given in grid.items():
        if name.partition(".")[0] in _SETTINGS:
            for key, values in flatten({name: given}).items():
                with prefix_errors(key):
                    listed = _values(key, values, folder.tracks or folder.own)
                pairs = (each if isinstance(each, Relabelled) else (each, each) for each in listed)
                axes[key] = [(label_of(k), settings_layer({key: v}, folder)) for k, v in pairs]
        elif isinstance(given, dict) and all(isinstance(v, dict) for v in given.values()):
            axes[name] = [(label_of(k), settings_layer(v, folder)) for k, v in given.items()]
        else:
            raise unknown_name("setting", name, [*sorted(_SETTINGS), "or name sets of settings"])
    for name, axis in axes.items():
        if not axis or len(dict(axis)) < len(axis):
            raise InputError(f"{name}: {'a value is given twice' if axis else 'has no values'}")
    return axes


def _values(key: str, given: object, folder: Path) -> list[Any]:
    values: list[Any] = []
    for value in given if isinstance(given, list) else [given]:
        if isinstance(value, str) and (span := _RANGE.fullmatch(value)):
            values += range(int(span[1]), int(span[2]) + 1)[: MAX_RACES + 1]
        elif key == "track" and isinstance(value, str) and "*" in value:
            if not (found := sorted(glob.glob(value, root_dir=folder))):
                raise InputError(f"no file matches {value}{_TRACKS_HINT}")
            values += found
        else:
            values.append(value)
    return values


def settings_layer(settings: Tree, folder: Folders) -> Tree:
    layers = []
    for key, value in settings.items():
        if key == "track" and folder.tracks and isinstance(value, str) and not is_built_in(value):
            value = str(folder.tracks / Path(value).expanduser())
        if key == "program" and isinstance(value, str):
            value = with_paths_from(folder.own, value)
        layer = long_form(RunConfig, nest(str(key), value), folder.own)
        if key == "interface":  # whether it implies a controller depends on the other keys
            layer = without(layer, "controller")
        # `policy` stays short, so that it is checked against the controller of another axis.
        layers.append(layer["tuning"] if key == "policy" else layer)
    return reduce(merge, layers, Tree())


class Settler:
    """Most races differ only in their seed, so each other difference is checked once."""

    def __init__(self) -> None:
        self._configs: dict[str, RunConfig] = {}
        self._tracks: set[str] = set()

    def settle(self, layers: list[Tree]) -> RunConfig:
        # As one layer, so that the order of the axes does not matter.
        tree = dict(reduce(merge, layers))
        place = validate({key: tree.pop(key) for key in PLACE if key in tree}, _Place)
        seed, track = place.seed, place.track
        key = json.dumps(tree, default=str)
        if key not in self._configs:
            self._configs[key] = _with_controller(load_config(None, [tree]))
        track = (
            track if is_built_in(track) or not Path(track).exists() else str(Path(track).resolve())
        )
        config = replace(self._configs[key], seed=seed, track=track)
        if track not in self._tracks:
            try:
                config.load_track()
            except InputError as error:
                lost = not (is_built_in(track) or os.path.exists(track))
                raise InputError(f"{error}{_TRACKS_HINT * lost}") from None
            self._tracks.add(track)
        return config


def _for_the_graph(config: RunConfig) -> RunConfig:
    """As fast as it can go, unless a pace is given. Behind an interface, nothing holds it."""
    if not (find_spec("rclpy") and find_spec("fsai_sim.msg")):
        raise InputError("program: it needs ROS 2: use ./run in a checkout, or source a workspace")
    if config.can.socketcan:
        raise InputError("can.socketcan: races side by side cannot share a bus; leave it off")
    refuse_handovers(config)
    graph = config.graph
    if config.interface or graph.lockstep is False or graph.speed != 1:
        return config
    return replace(config, graph=replace(graph, speed="max"))


def _with_controller(config: RunConfig) -> RunConfig:
    name = config.controller
    if config.program:
        config = _for_the_graph(config)
        if name == NO_CONTROLLER:
            return settle_controller(config)
    if name in OUTSIDE:
        hint = ", unless `program` starts your node" * (name == NO_CONTROLLER)
        raise InputError(f"controller: {name} needs the graph, and cannot be in a sweep{hint}")
    if name not in BUILT_IN and ":" not in name and name not in controller_names():
        raise unknown_name(
            "controller", name, [*sorted(controller_names()), "or give module:Class"]
        )
    return settle_controller(config) if name in BUILT_IN else config
