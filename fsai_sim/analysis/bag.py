"""A bag's messages, decoded by the definitions that it carries."""

import logging
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from fsai_sim.analysis.storage import Record, Stream, read_records, read_topics, storage_files
from fsai_sim.support.errors import InputError, prefix_errors

# What tells a simulator's namespace from the rest of a bag.
_LANDMARKS = "vehicle/state", "race/config", "race/status", "ground_truth/odom", "city/cars"
_BULKY = [f"sensor_msgs/msg/{kind}" for kind in ("PointCloud2", "Image", "CompressedImage")]
_log = logging.getLogger(__name__)


class Bag:
    """A rosbag2 folder, one of its files, or a run folder. Topics are named without namespace."""

    def __init__(self, path: str | Path, namespace: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self.warnings: list[str] = []
        with prefix_errors(self.path):
            storage_files(self.path)
        self._chosen = namespace
        self._types = get_typestore(Stores.EMPTY)
        self._names: dict[str, str] = {}

    @cached_property
    def namespace(self) -> str:
        """With a slash at each end."""
        if self._chosen is not None:
            return f"/{self._chosen.strip('/')}/".replace("//", "/")
        found = {
            topic[: -len(name)]
            for topic in self._full_topics
            for name in _LANDMARKS
            if topic.endswith(f"/{name}")
        }
        if len(found) > 1:
            raise InputError(f"{self.path}: choose a namespace: {', '.join(sorted(found))}")
        return found.pop() if found else "/"

    def topics(self) -> set[str]:
        return {
            name for name in (_name_within(t, self.namespace) for t in self._full_topics) if name
        }

    def records(self, topics: Collection[str] | None = None) -> Iterator[tuple[str, Record]]:
        """By default, all but RViz's markers, clouds and images."""

        def wanted(stream: Stream) -> bool:
            name = self._names[stream.topic] = _name_within(stream.topic, namespace)
            if topics is not None:
                return name in topics
            return name[:4] not in ("", "viz/") and stream.type not in _BULKY

        namespace = self.namespace
        with prefix_errors(self.path):
            for record in read_records(self.path, wanted, self._warn):
                yield self._names[record[0].topic], record

    def messages(self, topics: Collection[str] | None = None) -> Iterator[tuple[str, int, Any]]:
        """Each message's topic, time of recording in nanoseconds, and content."""
        for name, (stream, time, data) in self.records(topics):
            try:
                if stream.type not in self._types.fielddefs:
                    self._learn(stream)
                yield name, time, self._types.deserialize_cdr(data, stream.type)
            except (SerdeError, TypesysError, KeyError):
                self._warn(f"left out messages on {stream.topic} that do not read as {stream.type}")

    def columns_of(self, kind: str, prefix: str = "") -> Iterator[str]:
        """The dotted names of the plain fields within a type that `messages` has given."""
        for name, (node, detail) in self._types.fielddefs[kind][1]:
            inner: Any = (
                detail[0] if node in (Nodetype.ARRAY, Nodetype.SEQUENCE) else (node, detail)
            )
            if inner[0] == Nodetype.NAME:
                yield from self.columns_of(inner[1], f"{prefix}{name}.")
            else:
                yield prefix + name

    def _learn(self, stream: Stream) -> None:
        if stream.definition:
            self._types.register(get_types_from_msg(stream.definition, stream.type))
        else:  # older SQLite bags carry none
            self._types.register(get_typestore(Stores.ROS2_JAZZY).fielddefs)

    @cached_property
    def _full_topics(self) -> set[str]:
        with prefix_errors(self.path):
            return {"/" + topic.lstrip("/") for topic in read_topics(self.path, self._warn)}

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            _log.warning("%s: %s", self.path, warning)


def _name_within(topic: str, namespace: str) -> str:
    """Empty for a topic of another namespace."""
    topic = "/" + topic.lstrip("/")
    return topic.removeprefix(namespace) if topic.startswith(namespace) else ""
