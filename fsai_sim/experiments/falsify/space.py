"""All the races that a search may try, each as a point, and the causes that a point holds.

A point has an index for each axis of the grid, a position for each searched setting, and for each
of its faults a kind, a place and sizes. Taking a cause out of a point gives another point.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from optuna.distributions import CategoricalDistribution, FloatDistribution

from fsai_sim.experiments.falsify.faults import Fault
from fsai_sim.experiments.sweep.plan import Axis
from fsai_sim.experiments.sweep.rows import PLACE
from fsai_sim.experiments.tune.parameters import Parameter, Point
from fsai_sim.support.settings import Tree, without

_PLACE_KEYS = "time_s", "lap", "along_m"  # no place is milder than another
_EVENTS = {"scenario", "events"}
_SHARE = FloatDistribution(0, 1)


class Dial(NamedTuple):
    """A number in a point that can be made milder."""

    key: str
    label: str
    mildest: float
    value: Callable[[float], Any]


class Slot(NamedTuple):
    """The keys of one of a point's faults."""

    kind: str
    place: str  # as a share of the race's distance
    sizes: list[str]


class Cause(NamedTuple):
    key: str
    name: str
    kind: Literal["fault", "event", "setting"]  # an event is one that the user gave
    dials: list[Dial]


class Space:
    def __init__(
        self,
        grid: dict[str, Axis],
        settings: list[Parameter],
        events: list[Tree],
        faults: list[Fault],
        faults_at_once: int,
    ) -> None:
        self.grid, self.settings, self.events, self.faults = grid, settings, events, faults
        sizes = range(max((len(each.sizes) for each in faults), default=0))
        self.slots = [
            Slot(f"fault {slot}", f"place {slot}", [f"size {slot}.{size}" for size in sizes])
            for slot in range(faults_at_once if faults else 0)
        ]
        counts = {name: len(axis) for name, axis in grid.items()}
        counts |= {slot.kind: len(faults) for slot in self.slots}
        self.parameters = [
            *(_choice(name, count) for name, count in counts.items() if count > 1),
            *settings,
            *(Parameter(k, _SHARE, [], None) for s in self.slots for k in (s.place, *s.sizes)),
        ]

    def values(self, point: Point) -> dict[str, tuple[str, Tree]]:
        """On each axis: the label, and the settings."""
        values = {name: axis[int(point.get(name, 0))] for name, axis in self.grid.items()}
        return {
            name: (label, without(settings, *_EVENTS) if f"without {name}" in point else settings)
            for name, (label, settings) in values.items()
        }

    def faults_at(self, point: Point) -> dict[str, tuple[Fault, float, list[float]]]:
        """By each one's key: the fault, its place and its sizes."""
        return {
            slot.place: (
                self.faults[int(point.get(slot.kind, 0))],
                point[slot.place],
                [point[key] for key in slot.sizes],
            )
            for slot in self.slots
            if slot.place in point
        }

    def events_left_out(self, point: Point) -> list[int]:
        return [index for index in range(len(self.events)) if f"without events.{index}" in point]

    def variant(self, point: Point) -> list[str]:
        """Its values on the axes that say neither where the race is nor what goes wrong."""
        return [
            f"{name} {label}"
            for name, (label, _) in self.values(point).items()
            if name not in PLACE and not any(_EVENTS & each.keys() for _, each in self.grid[name])
        ]

    def causes(self, point: Point) -> list[Cause]:
        searched = [each for each in self.settings if each.name in point]
        causes = [
            Cause(name, label, "event", [])
            for name, (label, settings) in self.values(point).items()
            if any(map(settings.get, _EVENTS))
        ]
        for index, event in enumerate(self.events):
            if index not in self.events_left_out(point):
                own = [each for each in searched if each.name.startswith(f"events.{index}.")]
                causes.append(Cause(f"events.{index}", _name_of(event), "event", _dials(own)))
        causes += [
            Cause(each.name, each.name, "setting", _dials([each]))
            for each in searched
            if not each.name.startswith("events.")
        ]
        placed = self.faults_at(point)
        for slot in (slot for slot in self.slots if slot.place in placed):
            fault = placed[slot.place][0]
            dials = [
                Dial(key, size.label, 0.0, size.value)
                for key, size in zip(slot.sizes, fault.sizes, strict=False)
                if size.parameter.span
            ]
            causes.append(Cause(slot.place, fault.name, "fault", dials))
        return causes

    def without(self, point: Point, causes: list[Cause]) -> Point:
        keys = {cause.key for cause in causes if cause.kind != "event"}
        left_out = {f"without {cause.key}": 1.0 for cause in causes if cause.kind == "event"}
        return {key: value for key, value in point.items() if key not in keys} | left_out


def mildest(setting: Parameter) -> float:
    """The nearest to its starting value; for an event's duration or delay, the least."""
    assert setting.span is not None
    is_time = setting.name.startswith("events.") and ".set." not in setting.name
    is_time &= setting.name.endswith("for_s") or ".delay." in setting.name
    if is_time or type(setting.start) not in (int, float):
        return setting.span.low
    return setting.nearest(min(max(setting.start, setting.span.low), setting.span.high))


def _dials(settings: list[Parameter]) -> list[Dial]:
    return [
        Dial(each.name, label, mildest(each), partial(_value, each))
        for each in settings
        for label in [each.name.split(".", 2)[-1] if each.name.startswith("events.") else each.name]
        if each.span and label.rpartition(".")[2] not in _PLACE_KEYS
    ]


def _value(setting: Parameter, position: float) -> Any:
    return setting.value(setting.nearest(position))


def _choice(name: str, count: int) -> Parameter:
    return Parameter(name, CategoricalDistribution(range(count)), list(range(count)), None)


def _name_of(event: Tree) -> str:
    """Such as `drop_cones`, or `obstacle`."""
    actions = {key: value for key, value in event.items() if value and key not in ("at", "for_s")}
    return "_".join(f"{k}_{v}" if isinstance(v, str) else k for k, v in actions.items())
