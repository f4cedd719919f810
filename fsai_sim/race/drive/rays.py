"""Rays for a car that has only cones: cast at the lane that its recent detections outline."""

from dataclasses import replace as with_fields

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.sim.sensors.rays import RaysFromCones
from fsai_sim.stack.lane_outline import LaneOutline
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds, to_ticks


class CastRays:
    def __init__(self, briefing: Briefing) -> None:
        noiseless = replace(briefing.sensors.rays, noise_m=0.0)
        lane = LaneOutline(briefing.sensors.cones, briefing.vehicle.body)
        self._sensor = RaysFromCones(noiseless, lane, np.random.default_rng(0))
        self._history, self._frame_tick = OdometryHistory(), -1

    def added_to(self, observation: Observation, cones: DetectedCones | None) -> Observation:
        """`cones` are the detector's newest."""
        self._history.add(observation.time_s, observation.odometry)
        if cones and cones.tick != self._frame_tick:
            self._frame_tick = cones.tick
            self._sensor.take_in(cones, self._history.pose_at(to_seconds(cones.tick)))
        rays = self._sensor.measure(to_ticks(observation.time_s), observation.odometry.pose)
        return with_fields(observation, rays=rays)
