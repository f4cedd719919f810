"""A family of cars to train in, drawn from ranges."""

from typing import Annotated

import numpy as np
from msgspec.structs import asdict

from fsai_sim.controllers.policy.car_scaling import traits_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, merge, to_tree, validate, within
from fsai_sim.vehicle.parameters import Vehicle

_Aero = Annotated[float, within(0, 0.05)]
_Acceleration = Annotated[float, within(0.5, 30)]
_Length = Annotated[float, within(0.2, 5)]
_Friction = Annotated[float, within(0.2, 2.5)]
_Stiffness = Annotated[float, within(3, 45)]
_Lock = Annotated[float, within(5, 60)]
_Rate = Annotated[float, within(0.1, 100)]
_Delay = Annotated[float, within(0, 0.5)]
_Weight = Annotated[float, within(0.25, 0.75)]
_Index = Annotated[float, within(0.15, 2)]
_Power = Annotated[float, within(1, 1000)]
_Share = Annotated[float, within(0, 1)]


class Family(Settings, frozen=True):
    """Each is drawn evenly from its least to its most. All else is as in `vehicle`."""

    share: _Share = 0.6  # of the groups of cars; the others are `vehicle` itself
    rear_drive_share: _Share = 0.35  # the others drive all wheels
    tyre_friction: tuple[_Friction, _Friction] = (0.7, 1.75)
    tyre_stiffness: tuple[_Stiffness, _Stiffness] = (13, 20)  # B x C
    downforce_per_m: tuple[_Aero, _Aero] = (0, 0.015)  # this and the next: kg/m over the mass
    drag_per_m: tuple[_Aero, _Aero] = (0.0003, 0.006)
    drive_mps2: tuple[_Acceleration, _Acceleration] = (2, 21)
    power_w_per_kg: tuple[_Power, _Power] = (15, 450)
    brake_mps2: tuple[_Acceleration, _Acceleration] = (8, 28)
    steering_deg: tuple[_Lock, _Lock] = (20, 32)
    steering_rad_per_s: tuple[_Rate, _Rate] = (0.75, 2.5)
    steering_delay_s: tuple[_Delay, _Delay] = (0.01, 0.07)
    wheelbase_m: tuple[_Length, _Length] = (1.5, 1.65)
    front_weight_share: tuple[_Weight, _Weight] = (0.44, 0.53)
    dynamic_index: tuple[_Index, _Index] = (0.2, 1.15)  # yaw inertia over mass x both axles' arms
    cog_height_m: tuple[_Length, _Length] = (0.24, 0.32)
    width_m: tuple[_Length, _Length] = (1.3, 1.52)
    nose_m: tuple[_Length, _Length] = (2.05, 2.4)

    def __post_init__(self) -> None:
        for name, (least, most) in self.ranges.items():
            if least > most:
                raise InputError(f"{name}: give the least first, and then the most")

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {name: each for name, each in asdict(self).items() if isinstance(each, tuple)}

    def draw(self, base: Vehicle, rng: np.random.Generator) -> Vehicle:
        drawn = {name: rng.uniform(*each) for name, each in self.ranges.items()}
        mass, axles = base.mass_kg, 1 if rng.random() < self.rear_drive_share else 2
        rear = drawn["wheelbase_m"] * drawn["front_weight_share"]
        front = drawn["wheelbase_m"] - rear
        changes = {
            "yaw_inertia_kgm2": drawn["dynamic_index"] * mass * front * rear,
            "cog_to_front_m": front,
            "cog_to_rear_m": rear,
            "cog_height_m": drawn["cog_height_m"],
            "drag_kg_per_m": drawn["drag_per_m"] * mass,
            "downforce_kg_per_m": drawn["downforce_per_m"] * mass,
            "body": {"width_m": drawn["width_m"], "length_m": drawn["nose_m"] + base.body.tail_m},
            "tyre": {"B": drawn["tyre_stiffness"] / base.tyre.C},
            "steering": {
                "max_deg": drawn["steering_deg"],
                "rate_rad_per_s": drawn["steering_rad_per_s"],
                "delay_s": round(drawn["steering_delay_s"], 2),
            },
            "drive": {
                "axles": "all" if axles == 2 else "rear",
                "axle_torque_nm": drawn["drive_mps2"] * mass * base.wheel_radius_m / axles,
                "torque_caps": [],
                "max_power_w": drawn["power_w_per_kg"] * mass,
            },
            "brakes": {"deceleration_mps2": drawn["brake_mps2"]},
        }
        tree = merge(to_tree(base.with_grip(drawn["tyre_friction"])), changes)
        return validate(tree, Vehicle, "family")


def trained_ranges(vehicle: Vehicle, family: Family | None) -> dict[str, tuple[float, float]]:
    """The least and the most of each trait, over the cars of an environment."""
    ranges = {}
    if family and family.share:
        rear = family.rear_drive_share
        ranges = family.ranges | {"front_drive_share": (0.5 * (rear == 0), 0.5 * (rear < 1))}
    spans = {name: (own, *ranges.get(name, ())) for name, own in traits_of(vehicle).items()}
    return {name: (round(min(span), 6), round(max(span), 6)) for name, span in spans.items()}
