"""What a city car senses, does and earns. The presets are in config/city."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Presets, Settings, within
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.parameters import Vehicle

FORWARD, IDLE, REVERSE = range(3)
CHOICES = "forward", "idle", "reverse"
CHANNELS = "car", "waypoint", "kerb"
BASIC_INPUTS, MOTION_INPUTS, INPUTS_A_POINT, INPUTS_A_CAR = 3, 7, 4, 7
POINT_M = 2.5  # between the points of the route
UNIT_M = 10.0  # of tracked cars: keeps inputs that only later stages of training move near to 1
AT_REST_MPS = 0.05
MAX_CELLS = 720  # all round, at the finest
_Reward = Annotated[float, within(-1e4, 1e4)]
_Period = Annotated[float, within(0.02, 0.2)]


class Senses(Settings, frozen=True):
    view_deg: Annotated[float, within(1, 180)]  # to either side
    cell_deg: Annotated[float, within(0.5, 45)]
    range_m: Annotated[float, within(5, 100)]
    kerbs_hide: bool  # as walls would; a car always hides what is behind it
    pool: Annotated[int, within(1, 720)]  # cells that share one input: the nearest counts
    frames: Annotated[int, within(1, 16)]
    route_points: Annotated[int, within(0, 20)]
    tracked_cars: Annotated[int, within(0, 16)]

    def __post_init__(self) -> None:
        if abs(self.cells * self.cell_deg - 2 * self.view_deg) > 1e-6 or self.cells % self.pool:
            raise InputError("twice view_deg must be a whole multiple of cell_deg x pool")

    @property
    def cells(self) -> int:
        return round(2 * self.view_deg / self.cell_deg)

    @property
    def grid_inputs(self) -> int:
        return self.frames * len(CHANNELS) * self.cells // self.pool

    @property
    def features(self) -> int:
        route = self.route_points and MOTION_INPUTS + INPUTS_A_POINT * self.route_points
        return self.grid_inputs + BASIC_INPUTS + route + INPUTS_A_CAR * self.tracked_cars


class Rewards(Settings, frozen=True):
    waypoint: _Reward
    progress: _Reward  # a metre
    collision: _Reward
    kerb: _Reward  # also for leaving the route
    tipping: _Reward
    over_line: _Reward  # this and the rest: each step
    step: _Reward
    off_centre: _Reward  # times the square of the distance from the path
    steering_change: _Reward  # times its square
    cornering: _Reward  # times the square of the lateral acceleration
    standing: _Reward  # times the seconds at rest so far
    reversing: _Reward  # a metre
    filtered: _Reward = 0.0  # each choice that the safety filter replaces


class Endings(Settings, frozen=True):
    """Of an episode, besides a crash or a time-out."""

    with_trip: bool
    min_return: _Reward
    max_steps: Annotated[int, within(1, 10**9)]


class TripRules(Settings, frozen=True):
    junctions: Annotated[int, within(2, 1000)]
    patience_s: Annotated[float, within(1, 1e6)]  # allowed on top of the time at the slowest pace
    slowest_mps: Annotated[float, within(0.01, 100)]


class CityInterface(Settings, frozen=True, kw_only=True):
    """Stored in a policy's file. A change to the inputs or actions needs a new version."""

    task: Literal["city"] = "city"
    version: Literal[1] = 1
    period_s: _Period
    sensor: Senses

    def __post_init__(self) -> None:
        require_whole_ticks("period_s", self.period_s)

    @property
    def features(self) -> int:
        return self.sensor.features

    @property
    def outputs(self) -> dict[str, tuple[int, ...]]:
        return {"action": (1,), "choice": ()}


class WorldSettings(Settings, frozen=True, kw_only=True):
    presets = Presets("city", "default")

    vehicle: Vehicle
    period_s: _Period
    sensor: Senses
    rewards: Rewards
    endings: Endings
    trips: TripRules

    def __post_init__(self) -> None:
        require_whole_ticks("period_s", self.period_s)

    @property
    def interface(self) -> CityInterface:
        return CityInterface(period_s=self.period_s, sensor=self.sensor)


def world_settings(given: Mapping[str, Any], section: str = "") -> WorldSettings:
    """`given` may name a `preset`, or a file, and override any of its keys."""
    return load_settings(WorldSettings, None, [given], section=section)
