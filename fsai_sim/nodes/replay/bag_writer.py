"""A rosbag2 folder, which carries its own message definitions.

rosbags' writer is not used: it writes no checksums, and has no way to flush.
"""

import sqlite3
from pathlib import Path
from typing import Any

import yaml

from fsai_sim.nodes.interfaces.message_types import TYPES, learn_type, type_name
from fsai_sim.nodes.interfaces.topics import Topic
from fsai_sim.nodes.replay.bag_storage import McapStorage, SqliteStorage, TopicMetadata
from fsai_sim.nodes.runtime.distribution import IS_HUMBLE
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import write_whole

_KEEP_LAST = _AUTOMATIC = 1  # rmw's numbers for these policies


class BagWriter:
    def __init__(self, path: Path, namespace: str, storage: str | None = None) -> None:
        if path.exists():
            raise InputError(f"{path} exists already")
        self._path, self._prefix = path, namespace.rstrip("/") + "/"
        self._is_sqlite = storage == "sqlite3" if storage else IS_HUMBLE
        self._type_ids: dict[str, int] = {}
        self._topics: dict[str, tuple[int, TopicMetadata]] = {}
        self._counts: dict[str, int] = {}
        self._first_ns, self._last_ns = 2**63 - 1, 0

    def __enter__(self) -> "BagWriter":
        self._path.mkdir(parents=True)
        self._storage = SqliteStorage(self._path) if self._is_sqlite else McapStorage(self._path)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, OSError | sqlite3.Error):
                raise error
            metadata = self._metadata()
            self._storage.close(_as_yaml(metadata))
            whole = {"rosbag2_bagfile_information": metadata}
            write_whole(self._path / "metadata.yaml", _as_yaml(whole))
        except (OSError, sqlite3.Error) as failure:
            raise OSError(
                f"{self._path}: {getattr(failure, 'strerror', failure)}; "
                "the recording ends here, and what was written can be read"
            ) from None

    def flush(self) -> None:
        """Put all that was written in a whole chunk or transaction, which outlasts a kill."""
        self._storage.flush()

    def write(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if (name := topic.name) not in self._topics:
            self._add(topic)
        self._storage.write(self._topics[name][0], time_ns, data)
        self._counts[name] += 1
        if not self._first_ns <= time_ns <= self._last_ns:
            self._first_ns = min(self._first_ns, time_ns)
            self._last_ns = max(self._last_ns, time_ns)

    def _add(self, topic: Topic) -> None:
        learn_type(kind := type_name(topic.type))
        qos = _as_yaml([_offered(topic)])
        about = TopicMetadata(self._prefix + topic.name, kind, "cdr", qos, TYPES.hash_rihs01(kind))
        if kind not in self._type_ids:
            definition, _ = TYPES.generate_msgdef(kind, ros_version=2)
            self._type_ids[kind] = self._storage.add_type(about, definition)
        self._topics[topic.name] = self._storage.add_topic(about, self._type_ids[kind]), about
        self._counts[topic.name] = 0

    def _metadata(self) -> dict[str, Any]:
        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first_ns},
                "duration": {"nanoseconds": max(self._last_ns - self._first_ns, 0)},
                "message_count": sum(self._counts.values()),
            }

        return extent() | {
            "version": self._storage.version,
            "storage_identifier": self._storage.identifier,
            "relative_file_paths": [self._storage.path.name],
            "files": [{"path": self._storage.path.name, **extent()}],
            "topics_with_message_count": [
                {"topic_metadata": about._asdict(), "message_count": self._counts[name]}
                for name, (_, about) in self._topics.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "custom_data": None,
            "ros_distro": "fsai_sim",
        }


def _offered(topic: Topic) -> dict[str, Any]:
    """Without it, latched topics would replay as volatile."""
    unlimited = "deadline", "lifespan", "liveliness_lease_duration"
    return {name: {"sec": 9223372036, "nsec": 854775807} for name in unlimited} | {
        "history": _KEEP_LAST,
        "depth": topic.qos.depth,
        "reliability": int(topic.qos.reliability),
        "durability": int(topic.qos.durability),
        "liveliness": _AUTOMATIC,
        "avoid_ros_namespace_conventions": False,
    }


def _as_yaml(tree: object) -> str:
    return yaml.dump(tree, Dumper=yaml.CSafeDumper)
