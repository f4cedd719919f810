"""A spinning lidar with many beams."""

from fsai_sim.sim.sensors.lidar3d.sensor import Lidar3d

__all__ = ["Lidar3d"]
