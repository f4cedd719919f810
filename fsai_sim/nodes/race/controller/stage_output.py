"""Publishes what each of a driver's own stages gives. An outside stage has its topic to itself."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.race.controller.outside_stages import OutsideSlam
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.view import SURVEY_TICKS
from fsai_sim.scoring.map_frame import MapFrame
from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED
from fsai_sim.stack.resampled import EvenPath, ResampledTrajectory
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Cones

_LINE_TICKS = 5 * SURVEY_TICKS  # a path is slow to build


class StageOutput:
    """In `map`; but around an outside SLAM, in whichever frame that publishes."""

    def __init__(
        self, node: SimNode, config: RunConfig, start: Pose, slam: OutsideSlam | None
    ) -> None:
        self._start, self._outside_slam, self._steps = start, slam, config.control.schedule
        wanted = [topics.CONES] * (config.detector not in (SIMULATED, OUTSIDE_STAGE))
        if not slam:
            wanted += [topics.ESTIMATE, topics.MAPPED, topics.LINE]
            wanted += [topics.TF] * (config.graph.map_to_odom == "controller")
        if config.planner not in (None, OUTSIDE_STAGE):
            wanted += [topics.TRAJECTORY, topics.PATH]
        self._out = {topic.name: node.advertise(topic) for topic in wanted}
        self._path: EvenPath | None = None
        self._frame_sent = self._map_sent = self._estimate_sent = -1
        self._has_line = False

    def begin(self) -> None:
        """For each new driver."""
        self._map_frame = MapFrame(self._start)

    def frames(self, driver: Driver, estimate: Estimate) -> dict[str, Pose]:
        """Where the stack's own frame lies in each fixed one, by its name."""
        in_map = self._map_frame.of(driver, estimate)
        fixed = {messages.MAP: in_map, messages.START: self._start.inverse().compose(in_map)}
        own = {self._outside_slam.frame_id: Pose(0.0, 0.0, 0.0)} if self._outside_slam else {}
        return fixed | own

    def publish(self, driver: Driver, origin: int, tick: int, again: bool = False) -> None:
        """Sends what is new. The pose goes last, since it is what the next node answers."""
        now, cones = origin + tick, driver.detections
        if cones and origin + cones.tick != self._frame_sent:
            self._frame_sent = origin + cones.tick
            if out := self._out.get(topics.CONES.name):
                out.publish(tick_messages.detections_message(cones, origin))
        if (now == self._estimate_sent and not again) or not (estimate := driver.estimate()):
            return
        name = self._outside_slam.frame_id if self._outside_slam else messages.MAP
        frame = self.frames(driver, estimate)[name]
        trajectory = driver.stack.trajectory if driver.stack else None
        if trajectory and topics.PATH.name in self._out:
            if (
                again
                or trajectory.path is not self._path
                or self._steps.is_first_of(tick, SAMPLE_TICKS)
            ):
                self._publish_trajectory(trajectory, frame, name, now)
            self._path = trajectory.path
        if not self._outside_slam:
            self._publish_survey(driver, frame, tick, now)
            self._publish_estimate(estimate, frame, now)

    def _publish_trajectory(
        self, trajectory: ResampledTrajectory, frame: Pose, name: str, now: int
    ) -> None:
        ahead, line = trajectory.planned_ahead(), trajectory.path.line
        points = frame.to_parent(line.route.points[ahead])
        rows = [frame.to_parent(row) for row in trajectory.path.given.boundaries or ()]
        message = tick_messages.trajectory_message(points, line.speeds[ahead], rows, now, name)
        self._out[topics.TRAJECTORY.name].publish(message)
        if (out := self._out[topics.PATH.name]).get_subscription_count():
            out.publish(tick_messages.path_message(points, now, name))

    def _publish_estimate(self, estimate: Estimate, frame: Pose, now: int) -> None:
        odometry, cones = estimate[:2]
        if self._map_sent != self._frame_sent:
            self._map_sent, laid = self._frame_sent, frame.to_parent(cones.positions)
            message = tick_messages.mapped_message(Cones(laid, cones.colours), now)
            self._out[topics.MAPPED.name].publish(message)
        in_map, self._estimate_sent = odometry._replace(pose=frame.compose(odometry.pose)), now
        self._out[topics.ESTIMATE.name].publish(
            tick_messages.odometry_message(in_map, now, messages.MAP)
        )

    def _publish_survey(self, driver: Driver, frame: Pose, tick: int, now: int) -> None:
        tf_out, is_due = self._out.get(topics.TF.name), self._steps.is_first_of(tick, SURVEY_TICKS)
        if not (tf_out or is_due) or not (survey := driver.survey(frame)):
            return
        if tf_out:
            tf_out.publish(
                tick_messages.tf_message(now, (messages.MAP, messages.ODOM, survey.odom))
            )
        if is_due:
            if len(survey.line) and (
                not self._has_line or self._steps.is_first_of(tick, _LINE_TICKS)
            ):
                line = tick_messages.path_message(survey.line, now, messages.MAP)
                self._out[topics.LINE.name].publish(line)
            self._has_line = bool(len(survey.line))
