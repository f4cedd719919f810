"""A colour and depth camera."""

from fsai_sim.sim.sensors.camera.sensor import Camera

__all__ = ["Camera"]
