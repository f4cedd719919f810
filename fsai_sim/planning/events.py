"""The released path of `fsai_sim.stack.planning.events`."""

from fsai_sim.stack.planning.events import fit_skidpad, fit_straight

__all__ = ["fit_skidpad", "fit_straight"]
