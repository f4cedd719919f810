"""The released path of `fsai_sim.stack.slam.mapper`."""

from fsai_sim.stack.slam.mapper import Landmarks, Mapper

__all__ = ["Landmarks", "Mapper"]
