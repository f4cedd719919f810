"""The sets, ray weights and rules. The presets are in config/fuzzy."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from skfuzzy import trapmf, trimf

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings import Presets, Settings, Tree, within
from fsai_sim.support.settings_loader import load_settings

INPUTS = "left", "front", "right"
SETS = "red", "yellow", "green"
CASES = list(itertools.product(SETS, repeat=len(INPUTS)))

_Point = Annotated[float, within(0, 1e4)]
_Shape = Annotated[tuple[_Point, ...], msgspec.Meta(min_length=3, max_length=4)]
_Gain = Annotated[float, within(0, 100)]
_GripShare = Annotated[float, within(0.05, 3)]
_Acceleration = Annotated[float, within(0.1, 100)]
_NO_AIDS: Tree = {
    "sight_m": None,
    "opening_mps": None,
    "cornering_share": None,
    "braking_share": None,
    "edge_guard": None,
    "yaw_damping": 0.0,
    "steady_pedals": False,
}
_SINCE_FORMAT_1 = {"made_for", "body_guard"}


class Rule(NamedTuple):
    left: str
    front: str
    right: str
    steer: float  # -1 to 1, positive left
    drive: float  # -1 to 1: throttle above zero, brake below

    @property
    def words(self) -> str:
        def amount(value: float, plus: str, minus: str, neither: str) -> str:
            size = "gently" if abs(value) < 0.3 else "firmly" if abs(value) < 0.7 else "hard"
            return neither if value == 0 else f"{plus if value > 0 else minus} {size}"

        steer = amount(self.steer, "turn left", "turn right", "go straight")
        drive = amount(self.drive, "accelerate", "brake", "coast")
        return f"if {_condition(self[:3])}\nthen {steer} and {drive}"


class Sets(Settings, frozen=True):
    """Three points make a triangle, and four a trapezium."""

    red: _Shape
    yellow: _Shape
    green: _Shape

    def __post_init__(self) -> None:
        for name in SETS:
            if sorted(points := getattr(self, name)) != list(points):
                raise InputError(f"the points of {name} must rise from left to right")

    def memberships(self, values: Floats) -> Floats:
        """A row for each set."""
        shapes = [getattr(self, name) for name in SETS]
        return np.array([(trimf if len(s) == 3 else trapmf)(values, s) for s in shapes])


class Input(Settings, frozen=True):
    """The weighted mean of some rays, in units of a + b v + c v² metres at a speed of v m/s."""

    rays: tuple[tuple[float, _Gain], ...]  # angle in degrees, weight
    unit: tuple[Annotated[float, within(0.001, 100)], _Gain, _Gain]
    far: Annotated[float, within(0.001, 1e4)]  # the most that one ray counts, also with no return

    def __post_init__(self) -> None:
        if not sum(weight for _, weight in self.rays):
            raise InputError("some ray must have a weight")


class EdgeGuard(Settings, frozen=True):
    clearance_m: Annotated[float, within(0, 5)]  # from the rear axle's middle to an edge
    strength: Annotated[float, within(0, 1)]  # the share of the excess steering that is taken off


class BodyGuard(Settings, frozen=True):
    clearance_m: Annotated[float, within(0, 5)]  # from the body to an edge
    lead_s: Annotated[float, within(0, 2)]  # on top of the steering's delay and lag
    lock_share: Annotated[float, within(0.1, 1)]  # that the way on may count on
    held_m: Annotated[float, within(0.1, 50)]  # the steering is taken to be held so far,
    held_s: Annotated[float, within(0, 5)]  # and so much further at speed
    ahead_m: Annotated[float, within(0.1, 50)]  # the way on from there reaches so far past the nose
    strength: Annotated[float, within(0, 1e4)]  # against keeping to the rules' steering
    caution: _Gain  # the pedal that is taken off for each metre of clearance that no arc gives


class MadeFor(Settings, frozen=True):
    """The car in which the other numbers mean what they say."""

    grip_mps2: _Acceleration
    turning_radius_m: Annotated[float, within(0.1, 100)]
    throttle_mps2: _Acceleration
    brake_mps2: _Acceleration
    overhang_m: Annotated[float, within(-5, 5)]  # from the rays to the nose


class RuleBase(Settings, frozen=True):
    file_format = 2
    presets = Presets("fuzzy", "default")

    made_for: MadeFor | None
    inference: Literal["strongest", "blend"]
    sets: Sets
    left: Input
    front: Input
    right: Input
    steer_gain: _Gain  # of full lock
    drive_gain: _Gain
    steer_halved_at_mps: Annotated[float, within(0.1, 1000)] | None
    dead_end_m: Annotated[float, within(0, 100)] | None
    sight_m: Annotated[float, within(1, 1e4)] | None
    opening_mps: Annotated[float, within(0.1, 1e4)] | None
    cornering_share: _GripShare | None
    braking_share: _GripShare | None
    edge_guard: EdgeGuard | None
    body_guard: BodyGuard | None
    yaw_damping: Annotated[float, within(0, 5)]
    steady_pedals: bool
    rules: tuple[Rule, ...]

    @staticmethod
    def migrate(tree: Tree, file_format: int) -> Tree:
        """Format 1 changes the `unscaled` rules. A whole rule base that names no aid has none."""
        if tree.keys() == set(RuleBase.__struct_fields__) - _NO_AIDS.keys() - _SINCE_FORMAT_1:
            tree = _NO_AIDS | tree
        changes_default = tree.keys() - {"preset"} and tree.get("preset", "default") == "default"
        return tree | {"preset": "unscaled"} if changes_default else tree

    def __post_init__(self) -> None:
        _check_table(self.rules)
        corners = self.corners
        values = np.sort([*corners, *(corners[1:] + corners[:-1]) / 2])
        if len(bare := values[self.sets.memberships(values).max(axis=0) == 0]):
            raise InputError(f"no set covers the input {bare[0]:g}, so no rule would fire there")

    @property
    def inputs(self) -> tuple[Input, Input, Input]:
        return self.left, self.front, self.right

    @property
    def corners(self) -> Floats:
        """The inputs between which every set is a straight line."""
        far = max(each.far for each in self.inputs)
        points = np.array([0, far, *self.sets.red, *self.sets.yellow, *self.sets.green])
        beside = np.concatenate([points, points - 1e-9, points + 1e-9])  # a side may be upright
        return np.unique(beside[(beside >= 0) & (beside <= far)])

    @property
    def table(self) -> list[Rule]:
        """In the order of `CASES`."""
        by_case = {tuple(rule[:3]): rule for rule in self.rules}
        return [by_case[case] for case in CASES]


def load_rule_base(tuning: Mapping[str, Any]) -> RuleBase:
    """`tuning` may name a `preset`, or a file, and override any of its keys."""
    return load_settings(RuleBase, None, [tuning], section="tuning")


def _condition(case: tuple[str, ...]) -> str:
    return ", ".join(f"{name} {value}" for name, value in zip(INPUTS, case, strict=True))


def _check_table(rules: tuple[Rule, ...]) -> None:
    first: dict[tuple[str, ...], int] = {}
    for number, rule in enumerate(rules, 1):
        case, name = rule[:3], f"rule {number} ({_condition(rule[:3])})"
        if case not in CASES:
            raise InputError(f"{name}: the sets are {', '.join(SETS)}")
        if not (abs(rule.steer) <= 1 and abs(rule.drive) <= 1):
            raise InputError(f"{name}: steer and drive must be from -1 to 1")
        if rules[first.setdefault(case, number) - 1] != rule:
            raise InputError(f"{name} contradicts rule {first[case]}")
    if missing := [case for case in CASES if case not in first]:
        more = f", nor {len(missing) - 1} other cases" if missing[1:] else ""
        raise InputError(f"there is no rule for {_condition(missing[0])}{more}")
