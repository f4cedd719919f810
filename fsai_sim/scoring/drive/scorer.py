"""Scores a driver on a real car, a step at a time."""

import math

import numpy as np

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.scoring.drive.plans import PlanScorer
from fsai_sim.scoring.drive.score_types import DriveScores
from fsai_sim.scoring.drive.slam import SlamScorer
from fsai_sim.scoring.drive.step_times import StepTimes
from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Floats

_FRAMES_TO_START = 2  # a SLAM maps a cone once it has seen it again


class DriveScorer:
    def __init__(self, briefing: Briefing) -> None:
        self.slam, self._plans = SlamScorer(briefing), PlanScorer()
        self._period_s, self._times = briefing.period_s, StepTimes(briefing.period_s)
        self._driven_m, self._has_planner = 0.0, False

    def note_step(
        self, driver: Driver, observation: Observation, estimate: Estimate | None, step_s: float
    ) -> None:
        """After the driver's step, which took `step_s`."""
        odometry, plans, frame = observation.odometry, self._plans, driver.detections
        self._driven_m += math.hypot(odometry.vx, odometry.vy) * self._period_s
        self._times.note(frame.tick if frame else None, driver.last_step_s(), step_s)
        if estimate and driver.observation:
            self.slam.note(driver.observation, estimate, self._driven_m)
        self._has_planner = driver.stack is not None
        if driver.stack and driver.stack.lane_watch.cause:
            plans.no_lane.add(observation.time_s, self._period_s)
        plans.note_pose(self._driven_m, odometry.pose)
        if self._times.frames > _FRAMES_TO_START and plans.is_due(self._driven_m):
            plans.note_plan(self._driven_m, odometry.pose, planned_path(driver))

    def scores(self) -> DriveScores:
        has_slam = self.slam.cones is not None
        return DriveScores(
            round(self._driven_m, 1),
            self.slam.scores() if has_slam else None,
            self.slam.loop.scores() if has_slam else None,
            self._plans.scores() if self._has_planner or self._plans.has_planned else None,
            self._times.scores(),
        )


def planned_path(driver: Driver) -> Floats:
    """In `base_link`: a stack's planner's, or what another controller shows. It may be empty."""
    if (stack := driver.stack) and stack.trajectory and stack.estimate:
        points = stack.trajectory.path.route.points[stack.trajectory.planned_ahead()]
        return stack.estimate.odometry.pose.to_local(points)
    plan = driver.plan()
    return plan.path[np.isfinite(plan.path).all(axis=1)] if plan else np.zeros((0, 2))
