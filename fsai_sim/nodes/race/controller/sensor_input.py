"""Gathers the messages of one control tick, which arrive on several topics in any order."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.decoding import DriverInputs
from fsai_sim.analysis.bags.optional_decoding import SensorInbox, readings_from
from fsai_sim.inputs.topic_names import EVERY_TICK
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.input_topics import every_tick_topics, frame_schedules
from fsai_sim.race.settings.controller_settings import sensors_read
from fsai_sim.sim.setup import timeline_for
from fsai_sim.track.model import Track


class SensorInput:
    """Calls `on_tick` once for each complete tick, and `on_repeat` when one is sent again."""

    def __init__(
        self,
        node: SimNode,
        config: RunConfig,
        track: Track | None,
        on_tick: Callable[[DriverInputs], None],
        on_repeat: Callable[[], None],
    ) -> None:
        self._on_tick, self._on_repeat = on_tick, on_repeat
        self._lockstep = config.graph.lockstep
        self._config, self._track = config, track
        self._inboxes = [SensorInbox(name, config) for name in sensors_read(config)]
        self._begin(decoding.FIRST_ORIGIN)
        self._every_tick = every_tick_topics(config)
        is_steady = topics.ODOMETRY.name in self._every_tick
        self._pulse = (topics.ODOMETRY if is_steady else topics.RACE_STATUS).name
        self._newest: dict[str, Any] = {}
        self._times = dict.fromkeys([*self._every_tick, *self._schedules], 0)
        self._handled = 0
        for topic in topics.ALL:
            if topic.name in self._times:
                node.listen(topic, partial(self._on_message, topic.name), topics.NEWEST)
        for inbox in self._inboxes:
            for topic in topics.OF_SENSOR[inbox.name]:
                if topic.name in inbox.topics:
                    node.listen(topic, partial(self._on_part, inbox, topic.name), topics.NEWEST)

    def _begin(self, origin: int) -> None:
        """The timeline says only which messages to wait for. The driver never sees it."""
        self._origin, self._timeline = origin, timeline_for(self._config, self._track)
        self._schedules = frame_schedules(self._config, self._timeline)
        for inbox in self._inboxes:
            inbox.follow(self._timeline)

    def _on_part(self, inbox: SensorInbox, name: str, message: Any) -> None:
        inbox.add(name, message)
        self._handle_tick()

    def _on_message(self, name: str, message: Any) -> None:
        time = decoding.time_of(message)
        if name == topics.RACE_STATUS.name and self._config.events:
            if (origin := decoding.origin_of(message)) != self._origin:
                self._begin(origin)
            self._timeline.see(message.tick, message.progress_m)
        if name == self._pulse and time == self._times[name] == self._handled:
            self._on_repeat()
        self._newest[name], self._times[name] = message, time
        self._handle_tick()

    def _handle_tick(self) -> None:
        now = min([self._times[name] for name in self._every_tick])
        if now <= self._handled:
            return
        origin = decoding.origin_of(self._newest[topics.RACE_STATUS.name])
        has_begun = all(self._times[name] >= origin for name in EVERY_TICK)
        if (
            now >= origin
            and has_begun
            and not (self._lockstep and self._frame_is_missing(origin, now))
        ):
            self._handled = now
            fresh = {name: m for name, m in self._newest.items() if self._times[name] >= origin}
            inputs = decoding.inputs_from(fresh, origin)
            if self._inboxes:
                optional = readings_from(self._inboxes, origin, inputs.status.tick)
                inputs = inputs._replace(optional=optional)
            self._on_tick(inputs)

    def _frame_is_missing(self, origin: int, now: int) -> bool:
        if any(inbox.is_behind(origin, now - origin) for inbox in self._inboxes):
            return True
        due = {
            name: schedule.newest_delivered(now - origin)
            for name, schedule in self._schedules.items()
        }
        return any(tick >= 0 and self._times[name] < origin + tick for name, tick in due.items())
