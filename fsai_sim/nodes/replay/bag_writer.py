"""A rosbag2 folder in MCAP storage, which carries its own message definitions."""

from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from fsai_sim.nodes.topics import Topic
from fsai_sim.support.errors import InputError

_NOT_IN_ROS_ITSELF = ("fsai_sim", "ackermann_msgs")
_BAG_VERSION: Any = 8  # the newest that every Jazzy release reads
_UNLIMITED = interfaces.QosTime(9223372036, 854775807)


class BagWriter:
    def __init__(self, path: Path, namespace: str) -> None:
        if path.exists():
            raise InputError(f"{path} exists already")
        self._writer = Writer(path, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._prefix = namespace.rstrip("/") + "/"
        self._connections: dict[str, interfaces.Connection] = {}
        self._types = get_typestore(Stores.ROS2_JAZZY)
        definitions: dict[str, Any] = {}
        for package in _NOT_IN_ROS_ITSELF:
            for file in (get_package_share_path(package) / "msg").glob("*.msg"):
                definitions |= get_types_from_msg(
                    file.read_text("utf-8"), f"{package}/msg/{file.stem}"
                )
        self._types.register(definitions)

    def __enter__(self) -> "BagWriter":
        self._writer.open()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, OSError):
                raise error
            self._writer.close()
        except OSError as failure:
            raise OSError(
                f"{self._writer.path}: {failure.strerror}; "
                "the recording ends here, and what was written can be read"
            ) from None

    def flush(self) -> None:
        """Put all that was written in a whole chunk, which outlasts a kill."""
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()

    def write(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if topic.name not in self._connections:
            self._connections[topic.name] = self._writer.add_connection(
                self._prefix + topic.name,
                f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}",
                typestore=self._types,
                offered_qos_profiles=[_offered(topic)],
            )
        self._writer.write(self._connections[topic.name], time_ns, data)


def _offered(topic: Topic) -> interfaces.Qos:
    """Without it, latched topics would replay as volatile."""
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=topic.qos.depth,
        reliability=interfaces.QosReliability(int(topic.qos.reliability)),
        durability=interfaces.QosDurability(int(topic.qos.durability)),
        deadline=_UNLIMITED,
        lifespan=_UNLIMITED,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_UNLIMITED,
        avoid_ros_namespace_conventions=False,
    )
