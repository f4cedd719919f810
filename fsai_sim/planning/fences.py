"""The released path of `fsai_sim.stack.boundaries`."""

from fsai_sim.stack.boundaries import GAPS, measure_gaps
from fsai_sim.stack.boundaries import Boundaries as Fences
from fsai_sim.stack.boundaries import boundaries_of as fences_of

__all__ = ["GAPS", "Fences", "fences_of", "measure_gaps"]
