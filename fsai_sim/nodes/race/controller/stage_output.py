"""Publishes what each of a driver's own stages gives. An outside stage has its topic to itself."""

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.race.controller.outside_stages import OutsideSlam
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.view import SURVEY_TICKS
from fsai_sim.scoring.driver_feed import DriverFeed
from fsai_sim.scoring.map_frame import MapFrame
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.resampled import ResampledTrajectory
from fsai_sim.support.geometry import Pose
from fsai_sim.track.cones import Cones

_LINE_TICKS = 5 * SURVEY_TICKS  # a path is slow to build


class StageOutput:
    """In `map`; but around an outside SLAM, in whichever frame that publishes."""

    wants_every_pose = True

    def __init__(
        self, node: SimNode, config: RunConfig, start: Pose, slam: OutsideSlam | None
    ) -> None:
        self._start, self._outside_slam, self._steps = start, slam, config.control.schedule
        wanted = [topics.CONES] * (
            not (config.has_simulated_cones or config.is_outside("detector"))
        )
        if not slam:
            wanted += [topics.ESTIMATE, topics.MAPPED, topics.LINE]
            wanted += [topics.TF] * (config.graph.map_to_odom == "controller")
        if config.planner and not config.is_outside("planner"):
            wanted += [topics.TRAJECTORY, topics.PATH]
        self._out = {topic.name: node.advertise(topic) for topic in wanted}
        self._has_line = False

    def begin(self, driver: Driver) -> None:
        self._driver, self._feed = driver, DriverFeed(driver, self)
        self._map_frame, self._sent = MapFrame(self._start), -1

    def frames(self, estimate: Estimate) -> dict[str, Pose]:
        """Where the stack's own frame lies in each fixed one, by its name."""
        in_map = self._map_frame.of(self._driver, estimate)
        fixed = {messages.MAP: in_map, messages.START: self._start.inverse().compose(in_map)}
        own = {self._outside_slam.frame_id: Pose(0.0, 0.0, 0.0)} if self._outside_slam else {}
        return fixed | own

    def publish_detections(self, origin: int) -> None:
        self._origin = origin
        self._feed.send_detections()

    def publish(self, origin: int, tick: int, again: bool = False) -> None:
        """Once a tick: an outside planner has had it sent before the step was over."""
        if again or origin + tick != self._sent:
            self._origin, self._sent = origin, origin + tick
            self._feed.send(tick, again)

    def on_detections(self, cones: DetectedCones) -> None:
        if out := self._out.get(topics.CONES.name):
            out.publish(tick_messages.detections_message(cones, self._origin))

    def on_trajectory(self, tick: int, trajectory: ResampledTrajectory) -> None:
        if topics.PATH.name not in self._out or not (estimate := self._driver.estimate()):
            return
        name = self._outside_slam.frame_id if self._outside_slam else messages.MAP
        frame, now = self.frames(estimate)[name], self._origin + tick
        ahead, line = trajectory.planned_ahead(), trajectory.path.line
        points = frame.to_parent(line.route.points[ahead])
        rows = [frame.to_parent(row) for row in trajectory.path.given.boundaries or ()]
        message = tick_messages.trajectory_message(points, line.speeds[ahead], rows, now, name)
        self._out[topics.TRAJECTORY.name].publish(message)
        if (out := self._out[topics.PATH.name]).get_subscription_count():
            out.publish(tick_messages.path_message(points, now, name))

    def on_estimate(self, tick: int, estimate: Estimate, has_new_map: bool) -> None:
        if self._outside_slam:
            return
        (odometry, cones), now = estimate[:2], self._origin + tick
        frame = self._map_frame.of(self._driver, estimate)
        self._publish_survey(frame, tick, now)
        if has_new_map:
            laid = Cones(frame.to_parent(cones.positions), cones.colours)
            self._out[topics.MAPPED.name].publish(tick_messages.mapped_message(laid, now))
        in_map = odometry._replace(pose=frame.compose(odometry.pose))
        self._out[topics.ESTIMATE.name].publish(
            tick_messages.odometry_message(in_map, now, messages.MAP)
        )

    def _publish_survey(self, frame: Pose, tick: int, now: int) -> None:
        tf_out, is_due = self._out.get(topics.TF.name), self._steps.is_first_of(tick, SURVEY_TICKS)
        if not (tf_out or is_due) or not (survey := self._driver.survey(frame)):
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
