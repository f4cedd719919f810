"""The released path of `fsai_sim.stack.lap_counter`."""

from fsai_sim.stack.lap_counter import LapCounter

__all__ = ["LapCounter"]
