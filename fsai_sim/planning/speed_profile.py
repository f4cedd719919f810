"""The released path of `fsai_sim.stack.speed_profile`."""

from fsai_sim.stack.speed_profile import Line, shape_of, speed_profile

__all__ = ["Line", "shape_of", "speed_profile"]
