"""What a fit can change in a vehicle, and how closely each must be known to count."""

import math
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from fsai_sim.support.clock import TICK_S, to_seconds, to_ticks
from fsai_sim.vehicle.parameters import Vehicle

Values = dict[str, float]  # by key; a key that is absent stays as the vehicle has it
STIFFNESSES = "front_stiffness", "rear_stiffness"  # B x C x D: force over load, for each radian
PEAKS = "tyre.D", "rear_tyre.D"
RATE = "steering.rate_rad_per_s"
HEIGHT, BRAKE_SHARE, DRAG = "cog_height_m", "brakes.front_share", "drag_kg_per_m"
# Cornering shows these only by the way. They stay as given unless the log rules that out, and are
# searched so that the others' errors allow for them.
GIVEN = HEIGHT, BRAKE_SHARE, DRAG


class Quantity(NamedTuple):
    key: str
    start: float
    low: float
    high: float
    # The search runs on a logarithm, the value itself, or the time by which a lag trails a ramp.
    axis: Literal["log", "linear", "lag"]
    prior: float  # along that axis: how far the start may be out, as a standard deviation
    least: float = 0.0  # a smaller value is held to the tolerances of this one

    def to_axis(self, value: float) -> float:
        if self.axis == "lag":
            return TICK_S / math.expm1(min(TICK_S / value, 50)) if value else 0.0
        return math.log(value) if self.axis == "log" else value

    def from_axis(self, place: float) -> float:
        if self.axis == "lag":
            return TICK_S / math.log1p(TICK_S / place) if place > 1e-12 else 0.0
        return math.exp(place) if self.axis == "log" else place

    def reach(self, value: float, distance: float) -> float:
        """The most that `value` changes within a distance along the axis."""
        if self.axis == "log":
            return value * distance
        return self.from_axis(self.to_axis(value) + distance) - value

    def share(self, deviation: float, value: float) -> float:
        """A deviation along the axis, as a share of the value."""
        return deviation if self.axis == "log" else deviation / max(abs(value), self.least)


def _quantity(vehicle: Vehicle, key: str, *rest: Any) -> Quantity:
    return Quantity(key, float(attrgetter(key)(vehicle)), *rest)


def _timing(vehicle: Vehicle, section: str) -> list[Quantity]:
    return [
        _quantity(vehicle, f"{section}.lag_s", 0.0, 1.0, "lag", 0.3, 0.1),
        _quantity(vehicle, f"{section}.delay_s", 0.0, 1.0, "linear", 0.2, 0.1),
    ]


def cornering_quantities(vehicle: Vehicle) -> list[Quantity]:
    tyres = vehicle.axle_tyres
    least_inertia = 0.0201 * vehicle.mass_kg * vehicle.wheelbase_m**2
    balance = vehicle.aero_front_share
    if balance is None:
        balance = vehicle.cog_to_rear_m / vehicle.wheelbase_m
    return [
        *(
            Quantity(key, tyre.B * tyre.C * tyre.D, 1.0, 100.0, "log", 0.5)
            for key, tyre in zip(STIFFNESSES, tyres, strict=True)
        ),
        *(
            Quantity(key, tyre.D, 0.1, 3.0, "log", 0.5)
            for key, tyre in zip(PEAKS, tyres, strict=True)
        ),
        _quantity(vehicle, "yaw_inertia_kgm2", least_inertia, 20_000.0, "log", 0.7),
        _quantity(vehicle, HEIGHT, 0.0, 2.0, "linear", 0.15, 0.3),
        _quantity(vehicle, BRAKE_SHARE, 0.0, 1.0, "linear", 0.07, 0.3),
        Quantity("aero_front_share", balance, 0.0, 1.0, "linear", 0.2, 0.4),
        _quantity(vehicle, "steering.offset_deg", -10.0, 10.0, "linear", 3.0, 1.0),
        _quantity(vehicle, "steering.gain", 0.3, 2.0, "log", 0.2),
        *_timing(vehicle, "steering"),
        _quantity(vehicle, RATE, 0.01, 1000.0, "log", 1.5),
    ]


def drag_quantity(vehicle: Vehicle) -> Quantity:
    typical = vehicle.mass_kg / 1500
    return _quantity(vehicle, DRAG, 0.0, 10.0, "linear", 5 * typical, typical)


def pedal_quantities(vehicle: Vehicle) -> list[Quantity]:
    torque = max(vehicle.drive.axle_torque_nm, 0.1)
    return [
        Quantity("drive.axle_torque_nm", torque, 0.1, 5000.0, "log", 2.0),
        *_timing(vehicle, "drive"),
        _quantity(vehicle, "brakes.deceleration_mps2", 0.1, 50.0, "log", 0.7),
        *_timing(vehicle, "brakes"),
        drag_quantity(vehicle),
        _quantity(vehicle, "rolling_resistance", 0.0, 0.5, "linear", 0.05, 0.02),
    ]


def with_values(vehicle: Vehicle, values: Mapping[str, float]) -> Vehicle:
    """Delays go to the nearest tick. A stiffness sets its tyre's B, at the D that it then has."""
    rear_b = vehicle.axle_tyres[1].B
    for key, value in values.items():
        if key not in STIFFNESSES:
            is_delay = key.endswith("delay_s")
            vehicle = _with(vehicle, key, to_seconds(to_ticks(value)) if is_delay else value)
    if STIFFNESSES[0] in values:  # or the rear would follow the front
        vehicle = _with(vehicle, "rear_tyre.B", rear_b)
    sections = "tyre", "rear_tyre"
    for key, section, tyre in zip(STIFFNESSES, sections, vehicle.axle_tyres, strict=True):
        if key in values:
            factor = min(max(values[key] / (tyre.C * tyre.D), 1.0), 50.0)
            vehicle = _with(vehicle, f"{section}.B", factor)
    return vehicle


def _with(settings: Any, key: str, value: float) -> Any:
    name, dot, rest = key.partition(".")
    inner = _with(getattr(settings, name), rest, value) if dot else float(value)
    return replace(settings, **{name: inner})
