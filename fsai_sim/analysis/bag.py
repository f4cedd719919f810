"""A bag's messages, decoded by the definitions that it carries."""

import logging
import struct
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_typestore

from fsai_sim.analysis.message_definitions import learn_type
from fsai_sim.analysis.storage import Record, Stream, read_records, read_streams, storage_files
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
        return set(self.types())

    def types(self) -> dict[str, str]:
        """Of each topic."""
        named = (
            (_name_within(topic, self.namespace), kind) for topic, kind in self._full_topics.items()
        )
        return {name: kind for name, kind in sorted(named) if name}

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

    def messages(
        self, topics: Collection[str] | None = None, is_wanted: Callable[[str], bool] = bool
    ) -> Iterator[tuple[str, int, Any]]:
        """Each message's topic, time of recording in nanoseconds, and content.

        `is_wanted` is asked with the topic before each is decoded.
        """
        for name, (stream, time, data) in self.records(topics):
            if not is_wanted(name):
                continue
            try:
                if stream.type not in self._types.fielddefs:
                    learn_type(self._types, stream.type, stream.definition)
                message = self._types.deserialize_cdr(data, stream.type)
            except (TypesysError, KeyError):
                self._warn(
                    f"left out {stream.topic}: the bag does not define {stream.type}; source the "
                    "workspace that has it"
                )
            except (SerdeError, ValueError, struct.error, AssertionError, IndexError):
                self._warn(f"left out messages on {stream.topic} that do not read as {stream.type}")
            else:
                yield name, time, message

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

    @cached_property
    def _full_topics(self) -> dict[str, str]:
        with prefix_errors(self.path):
            streams = read_streams(self.path, self._warn)
        return {"/" + stream.topic.lstrip("/"): stream.type for stream in streams}

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            _log.warning("%s: %s", self.path, warning)


def _name_within(topic: str, namespace: str) -> str:
    """Empty for a topic of another namespace."""
    topic = "/" + topic.lstrip("/")
    return topic.removeprefix(namespace) if topic.startswith(namespace) else ""
