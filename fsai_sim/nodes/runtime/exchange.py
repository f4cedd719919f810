"""Messages between nodes that share a process. They are queued as they are, and DDS is left out.

A topic that another process publishes too goes through DDS for all, so that none is heard twice.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from fsai_sim.nodes.interfaces.topics import Topic
from fsai_sim.nodes.runtime.output import Listener, Output


@dataclass(eq=False)
class _Subscription:
    node: Node
    topic: Topic
    qos: QoSProfile
    listener: Listener
    in_dds: Any = None


class Exchange:
    def __init__(self) -> None:
        self.queue: deque[tuple[Callable[[Any], None], Any]] = deque()
        self.unheard: set[Output] = set()
        self._outputs: dict[str, list[Output]] = defaultdict(list)
        self._direct: dict[str, list[_Subscription]] = defaultdict(list)
        self._through_dds: set[str] = set()

    def add_output(self, output: Output) -> None:
        self._outputs[output.topic.name].append(output)
        output.unheard = self.unheard
        output.listeners += [each.listener for each in self._direct.get(output.topic.name, ())]

    def after_sending(self, call: Callable[[], None] | None) -> None:
        """For each message that goes to another process."""
        for outputs in self._outputs.values():
            for output in outputs:
                output.after_sending = call

    def subscribe(
        self, node: Node, topic: Topic, callback: Callable[[Any], None], qos: QoSProfile, raw: bool
    ) -> Callable[[], None]:
        """Returns what ends the subscription."""
        append = self.queue.append
        listener = Listener(lambda message: append((callback, message)), raw)
        subscription = _Subscription(node, topic, qos, listener)
        cancel = partial(self._unsubscribe, subscription)
        if topic.name in self._through_dds:
            _subscribe_through_dds(subscription)
            return cancel
        self._direct[topic.name].append(subscription)
        for output in self._outputs[topic.name]:
            output.listeners.append(listener)
            if output.latched and qos.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                output.hand_over(output.latched, [listener])
        return cancel

    def _unsubscribe(self, subscription: _Subscription) -> None:
        name = subscription.topic.name
        if subscription.in_dds:
            subscription.node.destroy_subscription(subscription.in_dds)
            return
        for output in self._outputs[name]:
            output.listeners.remove(subscription.listener)
        self._direct[name].remove(subscription)
        if not self._direct[name]:
            del self._direct[name]

    def latched(self, topic: Topic) -> Any:
        return self._outputs[topic.name][0].latched

    def listeners(self, name: str) -> list[str]:
        """The nodes that DDS does not know to listen."""
        return [each.node.get_name() for each in self._direct.get(name, ())]

    def deliver(self) -> None:
        while self.queue:
            callback, message = self.queue.popleft()
            callback(message)

    def connect_outside_publishers(self) -> None:
        """Call once every node has its outputs, and then now and again."""
        for name, subscriptions in list(self._direct.items()):
            outputs, node = self._outputs[name], subscriptions[0].node
            if not outputs or node.count_publishers(outputs[0].publisher.topic_name) > len(outputs):
                self._through_dds.add(name)
                for output in outputs:
                    output.listeners.clear()
                for subscription in self._direct.pop(name):
                    _subscribe_through_dds(subscription)


def _subscribe_through_dds(wanted: _Subscription) -> None:
    topic, (deliver, raw) = wanted.topic, wanted.listener
    wanted.in_dds = wanted.node.create_subscription(
        topic.type, topic.name, deliver, wanted.qos, raw=raw
    )
