"""The serialised messages of a rosbag2, read from its files so that metadata.yaml may be lost."""

import io
import itertools
import re
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import InvalidMagic, McapError
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary

from fsai_sim.support.errors import InputError
from fsai_sim.support.files import refuse_lfs_pointer
from fsai_sim.support.signals import scratch_folder

_STORAGE = re.compile(r"\.(mcap|db3)(\.zstd)?$")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_RECORD_BYTES = 1 << 30
_RECORD_HEAD_BYTES, _INDEX_HEAD_BYTES, _INDEX_ENTRY_BYTES = 9, 15, 16
_OFFSET = attrgetter("chunk_start_offset")
_PART = re.compile(r".*_(\d+)\.(mcap|db3)(\.zstd)?")
_DAMAGE = (
    *(McapError, ValueError, KeyError, struct.error, RuntimeError, zstandard.ZstdError),
    *(OverflowError, MemoryError),  # from a length that is noise
)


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
    files = storage_files(path)
    numbers = [int(part[1]) for file in files if (part := _PART.fullmatch(file.name))]
    for number, following in itertools.pairwise(numbers):
        if following > number + 1:
            warn(f"its file number {number + 1} is missing, and so are the messages in it")
    for file in files:
        for stream, time, data in _read_file(file, wanted, warn):
            if data.startswith(_ZSTD_MAGIC):  # `--compression-mode message`
                data = zstandard.ZstdDecompressor().stream_reader(data).read()
            yield stream, time, data


def read_streams(path: Path, warn: Callable[[str], None]) -> set[Stream]:
    found: set[Stream] = set()

    def note(stream: Stream) -> bool:
        found.add(stream)
        return False

    for file in storage_files(path):
        if summary := _summary_of(file):
            found.update(_streams_in(summary).values())
        else:
            list(_read_file(file, note, warn))
    return found


def _summary_of(file: Path) -> Summary | None:
    """It ends a whole MCAP file, and lists its topics and chunks."""
    if file.suffix == ".mcap":
        with file.open("rb") as source, suppress(*_DAMAGE, OSError):
            summary = SeekingReader(source, record_size_limit=_MAX_RECORD_BYTES).get_summary()
            return summary if summary and _streams_in(summary) else None
    return None


def _streams_in(summary: Summary) -> dict[int, Stream]:
    return {
        number: _stream_of(channel, summary.schemas[channel.schema_id])
        for number, channel in summary.channels.items()
    }


def _stream_of(channel: records.Channel, schema: records.Schema) -> Stream:
    is_read = schema.encoding == "ros2msg"
    return Stream(channel.topic, schema.name, schema.data.decode() if is_read else "")


def _read_file(file: Path, wanted: Wanted, warn: Callable[[str], None]) -> Iterator[Record]:
    with file.open("rb") as source:
        refuse_lfs_pointer(source.read(100))
    try:
        if file.suffix == ".zstd":
            with scratch_folder() as scratch:
                unpacked = scratch / file.stem
                with file.open("rb") as packed, unpacked.open("wb") as plain:
                    zstandard.ZstdDecompressor().copy_stream(packed, plain)
                yield from _read_file(unpacked, wanted, warn)
        elif file.suffix != ".mcap":
            yield from _read_sqlite(file, wanted)
        elif (summary := _summary_of(file)) and summary.chunk_indexes:
            yield from _read_chunks(file, summary, wanted, warn)
        else:
            yield from _read_mcap(file, wanted)
    except InvalidMagic:
        raise InputError(f"{file.name} is not an MCAP file") from None
    except (*_DAMAGE, sqlite3.DatabaseError) as error:
        cause = f" ({error})" if isinstance(error, sqlite3.DatabaseError) else ""
        warn(f"{file.name} is cut short or damaged{cause}: read up to its last whole chunk")


def _read_chunks(
    file: Path, summary: Summary, wanted: Wanted, warn: Callable[[str], None]
) -> Iterator[Record]:
    """By the index, which says what each should hold, and where the next begins after damage."""
    streams = {n: stream if wanted(stream) else None for n, stream in _streams_in(summary).items()}
    chunks, count, damaged = sorted(summary.chunk_indexes, key=_OFFSET), 0, []
    with file.open("rb") as source:
        for index in chunks:
            source.seek(index.chunk_start_offset + _RECORD_HEAD_BYTES)
            data = source.read(min(index.chunk_length, _MAX_RECORD_BYTES))
            try:
                inner = breakup_chunk(records.Chunk.read(ReadDataStream(io.BytesIO(data))), True)
                messages = [each for each in inner if isinstance(each, records.Message)]
                found = [(streams[each.channel_id], each.log_time, each.data) for each in messages]
            except _DAMAGE:
                found = None
            entries = index.message_index_length - _INDEX_HEAD_BYTES * len(
                index.message_index_offsets
            )
            if found is None or (entries > 0 and len(found) != entries // _INDEX_ENTRY_BYTES):
                damaged.append(index)
                continue
            count += len(found)
            yield from ((stream, time, data) for stream, time, data in found if stream)
    lost = summary.statistics.message_count - count if summary.statistics else 0
    if damaged or lost > 0:
        ends = [(each.message_start_time, each.message_end_time) for each in damaged or chunks]
        first, last = ((t - chunks[0].message_start_time) / 1e9 for t in (ends[0][0], ends[-1][1]))
        warn(
            f"{file.name} is damaged: left out {lost or 'some'} messages, between {first:.1f} and "
            f"{last:.1f} s from its start"
        )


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
                    stream = _stream_of(record, schemas[record.schema_id])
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
