"""What is kept of a run on a real car as it goes. It streams to its folder, in bounded memory."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.race.drive.folder import DriveFolder, DriveResult, Failure
from fsai_sim.race.view import SURVEY_TICKS, VIEW_TICKS, View, ViewWriter, add_survey
from fsai_sim.scoring.drive.checks import checks_of
from fsai_sim.scoring.drive.scorer import DriveScorer, planned_path
from fsai_sim.scoring.poses import is_usable
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.files import printable, write_whole
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Colour, Cones
from fsai_sim.track.formats.csv_writers import eufs_rows
from fsai_sim.vehicle.command import Command, as_pedals

# x, y and yaw are the SLAM's, if there is one. The commands are the driver's.
COLUMNS = (
    *("t", "x", "y", "yaw", "vx", "vy", "yaw_rate", "steer", "steer_cmd", "throttle", "brake"),
    *("odom_x", "odom_y", "odom_yaw", "lost"),
)
_ROW = ",".join(["%.2f", *["%.4f"] * (len(COLUMNS) - 2), "%d\n"])
_PLAN_STRIDE = 3


class DriveRecord:
    """Call `note_step` after each of the driver's steps, and `close` however the run ends."""

    def __init__(
        self,
        folder: DriveFolder,
        briefing: Briefing,
        controller: str,
        source: str,
        origin_s: float = 0.0,
    ) -> None:
        stages = ", ".join(filter(None, briefing.stages))
        self._result = DriveResult(
            source=printable(source), driver=f"{controller} ({stages})", origin_s=origin_s
        )
        self._folder, self._scorer = folder, DriveScorer(briefing)
        write_whole(folder.result, self._result.to_json())
        self._telemetry, self._views = folder.telemetry.open("w"), ViewWriter(folder.view)
        self._telemetry.write(",".join(COLUMNS) + "\n")
        self._vehicle = briefing.vehicle
        self._start: Pose | None = None
        self._first_s = self._last_s = 0.0
        self._next_view = self._next_survey = 0
        self._failure: Failure | None = None

    def note_step(
        self, driver: Driver, observation: Observation, command: Command, step_s: float
    ) -> None:
        """`step_s` is how long the step took. It raises `StageError` as the driver does."""
        estimate, odometry, time_s = driver.estimate(), observation.odometry, observation.time_s
        if estimate and not (
            is_usable(estimate.odometry.pose) and np.isfinite(estimate.cones.positions).all()
        ):
            estimate = None  # a controller's `survey` is only for display, and so is not checked
        self._scorer.note_step(driver, observation, estimate, step_s)
        pose = estimate.odometry.pose if estimate else odometry.pose
        if self._start is None:
            self._start, self._first_s = pose, time_s
        self._last_s, is_lost = time_s, bool(estimate and estimate.is_lost)
        motion = *odometry[1:], observation.wheels.steering_angle
        pedals = as_pedals(self._vehicle, command)
        self._telemetry.write(_ROW % (time_s, *pose, *motion, *pedals, *odometry.pose, is_lost))
        if (tick := to_ticks(time_s)) >= self._next_view:
            self._next_view = tick + VIEW_TICKS
            self._write_view(driver, View(round(time_s, 2)), estimate)

    def _write_view(self, driver: Driver, view: View, estimate: Estimate | None) -> None:
        if estimate and (tick := to_ticks(view.t)) >= self._next_survey:
            self._next_survey = tick + SURVEY_TICKS
            add_survey(view, estimate.cones, None)
        self._views.write((view, driver.detections, None, planned_path(driver)[::_PLAN_STRIDE]))

    def note_failure(self, error: StageError, time_s: float | None) -> None:
        """The first one stands. It has no time if it came before the first step."""
        when = None if time_s is None else round(time_s, 2)
        self._failure = self._failure or Failure(error.kind, when, str(error))

    def close(self, is_interrupted: bool = False, notes: Sequence[str] = ()) -> DriveResult:
        scores = self._scorer.scores()
        checks = list(checks_of(scores)) if scores.times.steps or not self._failure else []
        verdicts = {check.verdict for check in checks}
        result = replace(
            self._result,
            status="passed" if verdicts == {"passed"} else "not_known",
            duration_s=round(self._last_s - self._first_s, 2),
            failure=self._failure,
            checks=checks,
            scores=scores,
            notes=list(map(printable, notes)),
        )
        if self._failure or (not is_interrupted and "failed" in verdicts):
            result = replace(result, status="failed")
        elif is_interrupted:
            result = replace(result, status="interrupted")
        try:
            self._telemetry.close()
            self._views.close()
            self._write_maps()
        finally:  # it may still fit where they did not
            write_whole(self._folder.result, result.to_json())
        return result

    def _write_maps(self) -> None:
        slam, folder = self._scorer.slam, self._folder
        if not (slam.cones and self._start):
            return
        write_whole(folder.map, _map_text(slam.cones, self._start))
        if len(path := slam.loop.first_path()):
            first = slam.loop.first_map
            unknown = np.full(len(first), Colour.UNKNOWN, np.uint8)
            write_whole(folder.first_lap_map, _map_text(Cones(first, unknown), self._start))
            write_whole(
                folder.first_lap_path, "x,y\n" + "".join(f"{x:.3f},{y:.3f}\n" for x, y in path)
            )


def _map_text(cones: Cones, start: Pose) -> str:
    x, y = cones.positions.round(3).T.tolist()
    colours = map(Colour, np.minimum(cones.colours, Colour.UNKNOWN).tolist())
    return eufs_rows(zip(colours, x, y, strict=True), start)
