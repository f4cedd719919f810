"""The file in which a bag keeps its messages, with checksums: MCAP or SQLite."""

import sqlite3
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mcap.writer import CompressionType, Writer

from fsai_sim.analysis.bags.records import Stream
from fsai_sim.analysis.bags.sqlite_file import checksum, topic_checksum

# rosbag2's tables, of its schema 4. It passes over the `fsai_` columns, which are ours.
_TABLES = """
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
CREATE TABLE metadata(
    id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL, metadata TEXT NOT NULL);
CREATE TABLE topics(
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL,
    type_description_hash TEXT NOT NULL, fsai_crc32 INTEGER, fsai_count INTEGER);
CREATE TABLE message_definitions(
    id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL, encoding TEXT NOT NULL,
    encoded_message_definition TEXT NOT NULL, type_description_hash TEXT NOT NULL);
CREATE TABLE messages(
    id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL,
    data BLOB NOT NULL, fsai_crc32 INTEGER);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
INSERT INTO schema VALUES (4, 'fsai_sim');
"""


class TopicMetadata(NamedTuple):
    """As rosbag2 names and orders it."""

    name: str
    type: str
    serialization_format: str
    offered_qos_profiles: str
    type_description_hash: str


class McapStorage:
    identifier, version = "mcap", 8  # the newest metadata that every Jazzy release reads

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{folder.name}.mcap"
        self._file = self.path.open("xb")
        self._writer = Writer(self._file, compression=CompressionType.NONE, enable_crcs=True)
        self._writer.start("ros2")

    def add_type(self, topic: TopicMetadata, definition: str) -> int:
        return self._writer.register_schema(topic.type, "ros2msg", definition.encode())

    def add_topic(self, topic: TopicMetadata, type_id: int) -> int:
        qos = {"offered_qos_profiles": topic.offered_qos_profiles}
        return self._writer.register_channel(topic.name, topic.serialization_format, type_id, qos)

    def write(self, topic_id: int, time_ns: int, data: bytes) -> None:
        self._writer.add_message(topic_id, time_ns, data, time_ns)

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def close(self, metadata: str) -> None:
        with self._file:
            self.flush()
            self._writer.add_metadata("rosbag2", {"serialized_metadata": metadata})
            self._writer.finish()  # type: ignore[no-untyped-call]


class SqliteStorage:
    identifier, version = "sqlite3", 5  # Humble's metadata, to which 8 only adds keys

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{folder.name}.db3"
        self._database = sqlite3.connect(self.path)
        self._database.executescript(_TABLES)
        self._rows: list[tuple[int, int, bytes, int]] = []

    def add_type(self, topic: TopicMetadata, definition: str) -> int:
        row = topic.type, "ros2msg", definition, topic.type_description_hash
        return self._insert("message_definitions VALUES (NULL, ?, ?, ?, ?)", row)

    def add_topic(self, topic: TopicMetadata, type_id: int) -> int:
        query = "SELECT encoded_message_definition, encoding FROM message_definitions WHERE id = ?"
        definition, written_in = self._database.execute(query, [type_id]).fetchone()
        stream = Stream(topic.name, topic.type, definition, written_in, topic.serialization_format)
        (number,) = self._database.execute("SELECT count(*) + 1 FROM topics").fetchone()
        row = number, *topic, topic_checksum(number, stream)
        return self._insert("topics VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)

    def write(self, topic_id: int, time_ns: int, data: bytes) -> None:
        self._rows.append((topic_id, time_ns, data, checksum(topic_id, time_ns, data)))

    def flush(self) -> None:
        self._database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)", self._rows)
        added = [(count, number) for number, count in Counter(row[0] for row in self._rows).items()]
        self._database.executemany(
            "UPDATE topics SET fsai_count = fsai_count + ? WHERE id = ?", added
        )
        self._rows.clear()
        self._database.commit()

    def close(self, metadata: str) -> None:
        self._insert("metadata VALUES (NULL, ?, ?)", (self.version, metadata))
        self.flush()
        self._database.close()

    def _insert(self, into: str, row: tuple[object, ...]) -> int:
        return self._database.execute(f"INSERT INTO {into}", row).lastrowid or 0
