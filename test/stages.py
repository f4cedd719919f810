"""Stages as other people write them: rough, broken or meddling, each in one way."""

import math
import sys

import numpy as np

from fsai_sim.stack import Command, Estimate, Trajectory
from fsai_sim.stack.detection.simulated import SimulatedDetector
from fsai_sim.stack.planning.centre_line import CentreLinePlanner
from fsai_sim.stack.slam.odometry import DeadReckoning
from fsai_sim.stack.tracking.pure_pursuit import PurePursuitTracker


class Rough:
    """Points of the true centre line, so many metres from the car. No speeds, no boundaries."""

    def reset(self, briefing):
        self.lane = briefing.track.lane

    def step(self, observation, estimate):
        here = self.lane.nearest_station(np.array(estimate.odometry.pose[:2]))
        return Trajectory([self.lane.pose_at(here + ahead)[:2] for ahead in self.AHEAD_M])


class ThreeUnevenPoints(Rough):
    AHEAD_M = 2.5, 3.4, 7.5


class StartsBehind(Rough):
    AHEAD_M = range(-12, 12, 2)


class RepeatsPoints(Rough):
    AHEAD_M = 0, 0, 3, 3, 3, 6, 9, 9


class SpeedsWithoutBoundaries(StartsBehind):
    def step(self, observation, estimate):
        points = super().step(observation, estimate).points
        return Trajectory(points, [4.0] * len(points))


class ZeroCovariance(SimulatedDetector):
    def step(self, observation):
        return observation.cones._replace(covariances=0 * observation.cones.covariances)


class DetectorFallsSilent(SimulatedDetector):
    def step(self, observation):
        return observation.cones if observation.time_s < 2 else None


class SlowDetector(SimulatedDetector):
    def step(self, observation):
        return observation.cones if observation.cones.tick % 50 == 0 else None


class SlowSlam(DeadReckoning):
    """It answers twice a second, between the scores' samples."""

    def step(self, observation):
        estimate = super().step(observation)
        return estimate if round(observation.time_s * 100) % 50 == 2 else None


class PlannerFallsSilent(CentreLinePlanner):
    def step(self, observation, estimate):
        return super().step(observation, estimate) if observation.time_s < 2 else None


def _fails_later(sound, spoil):
    class Failing(sound):
        def step(self, observation, *inputs):
            answer = super().step(observation, *inputs)
            return spoil(answer) if observation.time_s > 2 and answer is not None else answer

    return Failing


def _raise(_):
    raise RuntimeError("a bug of the team's own")


_SOUND = {
    "detector": SimulatedDetector,
    "slam": DeadReckoning,
    "planner": CentreLinePlanner,
    "tracker": PurePursuitTracker,
}
_WITH_NAN = {
    "detector": lambda cones: cones._replace(positions=math.nan * cones.positions),
    "slam": lambda estimate: Estimate(estimate.odometry._replace(vx=math.nan), estimate.cones),
    "planner": lambda trajectory: Trajectory(math.nan * trajectory.points),
    "tracker": lambda _: Command(math.nan),
}
for _kind, _sound in _SOUND.items():
    _faults = {
        "nan": _WITH_NAN[_kind],
        "raise": _raise,
        "exit": lambda _: sys.exit(),
        "text": str,
    }
    for _fault, _spoil in _faults.items():
        globals()[f"{_kind}_{_fault}"] = _fails_later(_sound, _spoil)


class ExitsAtReset(CentreLinePlanner):
    def reset(self, briefing):
        sys.exit(0)


class Straight:
    """As a controller or as a tracker."""

    def reset(self, briefing):
        pass

    def step(self, observation, *_):
        return Command(throttle=0.2)


class Meddles(Straight):
    """It drives the same, and spoils every array that it is given."""

    def reset(self, briefing):
        track = briefing.track
        track.cones.positions[:] += 500
        track.lane.route.points[:] += 500
        briefing.tuning.clear()

    def step(self, observation, estimate=None, trajectory=None):
        arrays = [*observation.cones[1:], *observation.rays[1:]]
        if estimate:
            arrays += [estimate.cones.positions, trajectory.points, trajectory.speeds]
            arrays += trajectory.boundaries
        for array in arrays:
            array[:] = 0
        return super().step(observation)


class RefusesItsTuning(Straight):
    @classmethod
    def complete_tuning(cls, tuning, sensors):
        raise ValueError("gain must be positive")
