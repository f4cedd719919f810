"""The messages of a bag's SQLite file."""

import sqlite3
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fsai_sim.analysis.bags.records import Record, Stream, Warn, cut_short

_KEYS = struct.Struct("<qq")


def checksum(topic_id: int, time_ns: int, data: bytes) -> int:
    """SQLite has none of its own, so our recorder keeps this beside each message."""
    return zlib.crc32(data, zlib.crc32(_KEYS.pack(topic_id, time_ns)))


def topic_checksum(topic_id: int, stream: Stream) -> int:
    """Our recorder keeps this beside each topic, with the count of its messages."""
    return checksum(topic_id, 0, "\0".join(stream).encode())


class SqliteFile:
    def __init__(self, file: Path, warn: Warn) -> None:
        self._warn, self._checksums = warn, "NULL"
        self.streams: dict[int, Stream] = {}
        self._counts: dict[int, int] = {}
        self.start_ns = 0
        with self._opened(file) as database:
            tables = dict(database.execute("SELECT name, sql FROM sqlite_master"))
            if "fsai_crc32" in str(tables.get("messages")):
                self._checksums = "fsai_crc32"
            query = (
                "SELECT topic_type, encoded_message_definition, encoding FROM message_definitions"
            )
            rows = database.execute(query) if "message_definitions" in tables else ()
            definitions = {row[0]: row[1:] for row in rows}
            is_ours = "fsai_crc32" in str(tables.get("topics"))
            checks = "fsai_crc32, CAST(fsai_count AS INTEGER)" if is_ours else "NULL, NULL"
            query = f"SELECT rowid, name, type, serialization_format, {checks} FROM topics"
            for number, name, kind, encoding, expected, count in database.execute(query):
                fields = name, kind, *definitions.get(kind, ("", "")), encoding
                stream = Stream(*map(str, fields))
                if not is_ours or expected == topic_checksum(number, stream):
                    self.streams[number], self._counts[number] = stream, count or 0
            (last,) = database.execute("SELECT max(rowid) FROM messages").fetchone()
            if is_ours and (last or 0) != sum(self._counts.values()):
                warn(f"{file.name} is damaged: a topic or its messages may be left out")
            (first,) = database.execute("SELECT min(timestamp) FROM messages").fetchone()
            self.start_ns = first if isinstance(first, int) else 0

    def read(
        self, file: Path, wanted: Collection[int], by_time: bool, from_ns: int
    ) -> Iterator[Record]:
        rows = f"FROM messages NOT INDEXED WHERE topic_id IN ({','.join(map(str, wanted))})"
        if from_ns:
            rows += f" AND timestamp >= {from_ns}"
        columns, whole, broken = f"SELECT topic_id, timestamp, data, {self._checksums}", 0, 0
        # Not by the file's index of times, since damage to that would lose whole messages.
        places: list[tuple[int, int]] = []
        if by_time:
            with self._opened(file) as database:
                places.extend(database.execute(f"SELECT CAST(timestamp AS INTEGER), rowid {rows}"))
        in_order = sorted(place for place in places if place[0] is not None)
        keys = dict.fromkeys(key for _, key in in_order)  # a damaged key may repeat another
        with self._opened(file) as database:
            one = f"{columns} FROM messages WHERE rowid = ?"
            found = (
                database.execute(f"{columns} {rows}")
                if in_order == places
                else (row for key in keys for row in database.execute(one, [key]))
            )
            for number, time, data, expected in found:
                is_whole = isinstance(time, int) and isinstance(data, bytes) and number in wanted
                if is_whole and (expected is None or expected == checksum(number, time, data)):
                    whole += 1
                    yield self.streams[number], time, data
                else:
                    broken += 1
        written = 0 if from_ns else sum(self._counts[number] for number in wanted)
        if lost := max(broken, written - whole):
            self._warn(f"{file.name} is damaged: left out {lost} messages")

    @contextmanager
    def _opened(self, file: Path) -> Iterator[sqlite3.Connection]:
        """Damage ends the block, with a warning."""
        address = f"{file.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as database:
            try:
                database.execute("PRAGMA writable_schema = ON")  # reads on in a file that is cut
                yield database
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                self._warn(cut_short(file, f" ({error})"))
