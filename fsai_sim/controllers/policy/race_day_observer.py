"""Fills the features of version 2 from a race's observations."""

import math

import numpy as np

from fsai_sim.controllers.policy.interface import Features, Motion
from fsai_sim.controllers.policy.race_day_features import (
    EXTRA_FEATURES,
    MEMORY,
    Extra,
    observe_extra,
    remember_motion,
)
from fsai_sim.controllers.protocol import Observation
from fsai_sim.sensors.cone_edges import MOST_CONES, UNSEEN, remember_cones
from fsai_sim.stack.slam.odometry_history import OdometryHistory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.compiling import compiled_for
from fsai_sim.vehicle.parameters import Vehicle


class RaceDayObserver:
    def __init__(self, vehicle: Vehicle, features: Features) -> None:
        self._vehicle, self._features = vehicle, features[-EXTRA_FEATURES:]
        table = self._table = np.zeros((MOST_CONES, UNSEEN + 1))
        self._memory, self._count, self._history = np.zeros(MEMORY), 0, OdometryHistory()
        self._frame_tick: int | None = None
        nothing = 0, (0.0, 0.0, 0.0), table, np.zeros(0, np.uint8)
        self._remember = compiled_for(remember_cones, table, *nothing)
        blank = Extra(0.0, 0.0, 0.0, 0.0), self._memory, table, 0, (0.0,) * 4
        self._observe = compiled_for(observe_extra, *blank, self._features)

    def watch(self, observation: Observation) -> None:
        """Call at every step."""
        self._history.add(observation.time_s, observation.odometry)
        if (frame := observation.cones).tick != self._frame_tick:
            self._frame_tick = frame.tick
            x, y, yaw = self._history.pose_at(to_seconds(frame.tick))
            positions = np.ascontiguousarray(frame.positions, float)
            colours = np.ascontiguousarray(frame.colours, np.uint8)
            self._count = self._remember(self._table, self._count, (x, y, yaw), positions, colours)

    def observe(self, observation: Observation, motion: Motion, period_s: float) -> None:
        (ax, ay, _), rpm = observation.imu, observation.wheels.rpm
        front_speed = (rpm[0] + rpm[1]) / (2 * self._vehicle.rpm_per_mps)
        extra = Extra(ax, ay, front_speed, float(observation.chequered_flag))
        remember_motion(self._memory, motion, extra, self._vehicle.wheelbase_m, period_s)
        x, y, yaw = observation.odometry.pose
        pose = x, y, math.cos(yaw), math.sin(yaw)
        self._observe(extra, self._memory, self._table, self._count, pose, self._features)
