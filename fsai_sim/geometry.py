"""The released path of `fsai_sim.support.geometry`."""

from fsai_sim.support.geometry import Floats, Pose

__all__ = ["Floats", "Pose"]
