"""The released path of `fsai_sim.stack.vehicle_limits`."""

from fsai_sim.stack.vehicle_limits import VehicleLimits as Abilities
from fsai_sim.stack.vehicle_limits import vehicle_limits_of as abilities_of

__all__ = ["Abilities", "abilities_of"]
