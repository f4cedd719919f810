"""Graph SLAM as a stage."""

from collections import deque

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.slam.graph.calibrator import Calibrator
from fsai_sim.stack.slam.graph.cone_table import colours_of
from fsai_sim.stack.slam.graph.factors import odometry_step
from fsai_sim.stack.slam.graph.keyframe import ODOM_X, TIME, YAW_RATE, Keyframe, keyframe_of
from fsai_sim.stack.slam.graph.mapper import GraphMapper
from fsai_sim.stack.slam.graph.motion import Motion, has_inertial_sensors
from fsai_sim.stack.slam.graph.velocity import VelocityFilter
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.cones import Cones

_PAST_SIGHT_M, _BEHIND_M = 20.0, 5.0  # the lane search bridges a gap at the end of its reach
_FRESH_FRAMES = 2.5


class GraphSlam:
    """A step takes in one frame, or does one part of a whole solve, for which the frames wait."""

    def reset(self, briefing: Briefing) -> None:
        self._settings, self._motion = briefing.sensors.cones, Motion(briefing)
        self.mapper = GraphMapper(self._settings, calibrator_for(briefing))
        self._waiting: deque[Keyframe] = deque()
        self._frame_tick: int | None = None
        self._velocity = VelocityFilter(briefing) if has_inertial_sensors(briefing) else None
        _load_kernels(briefing)

    def step(self, observation: Observation) -> Estimate:
        self._motion.update(observation)
        if (cones := observation.cones).tick != self._frame_tick:
            self._frame_tick, odometry = cones.tick, self._motion.at(to_seconds(cones.tick))
            self._waiting.append(keyframe_of(cones, odometry, self._settings))
        mapper = self.mapper
        if mapper.solve:
            if mapper.solve.advance():
                mapper.solve = None
                self._take_stock()
        elif self._waiting:
            mapper.add(frame := self._waiting.popleft())
            if self._velocity:
                self._velocity.take_in(frame, mapper.graph.calibrator)
            if not mapper.solve:
                self._take_stock()
        is_lost = mapper.lost_watch.is_lost
        return Estimate(self._odometry(observation), *self._map, None, is_lost, self._tentative)

    def _take_stock(self) -> None:
        mapper, calibrator = self.mapper, self.mapper.graph.calibrator
        frame, cones = mapper.graph.window[-1], mapper.graph.table.cones
        self._pose, self._state = frame.pose, frame.state.tolist()
        self._values, self._calibration = calibrator.values.tolist(), calibrator.calibration
        is_shown = (cones["sightings"] >= 2) & (cones["trust"] > 1)
        # Until the loop closes, old cones lie off by the drift, and a planner would steer for them.
        old = np.flatnonzero(~mapper.can_match())
        if len(old):
            local = frame.pose.to_local(cones["position"][old])
            is_far = lengths(local) > self._settings.range_m + _PAST_SIGHT_M
            is_shown[old] &= is_far | (local[:, 0] < -_BEHIND_M)
        places, votes = cones["position"], cones["votes"]
        colours, inspected = colours_of(votes), votes.any(axis=1)
        shown = Cones(places[is_shown], colours[is_shown])
        self._map = shown, cones["sightings"][is_shown], inspected[is_shown]
        # Near the car there has been time to see a real cone twice.
        is_new = cones["last_seen_s"] > frame.state[TIME] - _FRESH_FRAMES / self._settings.rate_hz
        is_new &= ~is_shown & (~inspected | (cones["sightings"] >= 2))
        self._tentative = Cones(places[is_new], colours[is_new])

    def _odometry(self, observation: Observation) -> Odometry:
        now, known = self._motion.newest, self._calibration
        x, y, turn, _ = odometry_step(self._state, (0.0,) * ODOM_X + now, self._values)  # type: ignore[arg-type]
        vx, vy, yaw_rate = now[-3:]
        vy -= known.slip_rad_per_mps2 * vx * vx * yaw_rate
        yaw_rate += known.yaw_rate_scale * yaw_rate - known.gyro_bias_rad_per_s
        pose = self._pose.compose(Pose(x, y, turn))
        velocity = vx * (1 + known.speed_scale), vy
        if self._velocity:
            velocity = self._velocity.refine(observation, *velocity)
        return Odometry(pose, *velocity, yaw_rate)


def calibrator_for(briefing: Briefing) -> Calibrator:
    return Calibrator(briefing.sensors.cones.mount, has_inertial_sensors(briefing))


def _load_kernels(briefing: Briefing) -> None:
    """Now, and not while the car waits for a command."""
    cones = DetectedCones(0, np.ones((1, 2)), np.zeros(1, np.uint8), np.zeros((1, 2, 2)))
    frame = keyframe_of(cones, np.zeros(YAW_RATE + 1 - ODOM_X), briefing.sensors.cones)
    GraphMapper(briefing.sensors.cones, calibrator_for(briefing)).add(frame)
