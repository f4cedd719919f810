"""Records what came into a drive and what went out, each message at the time it was heard."""

import time
from functools import partial

from fsai_sim.nodes.drive.channels import DriveContext
from fsai_sim.nodes.drive.inputs import TRANSFORMS
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.replay.bag_writer import BagWriter
from fsai_sim.nodes.replay.team_topics import published_topic
from fsai_sim.nodes.runtime.base import SimNode

_FLUSH_S = 0.5  # the most that a kill loses
_QUIET_S, _LONGEST_STOP_S = 0.3, 4.5  # the guard brakes on after Ctrl-C, and that is recorded too


class DriveRecorder(SimNode):
    def run(self) -> None:
        context = DriveContext(self)
        storage = context.plan.race_for(context.settings.mission).config.graph.bag_storage
        self._status = f"{self.get_namespace()}/{context.status.topic.name}"
        self._wanted = {self._status, *([context.output.name] if context.output else [])}
        self._subscribed: set[str] = set()
        self._unstamped: list[tuple[topics.Topic, bytes]] = []
        self._guard_heard_at = 0.0
        with BagWriter(context.folder.bag, "/", storage) as self._bag:
            context.inputs.listen(self, self._on_inputs)
            for topic in TRANSFORMS.values():
                self._subscribe(topic)
            while not self.stop.requested:
                self._subscribe_to_new()
                due = time.monotonic() + _FLUSH_S
                while time.monotonic() < due and not self.stop.requested:
                    self.handle_one()
                self._bag.flush()
            latest = time.monotonic() + _LONGEST_STOP_S
            while time.monotonic() < min(self._guard_heard_at + _QUIET_S, latest):
                self.handle_one()

    def _on_inputs(self, names: list[str]) -> None:
        self._wanted.update(names)
        self._subscribe_to_new()

    def _subscribe_to_new(self) -> None:
        for name in self._wanted - self._subscribed:
            if topic := published_topic(self, name):
                self._subscribe(topic)

    def _subscribe(self, topic: topics.Topic) -> None:
        self._subscribed.add(topic.name)
        self.listen(topic, partial(self._record, topic._replace(name=topic.name[1:])), raw=True)

    def _record(self, topic: topics.Topic, data: bytes) -> None:
        if topic.name == self._status[1:]:
            self._guard_heard_at = time.monotonic()
        if now_ns := self.get_clock().now().nanoseconds:
            for earlier in [*self._unstamped, (topic, data)]:
                self._bag.write(earlier[0], now_ns, earlier[1])
            self._unstamped.clear()
        elif topic.qos.durability == topics.LATCHED.durability:  # before a bag's clock has begun
            self._unstamped.append((topic, data))
