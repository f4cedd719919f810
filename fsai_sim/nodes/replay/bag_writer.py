"""A rosbag2 folder, which carries its own message definitions."""

import sqlite3
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from fsai_sim.nodes.distribution import IS_HUMBLE
from fsai_sim.nodes.message_types import TYPES, learn_type, type_name
from fsai_sim.nodes.topics import Topic
from fsai_sim.support.errors import InputError

_BAG_VERSION: Any = 8  # the newest that every Jazzy release reads
_HUMBLE_BAG_VERSION: Any = 5  # rosbags does not offer it, but 8 only adds keys to it
_UNLIMITED = interfaces.QosTime(9223372036, 854775807)


class BagWriter:
    def __init__(self, path: Path, namespace: str, storage: str | None = None) -> None:
        if path.exists():
            raise InputError(f"{path} exists already")
        self._is_sqlite = storage == "sqlite3" if storage else IS_HUMBLE
        plugin = StoragePlugin.SQLITE3 if self._is_sqlite else StoragePlugin.MCAP
        self._writer = Writer(path, version=_BAG_VERSION, storage_plugin=plugin)
        if self._is_sqlite:
            self._writer.version = _HUMBLE_BAG_VERSION
        self._prefix = namespace.rstrip("/") + "/"
        self._connections: dict[str, interfaces.Connection] = {}

    def __enter__(self) -> "BagWriter":
        self._writer.open()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, OSError | sqlite3.Error):
                raise error
            self._writer.close()
        except (OSError, sqlite3.Error) as failure:
            raise OSError(
                f"{self._writer.path}: {getattr(failure, 'strerror', failure)}; "
                "the recording ends here, and what was written can be read"
            ) from None

    def flush(self) -> None:
        """Put all that was written in a whole chunk or transaction, which outlasts a kill."""
        storage: Any = self._writer.storage
        if self._is_sqlite:
            storage.conn.commit()
            return
        if storage.chunk.msgs:
            storage.close_chunk()
        storage.bio.flush()

    def write(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if topic.name not in self._connections:
            learn_type(kind := type_name(topic.type))
            self._connections[topic.name] = self._writer.add_connection(
                self._prefix + topic.name,
                kind,
                typestore=TYPES,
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
