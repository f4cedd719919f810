"""Whether a page is open, told to the node whose end would end the launch.

The sign is a publisher, which sends nothing: unlike a message, it cannot outlive its process.
"""

from typing import Any

from rclpy.node import Node

from fsai_sim.nodes.interfaces import topics


class Presence:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Any = None

    def tell(self, is_open: bool) -> None:
        if is_open and not self._publisher:
            topic = topics.OPEN_PAGE
            self._publisher = self._node.create_publisher(topic.type, topic.name, topic.qos)
        elif self._publisher and not is_open:
            self._node.destroy_publisher(self._publisher)
            self._publisher = None


def is_page_open(node: Node) -> bool:
    return bool(node.count_publishers(node.resolve_topic_name(topics.OPEN_PAGE.name)))
