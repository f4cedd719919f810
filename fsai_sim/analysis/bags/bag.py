"""A bag's messages, decoded by the definitions that it carries."""

import logging
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_typestore

from fsai_sim.analysis.bags.message_decoder import Decoder
from fsai_sim.analysis.bags.records import Record, Stream
from fsai_sim.analysis.bags.storage import Storage, storage_files
from fsai_sim.support.errors import InputError, prefix_errors

# What tells a simulator's namespace from the rest of a bag.
_LANDMARKS = "vehicle/state", "race/config", "race/status", "ground_truth/odom", "city/cars"
_BULKY = [f"sensor_msgs/msg/{kind}" for kind in ("PointCloud2", "Image", "CompressedImage")]
_log = logging.getLogger(__name__)


class Bag:
    """A bag's folder or file, ROS 1's too, or a run folder. Topics are named without namespace."""

    def __init__(self, path: str | Path, namespace: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self.warnings: list[str] = []
        with prefix_errors(self.path):
            storage_files(self.path)
        self._chosen = namespace
        self._types = get_typestore(Stores.EMPTY)
        self._decoders: dict[Stream, Decoder | None] = {}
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

    def records(
        self, topics: Collection[str] | None = None, by_time: bool = True, from_ns: int = 0
    ) -> Iterator[tuple[str, Record]]:
        """By default, all but RViz's markers, clouds and images, by their time of recording.

        They begin at `from_ns`, or up to one of the file's chunks before it.
        """

        def wanted(stream: Stream) -> bool:
            name = self._names[stream.topic] = _name_within(stream.topic, namespace)
            if topics is not None:
                return name in topics
            return name[:4] not in ("", "viz/") and stream.type not in _BULKY

        namespace, storage = self.namespace, self._storage
        with prefix_errors(self.path):
            for record in storage.records(wanted, by_time, from_ns):
                yield self._names[record[0].topic], record

    def messages(
        self,
        topics: Collection[str] | None = None,
        is_wanted: Callable[[str], bool] = bool,
        by_time: bool = True,
    ) -> Iterator[tuple[str, int, Any]]:
        """Each message's topic, time of recording in nanoseconds, and content.

        `is_wanted` is asked with the topic before each is decoded.
        """
        for name, (stream, time, data) in self.records(topics, by_time):
            if not (is_wanted(name) and (decoder := self._decoder_of(stream))):
                continue
            if (message := decoder.decode(data)) is None:
                self.warn(f"left out messages on {stream.topic} that do not read as {stream.type}")
            else:
                yield name, time, message

    def columns_of(self, topic: str) -> list[str]:
        """The dotted names of the plain fields of a topic's messages."""
        own = (s for s in self._storage.streams if _name_within(s.topic, self.namespace) == topic)
        decoders = filter(None, map(self._decoder_of, sorted(own)))
        return list(dict.fromkeys(column for each in decoders for column in each.columns()))

    def _decoder_of(self, stream: Stream) -> Decoder | None:
        if stream not in self._decoders:
            try:
                self._decoders[stream] = Decoder(stream, self._types)
            except InputError as error:
                self._decoders[stream] = None
                self.warn(f"left out {stream.topic}: {error}")
        return self._decoders[stream]

    @cached_property
    def _storage(self) -> Storage:
        with prefix_errors(self.path):
            return Storage(self.path, self.warn)

    @cached_property
    def _full_topics(self) -> dict[str, str]:
        return {"/" + each.topic.lstrip("/"): each.type for each in sorted(self._storage.streams)}

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            _log.warning("%s: %s", self.path, warning)


def _name_within(topic: str, namespace: str) -> str:
    """Empty for a topic of another namespace."""
    topic = "/" + topic.lstrip("/")
    return topic.removeprefix(namespace) if topic.startswith(namespace) else ""
