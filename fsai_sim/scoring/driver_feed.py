"""Which of a driver's outputs are events: the loop scores them, and the graph publishes them."""

from typing import Protocol

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.resampled import EvenPath, ResampledTrajectory


class StageListener(Protocol):
    wants_every_pose: bool  # or else one a sample

    def on_detections(self, cones: DetectedCones) -> None: ...

    def on_trajectory(self, tick: int, trajectory: ResampledTrajectory) -> None: ...

    def on_estimate(self, tick: int, estimate: Estimate, has_new_map: bool) -> None: ...


class DriverFeed:
    def __init__(self, driver: Driver, listener: StageListener) -> None:
        self._driver, self._listener = driver, listener
        self._next_sample, self._frame_tick, self._mapped_tick = 0, -1, -1
        self._path: EvenPath | None = None

    def send_detections(self) -> None:
        """If they are new."""
        if (cones := self._driver.detections) and cones.tick != self._frame_tick:
            self._frame_tick = cones.tick
            self._listener.on_detections(cones)

    def send(self, tick: int, again: bool = False) -> bool:
        """After a step. Returns whether it is the first of a sample.

        A path goes when it is new, and at each sample, since its part ahead has moved on. A map
        goes with each frame of cones. The pose goes last, since it is what the next node answers.
        """
        driver, listener, frame_before = self._driver, self._listener, self._frame_tick
        if is_sample := again or tick >= self._next_sample:
            self._next_sample = tick - tick % SAMPLE_TICKS + SAMPLE_TICKS
        self.send_detections()
        trajectory = driver.stack.trajectory if driver.stack else None
        if trajectory and (is_sample or trajectory.path is not self._path):
            self._path = trajectory.path
            listener.on_trajectory(tick, trajectory)
        is_due = is_sample or listener.wants_every_pose or self._frame_tick != frame_before
        if is_due and (estimate := driver.estimate()):
            listener.on_estimate(tick, estimate, self._mapped_tick != self._frame_tick)
            self._mapped_tick = self._frame_tick
        return is_sample


class ScoringListener:
    """Gives the events straight to a scorer in the same process."""

    def __init__(self, scorer: StageScorer) -> None:
        self._scorer = scorer
        self.wants_every_pose = scorer.skips_repeated_poses  # it may answer between samples

    def on_detections(self, cones: DetectedCones) -> None:
        self._scorer.note_detections(cones)

    def on_trajectory(self, tick: int, trajectory: ResampledTrajectory) -> None:
        points = trajectory.path.route.points[trajectory.planned_ahead()]
        self._scorer.note_path(tick, points, "map")

    def on_estimate(self, tick: int, estimate: Estimate, has_new_map: bool) -> None:
        if has_new_map:
            self._scorer.note_map(tick, estimate.cones)
        self._scorer.note_pose(tick, estimate.odometry.pose)
