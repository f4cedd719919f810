"""The newest message of some topics, for displays that must cost little while nobody looks."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.runtime.base import SimNode

_EVERY_TICK = topics.STATE, topics.RACE_STATUS  # not worth serialising within a process


class Sampler:
    """Best effort, so that no publisher waits for it. Its readers share their subscriptions."""

    def __init__(self, node: SimNode) -> None:
        self._node = node
        self._readers: list[Reader] = []
        self._cancel: dict[str, Callable[[], object]] = {}
        self.newest: dict[str, Any] = {}
        self.received = 0

    def reader(self) -> "Reader":
        self._readers.append(Reader(self))
        return self._readers[-1]

    def update_subscriptions(self) -> None:
        wanted = {topic.name: topic for reader in self._readers for topic in reader.followed}
        for name in self._cancel.keys() - wanted:
            self._cancel.pop(name)()
            self.newest.pop(name, None)
        for name in wanted.keys() - self._cancel:
            topic = wanted[name]
            qos = topic.qos if topic.qos is topics.CONE_POSES.qos else topics.SAMPLED  # if latched
            raw = not (self._node.exchange and topic in _EVERY_TICK)
            self._cancel[name] = self._node.listen(topic, partial(self._keep, name), qos, raw)

    def receive(self) -> None:
        """For a node with a process of its own. It is bounded: a fast graph always has more."""
        for _ in self._cancel:
            before = self.received
            self._node.handle_one(0.0)
            if self.received == before:
                break
        self._node.handle_one(0.0)  # services and their answers come after the messages

    def _keep(self, name: str, message: Any) -> None:
        self.newest[name] = message
        self.received += 1


class Reader:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._taken: dict[str, Any] = {}
        self.followed: list[topics.Topic] = []

    def follow(self, wanted: Iterable[topics.Topic]) -> None:
        """These, and no others."""
        before, self.followed = self.followed, list(wanted)
        if self.followed != before:
            self._sampler.update_subscriptions()

    def take(self, topic: topics.Topic) -> Any:
        """None if nothing has come since the last time. Only what is taken is decoded."""
        message = self._sampler.newest.get(topic.name)
        if message is None or message is self._taken.get(topic.name):
            return None
        self._taken[topic.name] = message
        if isinstance(message, bytes):
            return deserialize_message(message, topic.type)
        return tick_messages.to_rclpy(message)
