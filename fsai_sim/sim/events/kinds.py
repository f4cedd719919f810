"""The events, as a configuration or a scenario's file gives them."""

import json
from typing import Annotated, Any, Literal

import msgspec

from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.settings import Settings, flatten, to_tree, within

MAX_EVENTS = 200
PERCEPTION = "cones", "rays", "lidar", "lidar3d", "camera"  # what `perception` stands for
MOTION = "odometry", "imu", "wheels"
SIGNALS = *PERCEPTION, *MOTION, "gnss", "ground_speed", "command"

_Along = Annotated[float, within(0, 1e5)]  # the nose's progress from the start, as in the telemetry
_Aside = Annotated[float, within(-50, 50)]
Side = Literal["left", "right"]
ColourName = Literal["blue", "yellow", "orange", "big_orange", "unknown"]


class At(Settings, frozen=True, omit_defaults=True):
    time_s: Annotated[float, within(0, 1e6)] | None = None
    lap: Annotated[int, within(1, 10_000)] | None = None  # None: the first
    corner: Annotated[int, within(1, 10_000)] | None = None  # as the report numbers them
    along_m: Annotated[float, within(-1e5, 1e5)] | None = None  # from the start, or that apex

    def __post_init__(self) -> None:
        is_place = (self.lap, self.corner, self.along_m) != (None, None, None)
        if is_place == (self.time_s is not None):
            raise InputError("give either time_s, or a place: lap, corner and along_m")
        if (self.along_m or 0) < 0 and not self.corner:
            raise InputError("along_m can be negative only with a corner")


class AddedCone(Settings, frozen=True, omit_defaults=True):
    along_m: _Along
    left_m: _Aside = 0.0  # of the centre line
    colour: ColourName = "unknown"
    fallen: bool = False


class LaneCones(Settings, frozen=True, omit_defaults=True):
    """Of one edge: the cone that is nearest to a place, and those that follow it."""

    along_m: _Along
    side: Side
    count: Annotated[int, within(1, 1000)] = 1


class MovedCones(LaneCones, frozen=True, omit_defaults=True):
    left_m: _Aside = 0.0  # by so much
    ahead_m: _Aside = 0.0
    fallen: bool = False


class Neighbour(Settings, frozen=True, omit_defaults=True):
    gap_m: Annotated[float, within(0.5, 50)]  # from this track's edge to its nearer one
    side: Side | None = None  # None: outside a closed lap, and else on the right


class Obstacle(Settings, frozen=True, omit_defaults=True):
    along_m: _Along
    left_m: _Aside = 0.0
    size_m: Annotated[float, within(0.05, 5)] = 0.6  # its diameter, and its height


class Start(Settings, frozen=True, omit_defaults=True):
    left_m: Annotated[float, within(-3, 3)] = 0.0
    yaw_deg: Annotated[float, within(-45, 45)] = 0.0


class Event(Settings, frozen=True, omit_defaults=True):
    at: At | None = None  # None: from the start
    for_s: Annotated[float, within(0.01, 1e6)] | None = None  # None: to the end
    # It has exactly one of the rest.
    drop: str | None = None
    freeze: str | None = None
    delay: dict[str, Annotated[float, within(0, 2)]] | None = None
    set: dict[str, Any] | None = None
    cone: AddedCone | None = None
    moved_cone: MovedCones | None = None
    fallen_cone: LaneCones | None = None
    missing_cone: LaneCones | None = None
    neighbour: Neighbour | None = None
    obstacle: Obstacle | None = None
    start: Start | None = None

    def __post_init__(self) -> None:
        if sum(getattr(self, kind) not in (None, {}, "") for kind in KINDS) != 1:
            raise InputError(f"an event has exactly one of {', '.join(KINDS)}")
        for name in self.names:
            if name not in (*SIGNALS, "perception"):
                raise unknown_name("sensor", name, (*SIGNALS, "perception"))
        for name, seconds in (self.delay or {}).items():
            require_whole_ticks(f"delay.{name}", seconds)
        if self.start and (self.at or self.for_s):
            raise InputError("start takes neither at nor for_s")

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind))

    @property
    def names(self) -> list[str]:
        """Of what it drops, freezes or delays, as they were given."""
        return [*filter(None, (self.drop, self.freeze)), *(self.delay or ())]

    def name_for(self, signal: str) -> str | None:
        """By which it disturbs that one of `SIGNALS`, if it does."""
        own = signal, "perception" * (signal in PERCEPTION)
        return next((name for name in own if name in self.names), None)

    def describe(self) -> str:
        """What it does, less when."""
        value = to_tree(self)[self.kind]
        if isinstance(value, dict):
            value = ", ".join(f"{key} {json.dumps(each)}" for key, each in flatten(value).items())
        return f"{self.kind}: {value}".replace('"', "")


KINDS = Event.__struct_fields__[2:]
Events = Annotated[tuple[Event, ...], msgspec.Meta(max_length=MAX_EVENTS)]


class Happened(msgspec.Struct, frozen=True):
    """An event in a result."""

    event: Event
    began_s: float
    ended_s: float | None  # None if it lasted to the end of the race
    lap: int  # where the car was when it began, as `at` says a place
    along_m: float

    def describe(self) -> str:
        until = "on" if self.ended_s is None else f"to {self.ended_s:g} s"
        where = f"lap {self.lap}, {self.along_m:.0f} m"
        return f"{self.event.describe()}, from {self.began_s:g} s {until} ({where})"


def disturbs(events: Events, *signals: str) -> bool:
    return any(event.name_for(signal) for event in events for signal in signals)
