"""What describes a car. The presets are in config/vehicles."""

import math
from typing import Annotated, Any, Literal

from msgspec.structs import asdict, replace

from fsai_sim.support.clock import require_whole_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.outline import Outline
from fsai_sim.support.settings import Presets, Settings, Tree, within
from fsai_sim.support.settings_loader import load_settings

GRAVITY = 9.81
RPM_PER_RAD_PER_S = 60 / math.tau
DEFAULT_VEHICLE = "ads_dv"

_Length = Annotated[float, within(0.05, 10)]
_Rpm = Annotated[float, within(0, 10_000)]
_Torque = Annotated[float, within(0, 5000)]
_Seconds = Annotated[float, within(0, 1)]
ModelName = Literal["single_track", "four_wheel"]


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


class RearTyre(Settings, frozen=True):
    """A factor that is None is the same as in `tyre`."""

    B: Annotated[float, within(1, 50)] | None = None
    C: Annotated[float, within(1, 2)] | None = None
    D: Annotated[float, within(0.05, 3)] | None = None
    E: Annotated[float, within(-5, 1)] | None = None


class FourWheels(Settings, frozen=True):
    """What only the four-wheel model reads."""

    inertia_kgm2: Annotated[float, within(1e-4, 100)] | None = None  # each; None: by the car's size
    load_sensitivity: Annotated[float, within(0, 0.4)] = 0.1  # grip lost at twice the static load
    slip_stiffness_ratio: Annotated[float, within(0.5, 3)] = 1.3  # along the wheel, over across
    ackermann: Annotated[float, within(-1, 1.5)] = 1.0  # 0 steers the front wheels in parallel
    roll_front_share: Annotated[float, within(0, 1)] = 0.55  # of the lateral load transfer
    differential: Literal["open", "locked"] = "open"  # on a driven axle


class Steering(Settings, frozen=True):
    max_deg: Annotated[float, within(1, 60)]
    step_deg: Annotated[float, within(1e-6, 5)]
    rate_rad_per_s: Annotated[float, within(0.01, 1000)]
    delay_s: _Seconds
    lag_s: _Seconds = 0.0  # each lag is a first-order time constant
    # The wheels stand at gain x the request + offset. The car's own sensor shows neither.
    offset_deg: Annotated[float, within(-10, 10)] = 0.0
    gain: Annotated[float, within(0.3, 2)] = 1.0

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)

    def as_measured(self, angle: float) -> float:
        return (angle - math.radians(self.offset_deg)) / self.gain


class Drive(Settings, frozen=True):
    axles: Literal["front", "rear", "all"]
    axle_torque_nm: _Torque
    torque_caps: tuple[tuple[_Rpm, _Torque], ...]
    max_rpm: _Rpm
    max_power_w: Annotated[float, within(1, 1e6)] | None
    reverse_rpm: _Rpm = 0.0  # the top speed backwards, on a throttle below zero
    delay_s: _Seconds = 0.0
    lag_s: _Seconds = 0.0
    wheel_motors: bool = False  # each driven wheel has its own, with half of the axle's torque
    allocator: bool = False  # the bundled one shares a driver's pedals out among those motors

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)
        if self.allocator and not self.wheel_motors:
            raise InputError("allocator needs a car with wheel_motors")

    @property
    def axle_count(self) -> int:
        return 2 if self.axles == "all" else 1


class Brakes(Settings, frozen=True):
    deceleration_mps2: Annotated[float, within(0.1, 50)]
    front_share: Annotated[float, within(0, 1)]
    delay_s: _Seconds = 0.0
    lag_s: _Seconds = 0.0

    def __post_init__(self) -> None:
        require_whole_ticks("delay_s", self.delay_s)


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
    rear_tyre: RearTyre = RearTyre()
    aero_front_share: Annotated[float, within(0, 1)] | None = None  # None: as the weight's
    model: ModelName = "single_track"
    wheels: FourWheels = FourWheels()

    @staticmethod
    def expand_shorthand(layer: Tree) -> Tree:
        # Imported here, so that an edit to the importers recompiles no kernel.
        from fsai_sim.vehicle.other_simulators import translated

        layer = translated(layer)
        if isinstance(drive := layer.get("drive"), dict) and drive.get("wheel_motors") is True:
            return {"model": "four_wheel", **layer}
        return layer

    def __post_init__(self) -> None:
        if self.body.nose_m <= 0:
            raise InputError("body.tail_m must be less than body.length_m")
        if self.yaw_inertia_kgm2 < 0.02 * self.mass_kg * self.wheelbase_m**2:
            raise InputError("yaw_inertia_kgm2 must be at least 0.02 x mass x wheelbase squared")
        if self.drive.wheel_motors and self.model != "four_wheel":
            raise InputError(f"drive.wheel_motors needs the model four_wheel, not {self.model}")
        if self.drive.wheel_motors and self.wheels.differential == "locked":
            raise InputError("a car with drive.wheel_motors has no differential to lock")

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
        """The weaker tyres' limit without downforce."""
        return min(self.tyre.D, self.rear_tyre.D or self.tyre.D) * GRAVITY

    @property
    def axle_tyres(self) -> tuple[Tyre, Tyre]:
        """Front and rear."""
        own = {key: value for key, value in asdict(self.rear_tyre).items() if value is not None}
        return self.tyre, replace(self.tyre, **own)

    def with_grip(self, friction: float) -> "Vehicle":
        """With this `tyre.D`, and the rear tyres' in proportion."""
        rear = self.rear_tyre.D and min(max(self.rear_tyre.D * friction / self.tyre.D, 0.05), 3.0)
        tyre, rear_tyre = replace(self.tyre, D=friction), replace(self.rear_tyre, D=rear)
        return replace(self, tyre=tyre, rear_tyre=rear_tyre)

    @property
    def rpm_per_mps(self) -> float:
        return RPM_PER_RAD_PER_S / self.wheel_radius_m


def load_vehicle(preset: str = DEFAULT_VEHICLE, **overrides: Any) -> Vehicle:
    """A preset or a YAML file, e.g. `load_vehicle("ads_dv", tyre={"D": 0.6})`."""
    return load_settings(Vehicle, None, [{"preset": preset, **overrides}], section="vehicle")


def outline_of(body: Body) -> Outline:
    return Outline(body.nose_m, body.tail_m, body.width_m / 2)
