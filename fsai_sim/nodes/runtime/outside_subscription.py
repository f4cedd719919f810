"""A subscription to a team's node, whose quality of service is not known beforehand."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics

_LOOK_S, _OVERLAP_S = 0.05, 1.0
_MAX_LEAD_TICKS = 1000  # a stamp further ahead is from the wall clock


def stamp_of(message: Any, now: int) -> int:
    """`now`, if a team's node has left it empty or taken it from the wall clock."""
    stamp = decoding.time_of(message)
    return stamp if 0 < stamp < now + _MAX_LEAD_TICKS else now


class OutsideSubscription:
    """Best effort hears any publisher. Once one is found, it asks for all that it offers.

    The publisher takes a while to learn of that, so for a time both subscriptions listen.
    """

    def __init__(self, node: Node, topic: topics.Topic, callback: Callable[[Any], None]) -> None:
        self.has_publisher = self._is_doubled = False
        self._node, self._topic, self._callback = node, topic, callback
        self._heard_once: deque[tuple[bool, Any]] = deque(maxlen=topics.ANY_SENDER.depth)
        self._first = self._subscribe(topics.ANY_SENDER)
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
            self._subscribe(topics.LATCHED if latched else topics.STREAM)
            self._is_doubled = True
            self._timer = self._node.create_timer(_OVERLAP_S, self._end_first)

    def _end_first(self) -> None:
        self._timer.cancel()
        if self._is_doubled:
            self._is_doubled = False
            self._node.destroy_subscription(self._first)

    def _subscribe(self, qos: QoSProfile) -> Any:
        hear = partial(self._hear, qos is topics.ANY_SENDER)
        return self._node.create_subscription(self._topic.type, self._topic.name, hear, qos)

    def _hear(self, by_first: bool, message: Any) -> None:
        if self._is_doubled:
            if (not by_first, message) in self._heard_once:
                self._heard_once.remove((not by_first, message))
                return
            self._heard_once.append((by_first, message))
        self._callback(message)
