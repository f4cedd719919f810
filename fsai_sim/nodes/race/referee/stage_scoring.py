"""The stages' topics, on their way to the scorer: ours and a team's alike."""

from functools import partial
from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.stage_topics import SCORED_TOPICS, TopicFeed
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.runtime.outside_subscription import OutsideSubscription, stamp_of
from fsai_sim.race.config import RunConfig
from fsai_sim.race.record import RaceRecord
from fsai_sim.sim.referee.scorecard import Scorecard


class StageScoring:
    def __init__(self, node: SimNode, config: RunConfig) -> None:
        self._sensors = config.sensors
        node.listen(topics.STACK_STATUS, self._on_status)
        node.listen(topics.COMMAND_ERROR, self._on_command_error)
        for kind, own in topics.OF_STAGE.items():
            for topic in (each for each in own if each.name in SCORED_TOPICS):
                callback = partial(self._on_message, topic.name)
                if not config.is_outside(kind):
                    if topic is not topics.PATH:  # ours repeats the trajectory
                        node.listen(topic, callback)
                elif config.has_outside_controller:
                    OutsideSubscription(node, topic, callback)
                else:
                    node.listen(topics.relayed(topic), callback)
        if config.is_outside("planner"):
            node.listen(topics.ODOMETRY, partial(self._on_message, topics.ODOMETRY.name))

    def begin(self, scorecard: Scorecard, record: RaceRecord, origin: int) -> None:
        """For each run, whose tick 0 has the stamp `origin`."""
        self._scorecard, self._record, self._origin = scorecard, record, origin
        self._feed = TopicFeed(record.stages, self._sensors)

    def _on_message(self, topic: str, message: Any) -> None:
        tick = stamp_of(message, self._origin + self._scorecard.referee.tick) - self._origin
        if tick >= 0:
            self._feed.note(topic, tick, message)
            if topic == topics.TRAJECTORY.name and (log := self._record.log):
                log.note_speeds(tick, np.array(message.speed))

    def _on_command_error(self, message: Any) -> None:
        if decoding.time_of(message) >= self._origin:
            self._scorecard.error = self._scorecard.error or message.error

    def _on_status(self, message: Any) -> None:
        self._record.step_ms = dict(zip(message.stages, message.step_ms, strict=False))
        self._scorecard.error = message.error or self._scorecard.error
