"""What describes the racing environment."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.learning.racing.family import Family, trained_ranges
from fsai_sim.sim.conditions import Conditions
from fsai_sim.sim.sensors.errors import LARGEST_DRAW
from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, merge, to_tree, within, without
from fsai_sim.support.settings_loader import load_settings, long_form
from fsai_sim.track.competition import CompetitionSettings
from fsai_sim.track.harmonic import HarmonicSettings
from fsai_sim.track.rules import TrackRules
from fsai_sim.vehicle.parameters import Vehicle

_RAYS_DEG = (3, 7, 12, 19, 28, 40, 57, 80, 115)
_Share = Annotated[float, within(0, 0.9)]
_Cost = Annotated[float, within(0, 1e4)]
OWN_FUNCTIONS = "reward", "termination", "observation"


class TrackSet(Settings, frozen=True):
    track: str = "random"  # a generator, or a file of a closed circuit
    count: Annotated[int, within(1, 10_000)] = 16
    first_seed: Annotated[int, within(0, 2**62)] = 1_000_000  # far from those that people race
    generator: HarmonicSettings = HarmonicSettings()
    competition: CompetitionSettings = CompetitionSettings()
    track_rules: TrackRules = TrackRules()


class Variation(Settings, frozen=True):
    """Drawn for each episode, evenly."""

    grip: _Share = 0.04  # to either side of the car's own
    mass: _Share = 0.08
    command_delay_s: Annotated[float, within(0, 1)] = 0.02  # on top of the steering's own
    ray_delay_s: Annotated[float, within(0, 1)] = 0.01  # to either side of the sensor's own
    start_anywhere: bool = True  # on the lap; otherwise at rest at the track's start
    retry_share: _Share = 0.5  # v1: of failures, after which it starts again before that place


class Costs(Settings, frozen=True):
    """In metres of progress, which is the reward."""

    crash: _Cost = 30.0  # for leaving the lane, or stopping
    touching_per_m: _Cost = 6.0  # while the body is within a cone's radius of the lane's edge
    clearance_m: Annotated[float, within(0, 1)] = 0.0  # more than that radius
    steering: _Cost = 0.01  # times the square of the steering action
    pedal_change: _Cost = 0.01  # times its square
    stop_reward: _Cost = 30.0  # v1: for coming to rest after the flag


class RaceEnvSettings(Settings, frozen=True, kw_only=True):
    version: Literal[0, 1, 2] = 0  # as in the environment's id
    vehicle: Vehicle
    sensors: SensorSettings
    period_s: Annotated[float, within(0.01, 0.5)] = 0.04
    tracks: Annotated[tuple[TrackSet, ...], msgspec.Meta(min_length=1)] = (
        TrackSet("random"),
        TrackSet("competition"),
    )
    variation: Variation = Variation()
    costs: Costs = Costs()
    laps: Annotated[float, within(0.01, 1000)] = 1.0  # of an episode
    end_at_edge: bool = True  # in v1, also at a cone
    stuck_s: Annotated[float, within(0.1, 1e9)] = 3.0  # without a metre of progress, ends it
    step_info: bool | None = None  # info.py's keys at every step; None: if a function is given
    reward: str | None = None  # each is module:function
    termination: str | None = None
    observation: str | None = None
    conditions: tuple[Conditions, ...] = ()  # not in v0, nor is the next
    truth_for_critic: bool = False  # appends what no sensor knows to the observation
    family: Family | None = None  # v2 alone: other cars than `vehicle`

    def __post_init__(self) -> None:
        require_whole_ticks("period_s", self.period_s)
        if bool(self.conditions) != bool(self.version) or self.truth_for_critic > self.version:
            raise InputError(
                "conditions and truth_for_critic are for FsaiRace-v1 and -v2, which need the first"
            )
        if self.family and self.version != 2:
            raise InputError("family is for FsaiRace-v2, whose observation tells the cars apart")
        if any(each.wet for each in self.conditions):
            raise InputError("conditions.wet is for races, where the track is known")
        if self.version and self.sensors.cones.rate_hz * self.period_s > 1:
            raise InputError("sensors.cones.rate_hz must be at most one frame a period_s")
        if self.sensors.rays.delay_s + self.variation.ray_delay_s > self.period_s + 1e-9:
            raise InputError("the rays' delay and its variation must not add to more than period_s")
        if self.variation.command_delay_s >= self.period_s:
            raise InputError("variation.command_delay_s must be less than period_s")

    @property
    def most_clutter_per_100_m(self) -> float:
        """That any car's detector may take for cones."""
        typical = (each.sensor_errors for each in self.conditions)
        drawn = max(
            (LARGEST_DRAW * each.clutter_per_100_m for each in typical if each), default=0.0
        )
        return self.sensors.errors.get("clutter_per_100_m", drawn) * bool(self.version)

    @property
    def interface(self) -> RaceInterface:
        bare = RaceInterface.of(self.sensors.rays, self.vehicle, self.period_s, self.version)
        return msgspec.structs.replace(bare, cars=trained_ranges(self.vehicle, self.family))


def race_env_settings(given: Mapping[str, Any], section: str = "") -> RaceEnvSettings:
    """`vehicle` and `sensors` are as in a race, but the rays are nineteen unless they are set."""
    rays = {"rays": {"angles_deg": sorted([0, *_RAYS_DEG, *(-angle for angle in _RAYS_DEG)])}}
    layer = merge({"sensors": rays}, long_form(RaceEnvSettings, without(given, "conditions")))
    named = given.get("conditions", "race_day" if given.get("version") in (1, 2) else [])
    layer["conditions"] = [
        to_tree(load_settings(Conditions, None, [_long(each)], section="conditions"))
        for each in (named if isinstance(named, list | tuple) else [named])
    ]
    return load_settings(RaceEnvSettings, None, [layer], section=section)


def _long(conditions: Any) -> Any:
    return {"preset": conditions} if isinstance(conditions, str) else conditions
