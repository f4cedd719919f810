"""Fills the features of version 2 from a race's observations."""

import numpy as np

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.local_map import GATES, local_maps, take_in_frame
from fsai_sim.controllers.policy.motion_filter import Sample, follow_motion, start_motion
from fsai_sim.controllers.policy.race_day_features import Requests, observe_map, sight_of
from fsai_sim.controllers.protocol import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones, Features, Odometry
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose

_LEAST_GATES = 3  # one stray cone can make this many


class RaceDayObserver:
    """It reads the cones, the IMU and the wheels: neither the odometry nor the race's rays."""

    def __init__(self, interface: RaceInterface, briefing: Briefing, features: Features) -> None:
        self._mps_per_rpm = 1 / briefing.vehicle.rpm_per_mps
        sight = self._sight = sight_of(interface, briefing.vehicle)
        maps = self._maps = local_maps(1, briefing.sensors.cones)
        car, self._history = maps.motion[0], OdometryHistory()
        self._time_s: float | None = None
        self._frame_tick: int | None = None
        self._frames: list[DetectedCones] = []
        self._follow = compiled_for(follow_motion, sight.told, car, Sample(*[0.0] * 7), 0.0)
        nothing = (0.0, 0.0, 0.0), np.zeros((0, 2)), np.zeros(0, np.uint8)
        self._take_in = compiled_for(take_in_frame, maps, 0, *nothing)
        self._observe = compiled_for(observe_map, sight, maps, 0, Requests(0.0, 0.0, 0.0), features)

    def watch(self, observation: Observation, steer_request: float) -> None:
        """Call at every step."""
        (rpm, _, steer), told, car = observation.wheels, self._sight.told, self._maps.motion[0]
        front, rear = (self._mps_per_rpm * (rpm[at] + rpm[at + 1]) / 2 for at in (0, 2))
        now = Sample(*observation.imu, front, rear, steer, steer_request)
        if self._time_s is None:
            start_motion(told, self._maps.motion.view(np.recarray)[0], now)
        elif observation.time_s > self._time_s:
            self._follow(told, car, now, observation.time_s - self._time_s)
        self._time_s = observation.time_s
        x, y, yaw, _, _, u, v, *_ = car.item()
        reckoned = Odometry(Pose(x, y, yaw), u, v - told.to_rear * now.yaw_rate, now.yaw_rate)
        self._history.add(self._time_s, reckoned)
        if observation.cones.tick != self._frame_tick:
            self._frame_tick = observation.cones.tick
            self._frames.append(observation.cones)

    def observe(self, asked: Requests, features: Features) -> None:
        for frame in self._frames:
            x, y, yaw = self._history.pose_at(to_seconds(frame.tick))
            positions = np.ascontiguousarray(frame.positions, float).reshape(-1, 2)
            colours = np.ascontiguousarray(frame.colours, np.uint8)
            self._take_in(self._maps, 0, (x, y, yaw), positions, colours)
        self._frames.clear()
        self._observe(self._sight, self._maps, 0, asked, features)

    @property
    def speed(self) -> float:
        return float(self._maps.motion[0]["u"])

    @property
    def sees_a_lane(self) -> bool:
        return bool(self._maps.counts[0, GATES] > _LEAST_GATES)
