"""The messages of an MCAP file. What fails its checksum is left out."""

import io
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.exceptions import InvalidMagic, McapError
from mcap.reader import SeekingReader
from mcap.stream_reader import CRCValidationError, StreamReader, breakup_chunk

from fsai_sim.analysis.bags.records import Record, Stream, Warn, cut_short, joined, record_time
from fsai_sim.support.errors import InputError

_MAX_RECORD_BYTES = 1 << 30
_BLOCK_BYTES = 1 << 20
_INDEX_HEAD_BYTES, _INDEX_ENTRY_BYTES = 15, 16
_FOOTER = struct.Struct("<9xQ8xI8x")  # where the summary starts, and its checksum
_AFTER_SUMMARY_BYTES = 12  # that checksum, and the closing magic
_DAMAGE = (
    *(McapError, ValueError, KeyError, struct.error, RuntimeError, zstandard.ZstdError),
    *(OverflowError, MemoryError),  # from a length that is noise
)


@dataclass
class _Block:
    """A chunk, or a run of messages that are in none."""

    offset: int
    end: int
    first_ns: int
    last_ns: int
    count: int = 0  # of its messages, where that is known
    channels: Collection[int] = ()  # the same


class McapFile:
    def __init__(self, file: Path, warn: Warn) -> None:
        self._warn = warn
        self._schemas: dict[int, records.Schema] = {}
        self.streams: dict[int, Stream] = {}
        self._blocks: list[_Block] = []
        with file.open("rb") as source:
            if not self._read_summary(source):
                source.seek(0)
                self._scan(file, source)
        if self._blocks and not self.streams:
            warn(f"{file.name} is damaged where it names its topics")
        self.start_ns = min((block.first_ns for block in self._blocks), default=0)

    def read(
        self, file: Path, wanted: Collection[int], by_time: bool, from_ns: int
    ) -> Iterator[Record]:
        damaged: list[_Block] = []

        def read_block(block: _Block) -> list[Record]:
            source.seek(block.offset)
            try:
                messages = _messages_in(
                    source.read(min(block.end - block.offset, _MAX_RECORD_BYTES))
                )
                is_whole = block.count in (0, len(messages))
            except _DAMAGE:
                is_whole = False
            known = {*self.streams, *block.channels}
            if not (is_whole and all(each.channel_id in known for each in messages)):
                damaged.append(block)
                return []
            found = [
                (self.streams[each.channel_id], each.log_time, each.data)
                for each in messages
                if each.channel_id in wanted
            ]
            return sorted(found, key=record_time) if by_time else found

        with file.open("rb") as source:
            blocks = [
                b for b in self._blocks if any(n in b.channels for n in wanted) or not b.count
            ]
            parts = [(b.first_ns, partial(read_block, b)) for b in blocks if b.last_ns >= from_ns]
            yield from joined(parts, by_time)
        if damaged:
            first, last = min(b.first_ns for b in damaged), max(b.last_ns for b in damaged)
            lost = sum(b.count for b in damaged) if all(b.count for b in damaged) else "some"
            self._warn(
                f"{file.name} is damaged: left out {lost} messages, between "
                f"{(first - self.start_ns) / 1e9:.1f} and {(last - self.start_ns) / 1e9:.1f} s "
                "from its start"
            )

    def _read_summary(self, source: BinaryIO) -> bool:
        """It ends a whole file. It says what each chunk holds, and where the next begins."""
        with suppress(*_DAMAGE, OSError):
            summary = SeekingReader(source, record_size_limit=_MAX_RECORD_BYTES).get_summary()
            if not (summary and summary.channels and summary.chunk_indexes and _checks_out(source)):
                return False
            blocks = sorted(map(_block_of, summary.chunk_indexes), key=lambda b: b.offset)
            indexed = sum(block.count for block in blocks)
            if indexed and summary.statistics and indexed != summary.statistics.message_count:
                return False
            channels = summary.channels.items()
            self.streams = {n: _stream_of(channel, summary.schemas) for n, channel in channels}
            self._blocks = blocks
        return bool(self._blocks)

    def _scan(self, file: Path, source: BinaryIO) -> None:
        """Finds the same by reading it all, as that of a recorder that was killed."""
        size, has_unchecked, run = file.stat().st_size, False, None
        reader = StreamReader(
            source, emit_chunks=True, validate_crcs=True, record_size_limit=_MAX_RECORD_BYTES
        )
        offset = 0
        try:
            for record in reader.records:
                if isinstance(record, records.DataEnd):
                    return
                end = source.tell()
                if isinstance(record, records.Chunk):
                    has_unchecked |= not record.uncompressed_crc
                    self._scan_chunk(record, offset, end, end >= size)
                    run = None
                elif isinstance(record, records.Message) and end < size:  # or else it may be a part
                    time, has_unchecked = record.log_time, True
                    if run is None or offset - run.offset > _BLOCK_BYTES:
                        self._blocks.append(run := _Block(offset, end, time, time))
                    run.first_ns, run.last_ns = min(run.first_ns, time), max(run.last_ns, time)
                    run.end = end
                else:
                    self._define(record)
                offset = end
        except InvalidMagic:
            raise InputError(f"{file.name} is not an MCAP file") from None
        except CRCValidationError:  # that of the whole file
            if has_unchecked:
                raise InputError(
                    f"{file.name} is damaged: its checksum is wrong, and does not say where"
                ) from None
        except _DAMAGE:
            self._warn(cut_short(file))

    def _scan_chunk(self, chunk: records.Chunk, offset: int, end: int, is_last: bool) -> None:
        if is_last and not chunk.compression and len(chunk.data) < chunk.uncompressed_size:
            raise McapError("the last chunk is a part")
        try:
            inner = breakup_chunk(chunk, validate_crc=True)
        except _DAMAGE:
            if is_last:
                raise McapError("the last chunk is a part") from None
            # `read` tells of it. Topics that began in it are lost, with their definitions.
            self._blocks.append(
                _Block(offset, end, chunk.message_start_time, chunk.message_end_time)
            )
            return
        for record in inner:
            with suppress(KeyError):  # of a schema in a damaged chunk
                self._define(record)
        if messages := [each for each in inner if isinstance(each, records.Message)]:
            times, channels = [m.log_time for m in messages], {m.channel_id for m in messages}
            self._blocks.append(_Block(offset, end, min(times), max(times), len(times), channels))

    def _define(self, record: records.McapRecord) -> None:
        if isinstance(record, records.Schema):
            self._schemas[record.id] = record
        elif isinstance(record, records.Channel):
            self.streams[record.id] = _stream_of(record, self._schemas)


def _checks_out(source: BinaryIO) -> bool:
    """The summary's own checksum, which the library does not check. Zero stands for none."""
    source.seek(-_FOOTER.size, io.SEEK_END)
    start, expected = _FOOTER.unpack(source.read())
    source.seek(start)
    return expected in (0, zlib.crc32(source.read()[:-_AFTER_SUMMARY_BYTES]))


def _block_of(index: records.ChunkIndex) -> _Block:
    offset, channels = index.chunk_start_offset, index.message_index_offsets
    count = (index.message_index_length - _INDEX_HEAD_BYTES * len(channels)) // _INDEX_ENTRY_BYTES
    times = index.message_start_time, index.message_end_time
    return _Block(offset, offset + index.chunk_length, *times, max(count, 0), channels)


def _stream_of(channel: records.Channel, schemas: dict[int, records.Schema]) -> Stream:
    if not channel.schema_id:
        return Stream(channel.topic, "", "", "", channel.message_encoding)
    schema = schemas[channel.schema_id]
    text = schema.data.decode(errors="replace")
    kind = schema.name
    if schema.encoding == "ros1msg" and kind.count("/") == 1:
        kind = kind.replace("/", "/msg/")
    return Stream(channel.topic, kind, text, schema.encoding, channel.message_encoding)


def _messages_in(block: bytes) -> list[records.Message]:
    source, messages = io.BytesIO(block), []
    reader = StreamReader(source, skip_magic=True, emit_chunks=True).records
    while source.tell() < len(block):
        record = next(reader, None)
        if record is None:
            raise McapError("a footer among the messages")
        inner = breakup_chunk(record, True) if isinstance(record, records.Chunk) else [record]
        messages += [each for each in inner if isinstance(each, records.Message)]
    return messages
