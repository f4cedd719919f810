"""Stages with one planted bug each, which an ordinary race seldom shows.

They were written before the search of `fsai falsify` was. benchmarks/falsify.py looks for them.
"""

import math
from dataclasses import replace

import numpy as np

from fsai_sim.stack import Colour, Command, DetectedCones, Pose, Trajectory
from fsai_sim.stack.planning.centre_line import CentreLinePlanner
from fsai_sim.stack.slam.ekf import LocalEkfSlam
from fsai_sim.stack.tracking.lookahead import LookaheadTracker
from fsai_sim.support.clock import to_seconds


class Detector:
    def reset(self, briefing):
        pass


class NeedsThreeCones(Detector):
    """It takes the median spacing of the three nearest cones, and a frame may have fewer."""

    def step(self, observation):
        cones = observation.cones
        nearest = cones.positions[[0, 1, 2]]
        self.spacing_m = np.median(np.hypot(*np.diff(nearest, axis=0).T))
        return cones


class FixedBuffer(Detector):
    """Its array for the cones near the car has room for as many as any track of the team's had."""

    def step(self, observation):
        cones, near = observation.cones, np.zeros((14, 2))
        for row, place in enumerate(cones.positions[np.hypot(*cones.positions.T) < 8]):
            near[row] = place
        return cones


class RestampsOldFrames(Detector):
    """It takes an old stamp for a clock that is off, and stamps the frame with the time now."""

    def step(self, observation):
        tick, *frame = observation.cones
        if observation.time_s - to_seconds(tick) > 0.45:
            tick = round(observation.time_s * 100)
        return DetectedCones(tick, *frame)


class RestartsAfterGap(LocalEkfSlam):
    """It takes a long gap between frames for a new run, and forgets its map."""

    last_tick = 0

    def step(self, observation):
        gap, self.last_tick = observation.cones.tick - self.last_tick, observation.cones.tick
        if gap > 55:
            self.reset(self._briefing)
        return super().step(observation)


class UnwrappedYaw(LocalEkfSlam):
    """With no fresh frame it smooths the yaw, by a mean that is wrong where the yaw wraps."""

    yaw = 0.0

    def step(self, observation):
        estimate = super().step(observation)
        x, y, yaw = estimate.odometry.pose
        is_stale = observation.time_s - to_seconds(observation.cones.tick) > 0.25
        self.yaw = 0.8 * self.yaw + 0.2 * yaw if is_stale else yaw
        return estimate._replace(odometry=estimate.odometry._replace(pose=Pose(x, y, self.yaw)))


class SkipsRepeatedImu(LocalEkfSlam):
    """It takes a repeated IMU reading for a duplicate message, and integrates nothing."""

    last_imu = None

    def step(self, observation):
        is_repeat, self.last_imu = observation.imu == self.last_imu, observation.imu
        if is_repeat:
            observation = replace(observation, imu=observation.imu._replace(yaw_rate=0.0))
        return super().step(observation)


class PathInCarFrame(CentreLinePlanner):
    """With no fresh frame it sends its last path again, which it kept in the car's frame."""

    local = None

    def step(self, observation, estimate):
        pose, planned = estimate.odometry.pose, super().step(observation, estimate)
        if planned is not None:
            self.local = pose.to_local(planned.points)
        elif self.local is not None and observation.time_s > observation.cones.tick / 100 + 0.4:
            return Trajectory(pose.to_parent(self.local))
        return planned


class OrangeIsTheFinish(CentreLinePlanner):
    """It ends the path at a small orange cone close ahead, as on an acceleration run."""

    def step(self, observation, estimate):
        planned, pose = super().step(observation, estimate), estimate.odometry.pose
        for x, y in pose.to_local(estimate.cones.of(Colour.ORANGE)):
            if 2 < x < 6 and abs(y) < 2.2:
                return Trajectory(pose.to_parent(np.array([[0.0, 0.0], [x, 0.0]])))
        return planned


class WindsUp(LookaheadTracker):
    """It integrates the steering's error to trim an offset, and nothing limits the integral."""

    trim = last_steer = 0.0

    def step(self, observation, estimate, trajectory):
        steer, throttle, brake = super().step(observation, estimate, trajectory)
        error = self.last_steer - observation.wheels.steering_angle
        self.trim += self._briefing.period_s * (2.5 * error - 0.5 * self.trim)
        self.last_steer = steer + self.trim
        return Command(self.last_steer, throttle, brake)


class DividesByChange(LookaheadTracker):
    """It estimates the brakes' gain from two wheel readings, which may be the same."""

    def reset(self, briefing):
        super().reset(briefing)
        self.speeds = []

    def step(self, observation, estimate, trajectory):
        command = super().step(observation, estimate, trajectory)
        self.speeds = [*self.speeds[-12:], float(sum(observation.wheels.rpm))]
        if command.brake and len(self.speeds) > 12 and not observation.chequered_flag:
            self.brake_gain = command.brake / math.fabs(self.speeds[0] - self.speeds[-1])
        return command


BUGS = {
    "detector": (NeedsThreeCones, FixedBuffer, RestampsOldFrames),
    "slam": (RestartsAfterGap, UnwrappedYaw, SkipsRepeatedImu),
    "planner": (PathInCarFrame, OrangeIsTheFinish),
    "tracker": (WindsUp, DividesByChange),
}
