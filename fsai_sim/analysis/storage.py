"""The serialised messages of a rosbag2, read from its files so that metadata.yaml may be lost."""

import io
import re
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import zstandard
from mcap import records
from mcap.exceptions import InvalidMagic, McapError
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader, breakup_chunk

from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import scratch_folder

_STORAGE = re.compile(r"\.(mcap|db3)(\.zstd)?$")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_RECORD_BYTES = 1 << 30
_DAMAGE = McapError, ValueError, KeyError, struct.error, RuntimeError, zstandard.ZstdError


class Stream(NamedTuple):
    topic: str
    type: str
    definition: str


Record = tuple[Stream, int, bytes]  # with its time in nanoseconds
Wanted = Callable[[Stream], bool]


def storage_files(path: Path) -> list[Path]:
    """Those of a bag, of a run folder's bag, or the one file given; in recorded order."""
    path.stat()
    folder = path.parent if path.name == "metadata.yaml" else path
    folder = folder / "bag" if (folder / "bag").is_dir() else folder
    files = [
        f for f in (folder.iterdir() if folder.is_dir() else [path]) if _STORAGE.search(f.name)
    ]
    if not files:
        raise InputError("not a bag: expected a folder with .mcap or .db3 files, or one of those")
    return sorted(files, key=lambda file: (len(file.name), file.name))


def read_records(path: Path, wanted: Wanted, warn: Callable[[str], None]) -> Iterator[Record]:
    for file in storage_files(path):
        for stream, time, data in _read_file(file, wanted, warn):
            if data.startswith(_ZSTD_MAGIC):  # `--compression-mode message`
                data = zstandard.ZstdDecompressor().stream_reader(data).read()
            yield stream, time, data


def read_topics(path: Path, warn: Callable[[str], None]) -> set[str]:
    found: set[str] = set()

    def note(stream: Stream) -> bool:
        found.add(stream.topic)
        return False

    for file in storage_files(path):
        if indexed := _indexed_topics(file):
            found |= indexed
        else:
            list(_read_file(file, note, warn))
    return found


def _indexed_topics(file: Path) -> set[str]:
    """From the summary that ends a whole MCAP file, which saves reading all of it."""
    if file.suffix == ".mcap":
        with file.open("rb") as source, suppress(*_DAMAGE, OSError, OverflowError):
            if summary := SeekingReader(source, record_size_limit=_MAX_RECORD_BYTES).get_summary():
                return {channel.topic for channel in summary.channels.values()}
    return set()


def _read_file(file: Path, wanted: Wanted, warn: Callable[[str], None]) -> Iterator[Record]:
    try:
        if file.suffix == ".zstd":
            with scratch_folder() as scratch:
                unpacked = scratch / file.stem
                with file.open("rb") as packed, unpacked.open("wb") as plain:
                    zstandard.ZstdDecompressor().copy_stream(packed, plain)
                yield from _read_file(unpacked, wanted, warn)
        else:
            yield from (_read_mcap if file.suffix == ".mcap" else _read_sqlite)(file, wanted)
    except InvalidMagic:
        raise InputError(f"{file.name} is not an MCAP file") from None
    except (*_DAMAGE, sqlite3.DatabaseError) as error:
        cause = f" ({error})" if isinstance(error, sqlite3.DatabaseError) else ""
        warn(f"{file.name} is cut short or damaged{cause}: read up to its last whole chunk")


def _read_mcap(file: Path, wanted: Wanted) -> Iterator[Record]:
    schemas: dict[int, records.Schema] = {}
    streams: dict[int, Stream | None] = {}
    with io.FileIO(file) as raw, io.BufferedReader(raw) as source:
        size = file.stat().st_size
        reader = StreamReader(source, emit_chunks=True, record_size_limit=_MAX_RECORD_BYTES)
        for outer in reader.records:
            if isinstance(outer, records.DataEnd):
                return
            if source.tell() >= size:  # a whole file goes on after its data
                raise McapError("the last record is a part")
            chunked = isinstance(outer, records.Chunk)
            for record in breakup_chunk(outer, True) if chunked else [outer]:  # type: ignore[arg-type]
                if isinstance(record, records.Message):
                    if stream := streams[record.channel_id]:
                        yield stream, record.log_time, record.data
                elif isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    schema = schemas[record.schema_id]
                    stream = Stream(record.topic, schema.name, schema.data.decode())
                    streams[record.id] = stream if wanted(stream) else None


def _read_sqlite(file: Path, wanted: Wanted) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # reads on in a file that is cut short
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(query)) if "message_definitions" in tables else {}
        found = {
            number: Stream(name, kind, definitions.get(kind, ""))
            for number, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        numbers = [number for number, stream in found.items() if wanted(stream)]
        marks = ",".join("?" * len(numbers))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks})"
        for number, time, data in database.execute(query + " ORDER BY id", numbers):
            yield found[number], time, data
