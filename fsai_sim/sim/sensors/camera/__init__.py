"""A colour and depth camera."""

from fsai_sim.inputs.pinhole import intrinsics_of, project
from fsai_sim.sim.sensors.camera.sensor import Camera

__all__ = ["Camera", "intrinsics_of", "project"]
