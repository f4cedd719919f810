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
from fsai_sim.race.scored_frames import is_overtaken
from fsai_sim.race.scorer import Scorer
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED

_MAX_LEAD_TICKS = 1000  # a stamp further ahead is from the wall clock


class StageScoring:
    def __init__(
        self, node: SimNode, config: RunConfig, scorer: Callable[[], tuple[Scorer, int | None]]
    ) -> None:
        """`scorer` gives the present run's, and the stamp of its tick 0."""
        self._scorer, self._sensors, self._estimate_frame = scorer, config.sensors, messages.MAP
        self._config, self._steps = config, config.control.schedule
        self._newest_frame: tuple[Scorer, DetectedCones] | None = None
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
            scorer, cones = self._newest_frame
            last_step = self._steps.newest_delivered(scorer.status.tick - 1)
            delivered = cones.tick + self._sensors.cones.schedule.delay
            is_in_doubt = may_wait or scorer.status.is_over
            if self._uses_every_frame or not is_in_doubt or delivered <= last_step:
                scorer.stages.note_detections(cones)

    def _on_message(self, note: Callable[[Scorer, int, Any], None], message: Any) -> None:
        scorer, origin = self._scorer()
        stamp, now = decoding.time_of(message), scorer.status.tick
        tick = stamp - (origin or decoding.FIRST_ORIGIN)
        tick = tick if stamp > 0 and tick < now + _MAX_LEAD_TICKS else now
        # As in one process, what the stages make of the race's last tick does not count.
        if tick >= 0 and not (scorer.status.is_over and tick >= now):
            with suppress(ValueError):  # arrays of unequal lengths: the stack names the fault
                note(scorer, tick, message)

    def _on_cones(self, scorer: Scorer, tick: int, message: Any) -> None:
        if is_overtaken(self._config, tick):
            return
        cones = decoding.detections_from(message, 0, self._sensors)
        self.note_newest_frame()
        self._newest_frame = scorer, cones._replace(tick=tick)

    def _on_estimate(self, scorer: Scorer, tick: int, message: Any) -> None:
        self._estimate_frame = message.header.frame_id
        scorer.stages.note_pose(tick, decoding.odometry_from(message).pose)

    def _on_odom(self, scorer: Scorer, tick: int, message: Any) -> None:
        scorer.stages.note_odometry(tick, decoding.odometry_from(message).pose)

    def _on_map(self, scorer: Scorer, tick: int, message: Any) -> None:
        scorer.note_map(tick, decoding.cones_from(message))

    def _on_path(self, scorer: Scorer, tick: int, message: Any) -> None:
        frame, trajectory = message.header.frame_id, decoding.trajectory_from(message)
        others = {messages.BASE_LINK, messages.ODOM, messages.START} - {self._estimate_frame}
        if len(trajectory.points):
            scorer.stages.note_path(tick, trajectory.points, frame if frame in others else "map")

    def _on_command_error(self, message: Any) -> None:
        scorer, origin = self._scorer()
        if decoding.time_of(message) >= (origin or 0):
            scorer.error = scorer.error or message.error

    def _on_status(self, message: Any) -> None:
        scorer, _ = self._scorer()
        scorer.step_ms = dict(zip(message.stages, message.step_ms, strict=False))
        scorer.error = message.error or scorer.error
