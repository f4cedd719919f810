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
        self._sensors, self._awaited = config.sensors, list[list[OutsideSubscription]]()
        node.listen(topics.STACK_STATUS, self._on_status)
        node.listen(topics.COMMAND_ERROR, self._on_command_error)
        for kind, own in topics.OF_STAGE.items():
            heard = [(t, partial(self._on_message, t.name)) for t in own if t.name in SCORED_TOPICS]
            if config.is_outside(kind):
                made = [OutsideSubscription(node, *each) for each in heard]
                if made and config.graph.lockstep and not config.has_outside_controller:
                    self._awaited.append(made)
                continue
            for topic, callback in heard:
                if topic is not topics.PATH:  # ours repeats the trajectory
                    node.listen(topic, callback)
        if config.is_outside("planner"):
            node.listen(topics.ODOMETRY, partial(self._on_message, topics.ODOMETRY.name))

    def begin(self, scorecard: Scorecard, record: RaceRecord, origin: int) -> None:
        """For each run, whose tick 0 has the stamp `origin`."""
        self._scorecard, self._record, self._origin = scorecard, record, origin
        self._feed = TopicFeed(record.stages, self._sensors)

    @property
    def hears_every_stage(self) -> bool:
        """Of the team's nodes that a race in lockstep waits for."""
        return all(any(each.has_publisher for each in stage) for stage in self._awaited)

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
