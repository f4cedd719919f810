"""The newest message of some topics, for a display that must cost nothing while nobody looks."""

from collections.abc import Collection
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode


class Sampler:
    """Best effort, so that no publisher waits for it. Only what is taken is decoded."""

    def __init__(self, node: SimNode) -> None:
        self._node = node
        self._subscriptions: dict[str, Any] = {}
        self._unread: dict[str, bytes] = {}
        self.received = 0

    def follow(self, wanted: Collection[topics.Topic]) -> None:
        """Subscribe to these, and to no others."""
        for name in self._subscriptions.keys() - {topic.name for topic in wanted}:
            self._node.destroy_subscription(self._subscriptions.pop(name))
            self._unread.pop(name, None)
        for topic in wanted:
            if topic.name not in self._subscriptions:
                qos = topic.qos if topic is topics.CONE_POSES else topics.SAMPLED  # it is latched
                keep = partial(self._keep, topic.name)
                self._subscriptions[topic.name] = self._node.create_subscription(
                    topic.type, topic.name, keep, qos, raw=True
                )

    def take(self, topic: topics.Topic) -> Any:
        """None if nothing has come since the last time."""
        data = self._unread.pop(topic.name, None)
        return data and deserialize_message(data, topic.type)

    def _keep(self, name: str, data: bytes) -> None:
        self._unread[name] = data
        self.received += 1
