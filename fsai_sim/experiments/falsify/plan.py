"""A file for `fsai falsify`, with its options, and the race that each point stands for."""

import itertools
import math
from functools import lru_cache, reduce
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from fsai_sim.experiments.falsify.faults import read_faults
from fsai_sim.experiments.falsify.requirement import Requirement
from fsai_sim.experiments.falsify.space import Space
from fsai_sim.experiments.sweep.baseline import Baseline, earlier_race, read_baseline
from fsai_sim.experiments.sweep.plan import (
    MAX_RACES,
    Folders,
    Job,
    Settler,
    Sweep,
    SweepFile,
    folders_of,
    read_axes,
    settings_layer,
)
from fsai_sim.experiments.sweep.rows import Outcome, Row
from fsai_sim.experiments.sweep.thresholds import Thresholds
from fsai_sim.experiments.tune.parameters import Point, read_parameters, settings_at
from fsai_sim.experiments.tune.plan import check_parameters
from fsai_sim.experiments.tune.team_source import team_source
from fsai_sim.experiments.tune.trials import Budget
from fsai_sim.experiments.workers.worker_files import WorkerFiles
from fsai_sim.race.config import RunConfig, Seed, load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.going_on import successors_of
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import (
    Settings,
    Tree,
    flatten,
    merge,
    preset_file,
    read_tree,
    to_tree,
    validate,
    within,
    without,
)
from fsai_sim.track.sources import load_track

BUNDLED = preset_file("falsify", "default")


class FalsifyFile(Settings, frozen=True):
    file_format = 2  # as a tuning file's

    base: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, Any] = msgspec.field(default_factory=dict)  # a trial has one value of each axis
    search: dict[str, Any] = msgspec.field(default_factory=dict)
    faults: dict[str, Any] | None = None  # None: the bundled ones, unless there is a `search`
    faults_at_once: Annotated[int, within(1, 10)] = 3
    thresholds: Thresholds = Thresholds()
    budget: Budget = Budget(trials=200)
    max_failures: Annotated[int, within(1, 1000)] = 20  # each costs more races, to shrink it
    trials_at_once: Annotated[int, within(1, 1024)] | None = None
    search_seed: Seed = 0
    timeout_s: Annotated[int, within(1, 10**6)] = 300  # for each race, by the wall clock


class FalsifyPlan:
    """Checks all that can be checked without a race."""

    def __init__(
        self,
        path: Path | None,
        config: Path | None = None,
        options: list[Tree] | None = None,
        tracks: Path | None = None,
        max_failures: int | None = None,
        trials_at_once: int = 1,
    ) -> None:
        """`config` and `options` are those of `fsai race`. A file's `trials_at_once` wins."""
        self.name = path.stem if path else "default"
        self._folders = folders_of(path or Path(), tracks)
        self._settler, self.worker_files = Settler(), WorkerFiles()
        self._load_track = lru_cache(256)(load_track)
        bundled = validate(read_tree(BUNDLED, FalsifyFile), FalsifyFile)
        tree = read_tree(path, FalsifyFile) if path else {}
        here = Folders(Path(), self._folders.tracks)
        given = reduce(merge, (settings_layer(each, here) for each in options or []), Tree())
        with prefix_errors(path or BUNDLED):
            file = validate(tree, FalsifyFile)
            own = settings_layer(file.base, self._folders)
            grid = read_axes(file.grid, self._folders)
        self.file = replace(
            file,
            max_failures=max_failures or file.max_failures,
            trials_at_once=file.trials_at_once or trials_at_once,
        )
        self.base = _with_scenario_read(_over(config, merge(own, given)))
        # What the user has named stays fixed.
        self._grid = {name: axis for name, axis in grid.items() if not _is_in(name, given)}
        named = {*self.base, *file.search, *(k for a in grid.values() for _, v in a for k in v)}
        self._grid |= read_axes({k: v for k, v in bundled.grid.items() if k not in named}, here)
        first = self._prepare([self.base, *(axis[0][1] for axis in self._grid.values())])
        with prefix_errors(path or BUNDLED):
            successors_of(first)  # a mistake in a handover is no failure of the stack
            self._read_space(first.config, bundled.faults or {})
            self.requirement = Requirement(file.thresholds, self._baseline(path or BUNDLED))
            self.identity = self._identify(first.config)

    def layer(self, point: Point) -> Tree:
        """The settings of a point's race, beyond `base`."""
        space = self.space
        even = {
            each.name: each.nearest(point[each.name])
            for each in space.settings
            if each.name in point
        }
        searched = settings_layer(settings_at(even, space.settings, self._start), self._folders)
        layer = reduce(merge, [*(each for _, each in space.values(point).values()), searched])
        given, left_out = merge(self.base, layer).get("events") or [], space.events_left_out(point)
        events = [each for index, each in enumerate(given) if index not in left_out]
        if faults := space.faults_at(point).values():
            race = self._prepare([self.base, layer | {"events": []}])
            events += [fault.event(sizes, *place_of(race, at)) for fault, at, sizes in faults]
        return layer | {"events": events}

    def race(self, point: Point) -> Race:
        return self._prepare([self.base, self.layer(point)])

    def config(self, point: Point) -> RunConfig:
        """Raises `InputError` if the race would be refused, which is no failure of the stack."""
        race = self.race(point)
        return race.asked or race.config

    def row(self, point: Point, config: RunConfig, outcome: Outcome) -> Row:
        """As in a sweep of the same grid."""
        return Job(self._labels(point), config).row(outcome)

    def _labels(self, point: Point) -> dict[str, str]:
        return {name: label for name, (label, _) in self.space.values(point).items()}

    def _prepare(self, layers: list[Tree]) -> Race:
        return prepare_race(self._settler.settle(layers), self._load_track)

    def _read_space(self, start: RunConfig, bundled: Tree) -> None:
        file, self._start = self.file, to_tree(start)
        events = self._start["events"] = list(self.base.get("events") or [])
        if events and any("events" in each for axis in self._grid.values() for _, each in axis):
            raise InputError("events: give them in the grid or outside it, not in both")
        with prefix_errors("faults"):
            usual = {} if file.search else bundled
            faults = read_faults(usual if file.faults is None else file.faults, bundled)
        with prefix_errors("search"):
            settings = read_parameters(file.search, self._start) if file.search else []
            self.space = Space(self._grid, settings, events, faults, file.faults_at_once)
            taken = {k for axis in self._grid.values() for _, each in axis for k in flatten(each)}
            check_parameters(settings, taken, self.race)
        if not self.space.parameters:
            raise InputError("there is nothing to search: give faults, search, or a larger grid")
        for (index, fault), share in itertools.product(enumerate(faults), (0, 1)):
            slot = self.space.slots[0]
            with prefix_errors(f"faults.{fault.name}"):
                self.race({slot.kind: index, slot.place: 0.5} | dict.fromkeys(slot.sizes, share))

    def _baseline(self, path: Path) -> Baseline | None:
        thresholds, jobs = self.file.thresholds, []
        if thresholds.baseline:
            if math.prod(map(len, self._grid.values())) > MAX_RACES:
                raise InputError(f"with a baseline, the grid's limit is {MAX_RACES:,} races")
            for indices in itertools.product(*(range(len(axis)) for axis in self._grid.values())):
                point = dict(zip(self._grid, map(float, indices), strict=True))
                layers = [self.base, self.layer(point)]
                jobs.append(Job(self._labels(point), self._settler.settle(layers), tuple(layers)))
        baseline = read_baseline(Sweep(path, SweepFile(thresholds=thresholds), jobs, []), None)
        for row in (job.row(Outcome("")) for job in jobs):
            if not earlier_race(baseline or {}, row):
                raise InputError(f"the baseline has no race of {row.entrant} on {row.place}")
        return baseline

    def _identify(self, start: RunConfig) -> dict[str, str]:
        """All that decides a trial and its verdict. It also gathers the files for a cluster."""
        file, space = self.file, self.space
        points: list[Point] = [{}]
        points += [{p.name: i} for p in space.parameters for i in range(len(p.choices))]
        configs = (self._settler.settle([self.base, self.layer(each)]) for each in points)
        ranges = [(each.name, each.describe(), each.choices) for each in space.parameters]
        return {
            "`search`": repr([ranges, [each.template for each in space.faults]]),
            "`thresholds`": repr(file.thresholds),
            "`search_seed`": repr(file.search_seed),
            "the source of the controller or a stage": team_source(start),
            "an option, `base`, `grid` or a file that they name": " ".join(
                self.worker_files.pack(config)[1] for config in configs
            ),
        }


def place_of(race: Race, share: float) -> tuple[int, float]:
    """The lap, and the metres along it, at a share of the race's distance."""
    laps = race.laps if race.track.lane.closed else 1
    lap = min(int(share * laps), laps - 1)
    return lap + 1, float(math.floor(min(share * laps - lap, 0.999) * race.track.length_m))


def _over(config: Path | None, layer: Tree) -> Tree:
    """The layer over a `--config` file, as one layer."""
    if config is None:
        return layer
    whole, usual = to_tree(load_config(config, [layer])), to_tree(load_config())
    named = {*read_tree(config, RunConfig), *layer} & {"track", "seed"}
    return {key: value for key, value in whole.items() if value != usual[key] or key in named}


def _with_scenario_read(base: Tree) -> Tree:
    """So that its events are shrunk one by one."""
    if not base.get("scenario"):
        return base
    return without(base, "scenario") | {"events": to_tree(load_config(None, [base]))["events"]}


def _is_in(dotted_key: str, tree: Tree) -> bool:
    return any(f"{key}.".startswith(f"{dotted_key}.") for key in flatten(tree))
