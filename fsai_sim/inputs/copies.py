"""A team's code may write to the arrays that it is given, so it gets its own."""

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import DetectedCones, Rays


def own_copy(seen: Observation) -> Observation:
    """Clouds and images are too large to copy, and are read-only instead."""
    (tick, positions, colours, covariances), rays = seen.cones, seen.rays
    cones = DetectedCones(tick, positions.copy(), colours.copy(), covariances.copy())
    rays = Rays(rays.tick, rays.angles.copy(), rays.ranges.copy())
    told = seen.odometry, seen.imu, seen.wheels, seen.chequered_flag, seen.ground_truth
    optional = seen.cloud, seen.camera, seen.gnss, seen.ground_speed
    return Observation(seen.time_s, cones, rays, *told, *optional)
