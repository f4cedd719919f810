"""A subscription to a team's node, whose quality of service is not known beforehand."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fsai_sim.nodes.interfaces import topics

_LOOK_S = 0.05


class OutsideSubscription:
    """Best effort hears any publisher. Once one is found, it asks for all that it offers."""

    def __init__(self, node: Node, topic: topics.Topic, callback: Callable[[Any], None]) -> None:
        self.has_publisher = False
        self._node, self._topic, self._callback = node, topic, callback
        self._subscription = self._subscribe(topics.ANY_SENDER)
        self._timer = node.create_timer(_LOOK_S, self._look)

    def _look(self) -> None:
        name = self._node.resolve_topic_name(self._topic.name)
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(name)]
        if self.has_publisher or not offers:
            return
        self._timer.cancel()
        self.has_publisher = True
        if all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers):
            latched = all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
            first = self._subscription
            self._subscription = self._subscribe(topics.LATCHED if latched else topics.STREAM)
            self._node.destroy_subscription(first)

    def _subscribe(self, qos: QoSProfile) -> Any:
        return self._node.create_subscription(
            self._topic.type, self._topic.name, self._callback, qos
        )
