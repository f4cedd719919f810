"""In one process: gives the scorer the frames, maps and paths that the graph would publish."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.race.record import RaceRecord
from fsai_sim.stack.resampled import EvenPath


class StageNotes:
    def __init__(self, record: RaceRecord) -> None:
        self._record = record
        self._frame: DetectedCones | None = None
        self._path: EvenPath | None = None

    def note_step(self, driver: Driver, tick: int, is_sample: bool) -> None:
        """What is new; and at each sample the path again, since its part ahead has moved on."""
        record, frame = self._record, driver.detections
        if frame and frame is not self._frame:
            self._frame = frame
            record.stages.note_detections(frame)
            if estimate := driver.estimate():
                record.note_map(tick, estimate.cones)
        if driver.stack and record.stages.skips_repeated_poses and (estimate := driver.estimate()):
            record.stages.note_pose(tick, estimate.odometry.pose)  # it may answer between samples
        trajectory = driver.stack.trajectory if driver.stack else None
        if trajectory and (is_sample or trajectory.path is not self._path):
            self._path = trajectory.path
            points = trajectory.path.route.points[trajectory.planned_ahead()]
            record.stages.note_path(tick, points, "map")
