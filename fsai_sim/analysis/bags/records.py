"""What the readers of a bag's files have in common."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Stream(NamedTuple):
    topic: str
    type: str  # empty for a channel with no schema
    definition: str
    definition_encoding: str  # such as ros2msg or ros2idl
    encoding: str  # of its messages; ROS 2's is cdr


Record = tuple[Stream, int, bytes]  # with its time of recording in nanoseconds
Warn = Callable[[str], None]
Part = tuple[int, Callable[[], Iterable[Record]]]  # its earliest time, and how to read it
record_time = itemgetter(1)


class StorageFile(Protocol):
    """What one file holds. `read` is given the file again, as it may be a temporary copy.

    It may leave out what was recorded before `from_ns`.
    """

    streams: dict[int, Stream]
    start_ns: int

    def read(
        self, file: Path, wanted: Collection[int], by_time: bool, from_ns: int
    ) -> Iterator[Record]: ...


def joined(parts: Iterable[Part], by_time: bool) -> Iterator[Record]:
    """One after another, or merged by time. Each is read only when its time comes."""

    def announced(start_ns: int, read: Callable[[], Iterable[Record]]) -> Iterator[Any]:
        yield None, start_ns
        yield from read()

    if not by_time:
        return (record for _, read in parts for record in read())
    merged = heapq.merge(*(announced(*part) for part in parts), key=record_time)
    return filter(itemgetter(0), merged)


def cut_short(file: Path, cause: str = "") -> str:
    return f"{file.name} is cut short or damaged{cause}: read up to its last whole chunk"
