"""Fills the features of versions 2 and 4 from a race's observations."""

import math

import numpy as np

from fsai_sim.controllers.policy.frame_alignment import Capture
from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.local_map import GATES, local_maps, take_in_frame
from fsai_sim.controllers.policy.motion_filter import Sample, follow_motion, start_motion
from fsai_sim.controllers.policy.pedal_guard import Situation
from fsai_sim.controllers.policy.race_day_features import (
    Requests,
    known_lengths,
    observe_map,
    sight_of,
)
from fsai_sim.controllers.protocol import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones, Features, Odometry
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose
from fsai_sim.support.trigonometry import wrap

_LEAST_GATES = 3  # one stray cone can make this many
_RATES_OVER_S = 0.02


class RaceDayObserver:
    """It reads the cones, the IMU and the wheels: neither the odometry nor the race's rays."""

    def __init__(self, interface: RaceInterface, briefing: Briefing, features: Features) -> None:
        self._mps_per_rpm = 1 / briefing.vehicle.rpm_per_mps
        sight = self._sight = sight_of(interface, briefing.vehicle)
        maps = self._maps = local_maps(1, briefing.sensors.cones, interface.scales_to_car)
        car, self._history = maps.motion[0], OdometryHistory()
        self._time_s: float | None = None
        self._frame_tick: int | None = None
        self._frames: list[DetectedCones] = []
        self._follow = compiled_for(follow_motion, sight.told, car, Sample(*[0.0] * 7), 0.0)
        nothing = Capture(*[0.0] * 5), np.zeros((0, 2)), np.zeros(0, np.uint8)
        self._take_in = compiled_for(take_in_frame, sight.told, maps, 0, *nothing)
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
        yaw += car["mount_yaw"].item()
        reckoned = Odometry(Pose(x, y, yaw), u, v - told.to_rear * now.yaw_rate, now.yaw_rate)
        self._history.add(self._time_s, reckoned)
        if observation.cones.tick != self._frame_tick:
            self._frame_tick = observation.cones.tick
            self._frames.append(observation.cones)

    def observe(self, asked: Requests, features: Features) -> None:
        for frame in self._frames:
            at = self._capture(to_seconds(frame.tick))
            positions = np.array(frame.positions, float, order="C").reshape(-1, 2)
            colours = np.ascontiguousarray(frame.colours, np.uint8)
            self._take_in(self._sight.told, self._maps, 0, at, positions, colours)
        self._frames.clear()
        self._observe(self._sight, self._maps, 0, asked, features)

    def _capture(self, time_s: float) -> Capture:
        before, now = (self._history.pose_at(time_s - ago) for ago in (_RATES_OVER_S, 0.0))
        moved, turned = math.dist(now[:2], before[:2]), wrap(now.yaw - before.yaw)
        return Capture(*map(float, (*now, moved / _RATES_OVER_S, turned / _RATES_OVER_S)))

    def situation(self, features: Features) -> Situation:
        car, known_m = self._maps.motion[0], sum(known_lengths(self._sight, features)) / 2
        return Situation(*map(float, (car["u"], car["ay"], known_m, car["since_frame_s"])))

    @property
    def speed(self) -> float:
        return float(self._maps.motion[0]["u"])

    @property
    def sees_a_lane(self) -> bool:
        return bool(self._maps.counts[0, GATES] > _LEAST_GATES)
