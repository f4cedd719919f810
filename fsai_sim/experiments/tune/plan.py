"""A tuning file, and the races that each trial stands for."""

import itertools
import logging
import math
import random
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from fsai_sim.experiments.sweep.plan import (
    Axis,
    Settler,
    folders_of,
    layers_at,
    read_axes,
    settings_layer,
)
from fsai_sim.experiments.sweep.rows import PLACE, label_of
from fsai_sim.experiments.tune.costs import LAP_TIMES, Costs
from fsai_sim.experiments.tune.parameters import (
    Parameter,
    Point,
    overlap,
    read_parameters,
    settings_at,
)
from fsai_sim.experiments.tune.team_source import team_source
from fsai_sim.experiments.tune.trials import Budget
from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.race.config import RunConfig, Seed
from fsai_sim.race.settings.controller_settings import settle_controller
from fsai_sim.race.settings.migrations import migrate_races
from fsai_sim.sim.results.score_types import SCORE_NAMES
from fsai_sim.support.errors import InputError, prefix_errors, unknown_name
from fsai_sim.support.settings import (
    Settings,
    Tree,
    flatten,
    merge,
    read_tree,
    to_tree,
    validate,
    within,
)
from fsai_sim.track.sources import is_generated

MAX_RACES = 1000  # in one trial
_ERRORS = [name for name in SCORE_NAMES if name.endswith(("_m", "_cones", "_share"))]
_log = logging.getLogger(__name__)


class TuningFile(Settings, frozen=True):
    file_format = 2
    migrate = staticmethod(migrate_races)

    search: dict[str, Any]
    grid: dict[str, Any]
    held_back: dict[str, Any] | None = None  # axes that replace the grid's, for the winner's test
    base: dict[str, Any] = msgspec.field(default_factory=dict)
    budget: Budget = Budget(trials=100)
    minimise: str = "mean_lap"
    costs: Costs = Costs()
    prune: bool = True
    trials_at_once: Annotated[int, within(1, 256)] = 3
    search_seed: Seed = 0
    timeout_s: Annotated[int, within(1, 10**6)] = 300  # for each race, by the wall clock
    fuzzy_rules: str | None = None  # as in a sweep

    def __post_init__(self) -> None:
        if self.minimise not in (*LAP_TIMES, *_ERRORS):
            raise unknown_name("figure to minimise", self.minimise, [*LAP_TIMES, *_ERRORS])


class Race(NamedTuple):
    labels: dict[str, str]  # its value on each axis
    layers: list[Tree]


class TuningPlan:
    """Reads a tuning file, and checks all that can be checked without a race."""

    def __init__(self, path: Path, tracks: Path | None = None) -> None:
        self._folders, tree = folders_of(path, tracks), read_tree(path, TuningFile)
        self._settler, self.worker_files = Settler(), WorkerFiles()
        with prefix_errors(path):
            file = self.file = validate(tree, TuningFile)
            self._base = settings_layer(file.base, self._folders)
            self._grid = read_axes(file.grid, self._folders)
            self.races = self._races(self._grid)
            # So that the races before a trial is pruned are a fair sample.
            random.Random(file.search_seed).shuffle(self.races)
            first, *_ = (self._settler.settle(race.layers) for race in self.races)
            with prefix_errors("held_back"):
                if not file.held_back:
                    raise InputError("give tracks or seeds that are not in the grid")
                self.held_back = self._races(self._grid | read_axes(file.held_back, self._folders))
                self._check_held_back()
            start = settle_controller(first)
            self._start = to_tree(start)
            with prefix_errors("search"):
                self.parameters = read_parameters(file.search, self._start)
                self._check_search()
            self.identity = self._identify(start)
            for config in self.configs({}, self.held_back):
                self.worker_files.pack(config)  # a cluster gets all files before the first race

    def configs(self, point: Point, races: list[Race]) -> list[RunConfig]:
        """An empty point stands for the starting settings."""
        layer = self._layer(point)
        return [self._settler.settle([*race.layers, layer]) for race in races]

    def settings(self, point: Point) -> Tree:
        """What all of a trial's races have in common, on the grid's first track and seed."""
        fixed = [axis[0][1] for name, axis in self._grid.items() if len(axis) == 1]
        firsts = [axis[0] for axis in self._grid.values()]
        base, *layers = layers_at(self._base, firsts, self.file.fuzzy_rules)
        tree = reduce(merge, [*fixed, self._layer(point)], base)
        first = reduce(merge, layers, base)
        return tree | {key: first[key] for key in PLACE if key in first}

    def _identify(self, start: RunConfig) -> dict[str, str]:
        """All that decides a trial's settings and cost, by the name that a user knows it by."""
        configs = self.configs({}, self.races)
        for each in self.parameters:
            for position in each.samples if each.choices else []:  # a choice may name a file
                with suppress(InputError):
                    configs += self.configs({each.name: position}, self.races[:1])
        keys = [self.worker_files.pack(config)[1] for config in configs]
        own = "minimise", "costs", "prune", "trials_at_once", "search_seed"
        return {
            **{f"`{name}`": repr(getattr(self.file, name)) for name in own},
            "`search`": repr(
                [(each.name, each.describe(), each.choices) for each in self.parameters]
            ),
            "the source of the controller or a stage": team_source(start),
            "`base`, `grid` or a file that they name": " ".join(keys),
        }

    def _layer(self, point: Point) -> Tree:
        if not point:
            return {}
        return settings_layer(settings_at(point, self.parameters, self._start), self._folders)

    def _races(self, grid: dict[str, Axis]) -> list[Race]:
        if math.prod(map(len, grid.values())) > MAX_RACES:
            raise InputError(f"more races in a trial than the limit of {MAX_RACES:,}")
        return [
            Race(
                {name: label for name, (label, _) in zip(grid, values, strict=True)},
                layers_at(self._base, values, self.file.fuzzy_rules),
            )
            for values in itertools.product(*grid.values())
        ]

    def _check_held_back(self) -> None:
        searched, held = (
            {(_track_of(config), config.seed): config for config in self.configs({}, races)}
            for races in (self.races, self.held_back)
        )
        for place in sorted(held.keys() & searched.keys()):
            name = Path(held[place].track).name
            raise InputError(f"{name} with seed {place[1]} is in the grid too; give others")
        if {track for track, _ in held} & {track for track, _ in searched}:
            _log.warning("a held-back track is in the grid too: only its seeds are new")

    def _check_search(self) -> None:
        layers = [layer for race in (*self.races, *self.held_back) for layer in race.layers[1:]]
        taken = {*PLACE, *(key for layer in layers for key in flatten(layer))}
        check_parameters(
            self.parameters,
            taken,
            lambda point: settle_controller(*self.configs(point, self.races[:1])),
        )


def check_parameters(
    parameters: list[Parameter], taken: set[str], settle: Callable[[Point], object]
) -> None:
    """`taken` has the keys that the grid decides. `settle` raises for a value that is refused."""
    for each in parameters:
        with prefix_errors(each.name):
            for key in each.keys:
                if key.partition(".")[0] not in RunConfig.__struct_fields__:
                    raise InputError(f"not a setting; a controller's own is tuning.{key}")
                if any(overlap(key, other) for other in taken):
                    raise InputError("the grid decides it")
            refusals = []
            for position in each.samples:
                try:
                    settle({each.name: position})
                except InputError as refusal:
                    refusals.append((label_of(each.value(position)), refusal))
            if len(refusals) == len(each.samples):
                raise refusals[0][1]
        for value, cause in refusals:
            _log.warning("%s: trials at %s may fail: %s", each.name, value, cause)


def _track_of(config: RunConfig) -> str:
    drawn = is_generated(config.track) and ":" not in config.track
    return f"{config.track}:{config.seed}" if drawn else config.track
