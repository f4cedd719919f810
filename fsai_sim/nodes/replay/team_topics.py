"""The topics that other programs publish beside the simulator's, as they appear."""

import pkgutil
import re
from collections.abc import Iterable, Iterator

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.type_support import check_for_type_support
from rosidl_generator_py.import_type_support_impl import UnsupportedTypeSupport

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import learn_type
from fsai_sim.support.errors import InputError

_BACKLOG = 100  # a message may be an image or a cloud
_PLUMBING = re.compile(r"(^|/)(_|rosout$|parameter_events$)")  # `_` begins a hidden name
_SIMULATORS = topics.CONFIG.name, topics.CITY_CONFIG.name


class TeamTopics:
    def __init__(self, node: Node, known: Iterable[topics.Topic]) -> None:
        self._node = node
        self._prefix = node.get_namespace().rstrip("/") + "/"
        self._seen = {self._prefix + topic.name for topic in known}

    def new(self) -> Iterator[topics.Topic]:
        """Those in this namespace, but not in that of another simulator within it."""
        present = dict(self._node.get_topic_names_and_types())
        others = tuple(
            {name.removesuffix(s) for name in present for s in _SIMULATORS if name.endswith(s)}
            - {self._prefix}
        )
        inner = tuple(other for other in others if other.startswith(self._prefix))
        for name in sorted(present.keys() - self._seen):
            if not name.startswith(self._prefix) or name.startswith(inner):
                continue
            if _PLUMBING.search(name):
                self._seen.add(name)
                continue
            try:
                if topic := published_topic(self._node, name):
                    self._seen.add(name)
                    yield topic._replace(name=name.removeprefix(self._prefix))
            except InputError as refusal:
                self._seen.add(name)
                self._node.get_logger().warning(f"{name} is not recorded: {refusal}")


def published_topic(node: Node, name: str) -> topics.Topic | None:
    """With a quality of service that hears all of its publishers. None while it has none."""
    if not (publishers := node.get_publishers_info_by_topic(name)):
        return None
    offers = [publisher.qos_profile for publisher in publishers]
    return topics.Topic(name, _load(publishers[0].topic_type), _hearing_all(offers))


def _load(name: str) -> type:
    package, _, kind = name.rpartition("/")
    try:
        loaded: type = pkgutil.resolve_name(f"{package.replace('/', '.')}:{kind}")
        check_for_type_support(loaded)
    except (ImportError, AttributeError, ValueError, UnsupportedTypeSupport):
        raise InputError(f"{name} is not installed; source its workspace first") from None
    learn_type(name)
    return loaded


def _hearing_all(offers: list[QoSProfile]) -> QoSProfile:
    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
    latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
    return QoSProfile(
        depth=_BACKLOG,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )
