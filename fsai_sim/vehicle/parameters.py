"""What describes a car. The presets are in config/vehicles."""

import math
from typing import Annotated, Any, Literal

from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Presets, Settings, within
from fsai_sim.support.settings_loader import load_settings

GRAVITY = 9.81
RPM_PER_RAD_PER_S = 60 / math.tau
DEFAULT_VEHICLE = "ads_dv"

_Length = Annotated[float, within(0.05, 10)]
_Rpm = Annotated[float, within(0, 10_000)]
_Torque = Annotated[float, within(0, 5000)]


class Body(Settings, frozen=True):
    length_m: _Length
    width_m: _Length
    tail_m: Annotated[float, within(0, 5)]  # behind the rear axle

    @property
    def nose_m(self) -> float:
        """Ahead of the rear axle."""
        return self.length_m - self.tail_m


class Tyre(Settings, frozen=True):
    """Pacejka's stiffness, shape, peak and curvature factors."""

    B: Annotated[float, within(1, 50)]
    C: Annotated[float, within(1, 2)]
    D: Annotated[float, within(0.05, 3)]
    E: Annotated[float, within(-5, 1)]


class Steering(Settings, frozen=True):
    max_deg: Annotated[float, within(1, 60)]
    step_deg: Annotated[float, within(1e-6, 5)]
    rate_rad_per_s: Annotated[float, within(0.01, 1000)]
    delay_s: Annotated[float, within(0, 1)]

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)


class Drive(Settings, frozen=True):
    axles: Literal["front", "rear", "all"]
    axle_torque_nm: _Torque
    torque_caps: tuple[tuple[_Rpm, _Torque], ...]
    max_rpm: _Rpm
    max_power_w: Annotated[float, within(1, 1e6)] | None
    reverse_rpm: _Rpm = 0.0  # the top speed backwards, on a throttle below zero

    @property
    def axle_count(self) -> int:
        return 2 if self.axles == "all" else 1


class Brakes(Settings, frozen=True):
    deceleration_mps2: Annotated[float, within(0.1, 50)]
    front_share: Annotated[float, within(0, 1)]


class Vehicle(Settings, frozen=True):
    presets = Presets("vehicles", DEFAULT_VEHICLE)

    mass_kg: Annotated[float, within(1, 5000)]
    yaw_inertia_kgm2: Annotated[float, within(0.01, 20_000)]
    cog_to_front_m: _Length
    cog_to_rear_m: _Length
    cog_height_m: Annotated[float, within(0, 2)]
    wheel_track_m: _Length
    wheel_radius_m: Annotated[float, within(0.01, 1)]
    drag_kg_per_m: Annotated[float, within(0, 10)]
    downforce_kg_per_m: Annotated[float, within(0, 20)]
    rolling_resistance: Annotated[float, within(0, 0.5)]
    body: Body
    tyre: Tyre
    steering: Steering
    drive: Drive
    brakes: Brakes

    def __post_init__(self) -> None:
        if self.body.nose_m <= 0:
            raise InputError("body.tail_m must be less than body.length_m")
        if self.yaw_inertia_kgm2 < 0.02 * self.mass_kg * self.wheelbase_m**2:
            raise InputError("yaw_inertia_kgm2 must be at least 0.02 x mass x wheelbase squared")

    @property
    def wheelbase_m(self) -> float:
        return self.cog_to_front_m + self.cog_to_rear_m

    @property
    def max_steer_rad(self) -> float:
        return math.radians(self.steering.max_deg)

    @property
    def turning_radius_m(self) -> float:
        """Of the rear axle's centre, at full lock."""
        return self.wheelbase_m / math.tan(self.max_steer_rad)

    @property
    def grip_mps2(self) -> float:
        """The tyres' limit without downforce."""
        return self.tyre.D * GRAVITY

    @property
    def rpm_per_mps(self) -> float:
        return RPM_PER_RAD_PER_S / self.wheel_radius_m


def load_vehicle(preset: str = DEFAULT_VEHICLE, **overrides: Any) -> Vehicle:
    """A preset or a YAML file, e.g. `load_vehicle("ads_dv", tyre={"D": 0.6})`."""
    return load_settings(Vehicle, None, [{"preset": preset, **overrides}], section="vehicle")
