"""What a race in one process keeps of its driver: the stages' answers, and the views."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.readings import Rays
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import Race
from fsai_sim.race.record import RaceRecord
from fsai_sim.race.view import View, ViewWriter, add_survey
from fsai_sim.scoring.driver_feed import ScoringListener
from fsai_sim.scoring.map_frame import MapFrame
from fsai_sim.scoring.poses import IDENTITY
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.resampled import ResampledTrajectory
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Cones


class DriverRecord(ScoringListener):
    """A race is scored in its first driver's map frame, so a later one's answers move to it."""

    def __init__(self, race: Race, record: RaceRecord) -> None:
        super().__init__(record.stages)
        self._race, self._record, self._first_frame = race, record, MapFrame(race.track.start)
        self._later_frame: Pose | None = None  # in the track's, if it is not the first
        self._shift: Pose | None = None  # the same, in the first

    def note_handover(self, config: RunConfig) -> None:
        first, later = self._frame_of(self._race.config), self._frame_of(config)
        self._record.driver_config = config
        self._later_frame = None if later == first else later
        self._shift = self._later_frame and first.inverse().compose(later)

    def _frame_of(self, config: RunConfig) -> Pose:
        has_true_map = config.map == "known" and config.slam in (None, "truth")
        return IDENTITY if has_true_map else self._race.track.start

    def on_trajectory(self, tick: int, trajectory: ResampledTrajectory) -> None:
        path, ahead, shift = trajectory.path, trajectory.planned_ahead(), self._shift
        points = path.route.points[ahead]
        self._record.stages.note_path(tick, shift.to_parent(points) if shift else points, "map")
        if path.is_timed and (log := self._record.log):
            log.note_speeds(tick, path.line.speeds[ahead])

    def on_estimate(self, tick: int, estimate: Estimate, has_new_map: bool) -> None:
        if shift := self._shift:
            odometry, cones = estimate.odometry, estimate.cones
            estimate = Estimate(
                odometry._replace(pose=shift.compose(odometry.pose)),
                Cones(shift.to_parent(cones.positions), cones.colours),
            )
        super().on_estimate(tick, estimate, has_new_map)

    def write_view(
        self, views: ViewWriter, tick: int, driver: Driver, rays: Rays | None, is_survey: bool
    ) -> None:
        view, plan = View(to_seconds(tick)), driver.plan()
        if estimate := driver.estimate():
            in_track = self._later_frame or self._first_frame.of(driver, estimate)
            view.pose = [round(value, 3) for value in in_track.compose(estimate.odometry.pose)]
            if is_survey and (survey := driver.survey(in_track)):
                add_survey(view, survey.cones, survey.line)
        views.write((view, driver.detections, rays, plan.path.copy() if plan else None))
