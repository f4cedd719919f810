"""Whether a car is like those that a policy trained in."""

import math
from typing import Any

from fsai_sim.controllers.policy.car_scaling import traits_of
from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.model import Policy
from fsai_sim.vehicle.parameters import Vehicle, load_vehicle

_MARGIN = 0.05  # of a range's end


def traits_outside_training(policy: Policy[RaceInterface], vehicle: Vehicle) -> list[str]:
    """Each with its value and its range, as text."""
    ranges, outside = policy.interface.cars or _implied_ranges(policy), []
    for name, value in traits_of(vehicle).items():
        least, most = ranges.get(name, (value, value))
        if not least * (1 - _MARGIN) - 1e-6 <= value <= most * (1 + _MARGIN) + 1e-6:
            trained = f"{least:.3g}" if least == most else f"{least:.3g} to {most:.3g}"
            outside.append(f"{name} is {value:.3g}, not {trained}")
    return outside


def _implied_ranges(policy: Policy[RaceInterface]) -> dict[str, tuple[float, float]]:
    """For a file with no `cars`. Another car's name may be a path, which is never opened."""
    env: Any = policy.training
    for key in "settings", "env":
        env = env.get(key) if isinstance(env, dict) else None
    traits = traits_of(load_vehicle()) if isinstance(env, dict) and "vehicle" not in env else {}
    traits["steering_deg"] = math.degrees(policy.interface.max_steer_rad)
    traits["steering_rad_per_s"] = policy.interface.steer_rate_rad_per_s
    return {name: (value, value) for name, value in traits.items()}
