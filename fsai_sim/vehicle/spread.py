"""The actual car: drawn around the one that the stack is told of."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from fsai_sim.support.settings import Settings, Tree, merge, to_tree, validate, within
from fsai_sim.vehicle.parameters import Vehicle

_Share = Annotated[float, within(0, 0.5)]


class Spread(Settings, frozen=True):
    """config/conditions/ideal.yaml says what each means."""

    grip: _Share = 0.0
    mass: _Share = 0.0
    steering_gain: _Share = 0.0
    balance: Annotated[float, within(0, 0.15)] = 0.0
    steering_offset_deg: Annotated[float, within(0, 4)] = 0.0
    steering_lag_s: _Share = 0.0


def draw_vehicle(
    told: Vehicle, spread: Spread, pinned: Mapping[str, Any], rng: np.random.Generator
) -> Vehicle:
    """`pinned` has the keys of a vehicle. To pin one value changes no other draw."""
    tree = to_tree(told)
    if spread != Spread():
        tree = merge(tree, _drawn(told, spread, pinned, rng))
    actual = validate(merge(tree, pinned), Vehicle, "actual")
    if told.rear_tyre.D and "D" not in pinned.get("rear_tyre", ()):  # one road under both axles
        tree["rear_tyre"]["D"] = told.with_grip(actual.tyre.D).rear_tyre.D
        return validate(merge(tree, pinned), Vehicle, "actual")
    return actual


def _drawn(
    told: Vehicle, spread: Spread, pinned: Mapping[str, Any], rng: np.random.Generator
) -> Tree:
    grip, mass, gain, balance, offset, lag = rng.uniform(-1, 1, 6).tolist()
    heavier, steering = 1 + spread.mass * mass, told.steering
    drawn: Tree = {
        "tyre": {"D": told.tyre.D * (1 + spread.grip * grip)},
        "steering": {
            "gain": steering.gain * (1 + spread.steering_gain * gain),
            "offset_deg": steering.offset_deg + spread.steering_offset_deg * offset,
            "lag_s": steering.lag_s + spread.steering_lag_s * (lag + 1) / 2,
        },
    }
    if "mass_kg" not in pinned:
        drawn["mass_kg"] = told.mass_kg * heavier
        drawn["yaw_inertia_kgm2"] = told.yaw_inertia_kgm2 * heavier
        # The brakes' force stays.
        drawn["brakes"] = {"deceleration_mps2": told.brakes.deceleration_mps2 / heavier}
    if not pinned.keys() & {"cog_to_front_m", "cog_to_rear_m"}:
        moved = spread.balance * balance * told.wheelbase_m
        drawn["cog_to_front_m"] = told.cog_to_front_m - moved
        drawn["cog_to_rear_m"] = told.cog_to_rear_m + moved
    return drawn
