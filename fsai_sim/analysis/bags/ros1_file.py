"""The messages of a ROS 1 bag."""

import struct
import weakref
from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags.rosbag1 import Reader, ReaderError

from fsai_sim.analysis.bags.records import Record, Stream, Warn, cut_short
from fsai_sim.support.errors import InputError

_DAMAGE = ReaderError, ValueError, LookupError, AssertionError, RuntimeError, OSError, struct.error


class Ros1File:
    def __init__(self, file: Path, warn: Warn) -> None:
        self._warn, self._reader = warn, Reader(file)
        try:
            self._reader.open()  # once, as that reads its whole index
        except _DAMAGE as error:
            raise InputError(
                f"{file.name} is not a whole ROS 1 bag, which `rosbag reindex` may mend: {error}"
            ) from None
        weakref.finalize(self, self._reader.close)
        self.streams = {
            link.id: Stream(link.topic, link.msgtype, link.msgdef.data, "ros1msg", "ros1")
            for link in self._reader.connections
        }
        self.start_ns = self._reader.start_time if self.streams else 0

    def read(
        self, file: Path, wanted: Collection[int], by_time: bool, from_ns: int
    ) -> Iterator[Record]:
        """Always by time, which is all that its index tells."""
        links = [link for link in self._reader.connections if link.id in wanted]
        try:
            for link, time, data in self._reader.messages(links, from_ns or None):
                yield self.streams[link.id], time, data
        except _DAMAGE:
            self._warn(cut_short(file))
