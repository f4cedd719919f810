"""A publisher that does only the work that its listeners need."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from rclpy.serialization import deserialize_message

from fsai_sim.nodes.interfaces.light_messages import Light, serialise
from fsai_sim.nodes.interfaces.topics import Topic


class Listener(NamedTuple):
    """In the publisher's own process."""

    deliver: Callable[[Any], None]
    raw: bool  # it takes serialised bytes


class Output:
    def __init__(self, node: Node, topic: Topic) -> None:
        self.topic = topic
        self.publisher = node.create_publisher(topic.type, topic.name, topic.qos)
        self.listeners: list[Listener] = []
        self.latched: Any = None
        # In a shared process: the outputs that DDS has just said nobody subscribes to.
        self.unheard: set[Output] | None = None
        self.after_sending: Callable[[], None] | None = None  # to another process
        self._is_latched = topic.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL

    def get_subscription_count(self) -> int:
        return len(self.listeners) + int(self.publisher.get_subscription_count())

    def wait_for_all_acked(self, timeout: Duration) -> None:
        self.publisher.wait_for_all_acked(timeout)

    def publish(self, message: Any) -> None:
        """One of rclpy's, a light one, or serialised bytes."""
        data = self.hand_over(message, self.listeners) if self.listeners else None
        if self._is_latched:
            self.latched = message
        if self._is_latched or self._has_subscriber():
            is_light = isinstance(message, Light)
            self.publisher.publish(data or (serialise(message) if is_light else message))
            if self.after_sending:
                self.after_sending()

    def _has_subscriber(self) -> bool:
        if self.unheard and self in self.unheard:
            return False
        count = self.publisher.get_subscription_count()
        if not count and self.unheard is not None:
            self.unheard.add(self)
        return bool(count)

    def hand_over(self, message: Any, listeners: list[Listener]) -> bytes | None:
        """Returns the message's bytes, if they were needed."""
        data = message if isinstance(message, bytes) else None
        for deliver, raw in listeners:
            if raw:
                deliver(data := data or serialise(message))
            else:
                deliver(deserialize_message(data, self.topic.type) if message is data else message)
        return data
