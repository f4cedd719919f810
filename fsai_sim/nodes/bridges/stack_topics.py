"""The topics and services that a team's stack sees. A message is built only for a subscriber."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from fsai_sim.nodes.interfaces import topics

_RELIABLE = QoSProfile(depth=10)


class Output(NamedTuple):
    publisher: Any
    yields: bool  # to a publisher of the team's own, on the same name
    node: Node

    @property
    def is_wanted(self) -> bool:
        return self.publisher.get_subscription_count() > 0 and not (
            self.yields and self.node.count_publishers(self.publisher.topic_name) > 1
        )

    def send(self, build: Callable[[], Any]) -> None:
        if self.is_wanted:
            self.publisher.publish(build())


class StackTopics:
    def __init__(self, node: Node, namespace: str) -> None:
        self._node, self._root = node, f"/{namespace.strip('/')}".rstrip("/")
        self._relays: dict[str, list[tuple[Output, Callable[[Any], Any]]]] = defaultdict(list)
        self._inputs: list[str] = []
        self._unheard: list[topics.Topic] = []

    @property
    def has_publisher(self) -> bool:
        """On any of the inputs."""
        return any(map(self._node.count_publishers, self._inputs))

    def output(
        self, name: str, kind: Any, qos: QoSProfile = _RELIABLE, yields: bool = False
    ) -> Output:
        publisher = self._node.create_publisher(kind, f"{self._root}/{name}", qos)
        return Output(publisher, yields, self._node)

    def relay(
        self,
        source: topics.Topic,
        name: str,
        kind: Any,
        convert: Callable[[Any], Any],
        yields: bool = False,
        qos: QoSProfile = _RELIABLE,
    ) -> None:
        """Publish each message of `source` on `name`, as `convert` makes it."""
        if source.name not in self._relays:
            if source in topics.OF_SENSOR["lidar3d"] + topics.OF_SENSOR["camera"]:
                self._unheard.append(source)
            else:
                self._subscribe(source)
        self._relays[source.name].append((self.output(name, kind, qos, yields), convert))

    def subscribe_to_wanted(self) -> None:
        """Clouds and images are costly to send, so they are fetched only once the stack listens."""
        for source in list(self._unheard):
            if any(output.is_wanted for output, _ in self._relays[source.name]):
                self._unheard.remove(source)
                self._subscribe(source)

    def input(
        self, name: str, kind: Any, callback: Callable[[Any], None], unless: str = ""
    ) -> None:
        """It is not heard while something publishes on the topic `unless`."""

        def on_message(message: Any) -> None:
            if not (unless and self._node.count_publishers(f"{self._root}/{unless}")):
                callback(message)

        self._inputs.append(f"{self._root}/{name}")
        self._node.create_subscription(kind, self._inputs[-1], on_message, _RELIABLE)

    def serve(self, name: str, kind: Any, answer: Callable[[Any], Any]) -> None:
        """`answer` gives the response's fields as a dict, or None to leave them empty."""
        self._node.create_service(
            kind, f"{self._root}/{name}", lambda asked, _: kind.Response(**answer(asked) or {})
        )

    def _subscribe(self, source: topics.Topic) -> None:
        on_data = partial(self._on_data, source)
        self._node.create_subscription(source.type, source.name, on_data, _RELIABLE, raw=True)

    def _on_data(self, source: topics.Topic, data: bytes) -> None:
        for output, convert in self._relays[source.name]:
            if output.is_wanted:
                output.publisher.publish(convert(deserialize_message(data, source.type)))
