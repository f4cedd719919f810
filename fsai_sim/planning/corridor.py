"""The released path of `fsai_sim.stack.planning.corridor`."""

from fsai_sim.stack.planning.corridor import Corridor

__all__ = ["Corridor"]
