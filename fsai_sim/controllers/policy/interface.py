"""What a racing policy sees and does. Training and driving both go through these functions."""

import math
from typing import Annotated, Literal, NamedTuple

import msgspec

from fsai_sim.inputs.readings import Features
from fsai_sim.inputs.sensor_settings import Mount, Range, RayAngles, RaySettings
from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.compiling import inline
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.parameters import Vehicle

ACTIONS = 2
# What version 2 adds. The slots are where the blue, the yellow and the other cones begin, and end.
HANDLING_FEATURES, EDGE_FEATURES, CONE_SLOTS, LINE_FEATURES = 15, 20, (0, 3, 6, 8), 18
EXTRA_FEATURES = HANDLING_FEATURES + 2 * EDGE_FEATURES + 2 * CONE_SLOTS[-1] + LINE_FEATURES
CAR_FEATURES = 20  # what version 4 adds to those
_BY_ENVIRONMENT: tuple[Literal[1, 2, 4], ...] = 1, 2, 4  # the versions of FsaiRace-v0, -v1 and -v2


class Motion(NamedTuple):
    """The features after the rays, in order."""

    vx: float
    vy: float
    yaw_rate: float
    steer: float
    steer_request: float
    pedal: float  # the last one asked for


class OwnObservation(Settings, frozen=True):
    """A user's function of the built-in observation, whose answer the network takes."""

    function: Annotated[str, msgspec.Meta(max_length=300)]  # never imported from here
    features: Annotated[int, within(1, 100_000)]
    built_on: Literal[1, 2, 4]  # the version of the built-in observation


class RaceInterface(Settings, frozen=True, kw_only=True):
    """Stored in a policy's file. A change to `observe` or `act` needs a new version."""

    task: Literal["race"] = "race"
    # 2 adds race_day_features.py, and stops at the flag by itself. 3 has `own_observation`.
    # 4 is 2 with frame_alignment.py and car_scaling.py, which also sets its steering's limits.
    version: Literal[1, 2, 3, 4] = 1
    ray_angles_deg: RayAngles
    ray_range_m: Range
    ray_mount_x_m: Mount
    period_s: Annotated[float, within(0.01, 1)]  # between decisions
    steer_rate_rad_per_s: Annotated[float, within(0.01, 1000)]  # at an action of 1
    max_steer_rad: Annotated[float, within(0.01, 1.1)]
    own_observation: OwnObservation | None = None
    cars: dict[str, tuple[float, float]] | None = None  # the range of each trait in its training

    def __post_init__(self) -> None:
        require_whole_ticks("period_s", self.period_s)
        if (self.version == 3) != bool(self.own_observation):
            raise InputError("version 3, and no other, has an own_observation")

    @classmethod
    def of(
        cls, rays: RaySettings, vehicle: Vehicle, period_s: float, environment: int = 0
    ) -> "RaceInterface":
        return cls(
            version=_BY_ENVIRONMENT[environment],
            ray_angles_deg=rays.angles_deg,
            ray_range_m=rays.range_m,
            ray_mount_x_m=rays.mount_x_m,
            period_s=period_s,
            steer_rate_rad_per_s=vehicle.steering.rate_rad_per_s,
            max_steer_rad=vehicle.max_steer_rad,
        )

    @property
    def built_in_version(self) -> Literal[1, 2, 4]:
        if self.version == 3:
            assert self.own_observation
            return self.own_observation.built_on
        return self.version

    @property
    def sees_cones(self) -> bool:
        return self.built_in_version >= 2

    @property
    def scales_to_car(self) -> bool:
        return self.built_in_version == 4

    @property
    def built_in_features(self) -> int:
        added = EXTRA_FEATURES * self.sees_cones + CAR_FEATURES * self.scales_to_car
        return len(self.ray_angles_deg) + len(Motion._fields) + added

    @property
    def features(self) -> int:
        return self.own_observation.features if self.own_observation else self.built_in_features

    def extends(self, other: "RaceInterface") -> bool:
        """Whether its features begin with all of the other's."""
        is_alike = self.own_observation == other.own_observation and self.version >= other.version
        return is_alike and self.ray_angles_deg == other.ray_angles_deg

    def with_own_observation(self, function: str, features: int) -> "RaceInterface":
        own = OwnObservation(function, features, self.built_in_version)
        return msgspec.structs.replace(self, version=3, own_observation=own)

    @property
    def outputs(self) -> dict[str, tuple[int, ...]]:
        return {"action": (ACTIONS,)}


@inline
def observe(ranges: Floats, reach: float, motion: Motion, features: Features) -> None:
    # The root keeps detail in the near edges, where centimetres matter.
    for ray in range(len(ranges)):
        features[ray] = math.sqrt(min(max(ranges[ray], 0.0), reach))
    for index in range(len(motion)):
        features[len(ranges) + index] = motion[index]


@inline
def act(
    steer_request: float, turn: float, pedal: float, steer_step: float, max_steer: float
) -> tuple[float, float]:
    """The next steering request, and the pedal: throttle above zero, brake below.

    An action turns the request at no more than the rack's rate, so an actuator can follow it.
    """
    steer = steer_request + steer_step * min(max(turn, -1.0), 1.0)
    return min(max(steer, -max_steer), max_steer), min(max(pedal, -1.0), 1.0)
