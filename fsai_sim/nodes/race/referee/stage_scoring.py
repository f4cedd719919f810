"""The stages' topics, on their way to the scorer: ours and a team's alike."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.runtime.outside_subscription import OutsideSubscription
from fsai_sim.race.config import RunConfig
from fsai_sim.race.record import RaceRecord
from fsai_sim.race.scored_frames import is_overtaken
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.sim.referee.status import Phase
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED

_MAX_LEAD_TICKS = 1000  # a stamp further ahead is from the wall clock


class StageScoring:
    def __init__(
        self,
        node: SimNode,
        config: RunConfig,
        run: Callable[[], tuple[Scorecard, RaceRecord, int | None]],
    ) -> None:
        """`run` gives the present run's scorecard and record, and the stamp of its tick 0."""
        self._run, self._sensors, self._estimate_frame = run, config.sensors, messages.MAP
        self._config, self._steps = config, config.control.schedule
        self._newest_frame: tuple[Scorecard, RaceRecord, DetectedCones] | None = None
        # Such a detector publishes only what the controller used, from a sensor of any delay.
        self._uses_every_frame = config.detector not in (None, SIMULATED, OUTSIDE_STAGE)
        whole = config.controller in OUTSIDE
        detector, slam, planner, _ = (name == OUTSIDE_STAGE for name in config.stages)
        heard = [
            (topics.CONES, self._on_cones, detector),
            (topics.ESTIMATE, self._on_estimate, whole or slam),
            (topics.MAPPED, self._on_map, whole or slam),
            (topics.TRAJECTORY, self._on_path, whole or planner),
        ]
        if whole or planner:
            heard += [(topics.PATH, self._on_path, True), (topics.ODOMETRY, self._on_odom, False)]
        node.listen(topics.STACK_STATUS, self._on_status)
        node.listen(topics.COMMAND_ERROR, self._on_command_error)
        for topic, note, is_outside in heard:
            if is_outside:
                OutsideSubscription(node, topic, partial(self._on_message, note))
            else:
                node.listen(topic, partial(self._on_message, note))

    def note_newest_frame(self, may_wait: bool = False) -> None:
        """Unless the race ended, or with `may_wait` may yet end, before a controller can use it."""
        if self._newest_frame:
            scorecard, record, cones = self._newest_frame
            last_step = self._steps.newest_delivered(scorecard.referee.tick - 1)
            delivered = cones.tick + self._sensors.cones.schedule.delay
            is_in_doubt = may_wait or scorecard.referee.phase >= Phase.FINISHED
            if self._uses_every_frame or not is_in_doubt or delivered <= last_step:
                record.stages.note_detections(cones)

    def _on_message(self, note: Callable[[RaceRecord, int, Any], None], message: Any) -> None:
        scorecard, record, origin = self._run()
        stamp, now = decoding.time_of(message), scorecard.referee.tick
        tick = stamp - (origin or decoding.FIRST_ORIGIN)
        tick = tick if stamp > 0 and tick < now + _MAX_LEAD_TICKS else now
        # As in one process, what the stages make of the race's last tick does not count.
        if tick >= 0 and not (scorecard.referee.phase >= Phase.FINISHED and tick >= now):
            with suppress(ValueError):  # arrays of unequal lengths: the stack names the fault
                note(record, tick, message)

    def _on_cones(self, record: RaceRecord, tick: int, message: Any) -> None:
        if is_overtaken(self._config, tick):
            return
        cones = decoding.detections_from(message, 0, self._sensors)
        self.note_newest_frame()
        self._newest_frame = self._run()[0], record, cones._replace(tick=tick)

    def _on_estimate(self, record: RaceRecord, tick: int, message: Any) -> None:
        self._estimate_frame = message.header.frame_id
        record.stages.note_pose(tick, decoding.odometry_from(message).pose)

    def _on_odom(self, record: RaceRecord, tick: int, message: Any) -> None:
        record.stages.note_odometry(tick, decoding.odometry_from(message).pose)

    def _on_map(self, record: RaceRecord, tick: int, message: Any) -> None:
        record.note_map(tick, decoding.cones_from(message))

    def _on_path(self, record: RaceRecord, tick: int, message: Any) -> None:
        frame, trajectory = message.header.frame_id, decoding.trajectory_from(message)
        others = {messages.BASE_LINK, messages.ODOM, messages.START} - {self._estimate_frame}
        if len(trajectory.points):
            record.stages.note_path(tick, trajectory.points, frame if frame in others else "map")

    def _on_command_error(self, message: Any) -> None:
        scorecard, _, origin = self._run()
        if decoding.time_of(message) >= (origin or 0):
            scorecard.error = scorecard.error or message.error

    def _on_status(self, message: Any) -> None:
        scorecard, record, _ = self._run()
        record.step_ms = dict(zip(message.stages, message.step_ms, strict=False))
        scorecard.error = message.error or scorecard.error
