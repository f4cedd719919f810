"""The serialised messages of a bag, read from its files so that metadata.yaml may be lost."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import zstandard

from fsai_sim.analysis.bags.mcap_file import McapFile
from fsai_sim.analysis.bags.records import Record, StorageFile, Stream, Warn, cut_short, joined
from fsai_sim.analysis.bags.ros1_file import Ros1File
from fsai_sim.analysis.bags.sqlite_file import SqliteFile
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import refuse_lfs_pointer
from fsai_sim.support.signals import scratch_folder

_STORAGE = re.compile(r"\.(mcap|db3)(\.zstd)?$")
_KINDS: dict[str, Callable[[Path, Warn], StorageFile]] = {
    ".mcap": McapFile,
    ".db3": SqliteFile,
    ".bag": Ros1File,
}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PART = re.compile(r".*_(\d+)\.(mcap|db3)(\.zstd)?")


def storage_files(path: Path) -> list[Path]:
    """Those of a bag, of a run folder's bag, or the one file given; in recorded order."""
    path.stat()
    folder = path.parent if path.name == "metadata.yaml" else path
    folder = folder / "bag" if (folder / "bag").is_dir() else folder
    files = [
        f for f in (folder.iterdir() if folder.is_dir() else [path]) if _STORAGE.search(f.name)
    ]
    files = files or [
        f
        for f in (folder.iterdir() if folder.is_dir() else [path])
        if f.suffix == ".bag" and f.is_file()
    ]
    if not files:
        raise InputError("not a bag: expected a .mcap, .db3 or .bag file, or a folder of those")
    return sorted(files, key=lambda file: (len(file.name), file.name))


class Storage:
    def __init__(self, path: Path, warn: Warn) -> None:
        self._warn, files = warn, storage_files(path)
        numbers = [int(part[1]) for file in files if (part := _PART.fullmatch(file.name))]
        for number, following in itertools.pairwise(numbers):
            if following > number + 1:
                warn(f"its file number {number + 1} is missing, and so are the messages in it")
        self._files: dict[Path, StorageFile] = {}
        for file in files:
            with self._unpacked(file) as plain:
                self._files[file] = _KINDS[plain.suffix](plain, warn)
        self.streams = {stream for each in self._files.values() for stream in each.streams.values()}

    def records(
        self, wanted: Callable[[Stream], bool], by_time: bool = True, from_ns: int = 0
    ) -> Iterator[Record]:
        """By their time of recording, or as they were written."""

        def read(file: Path, contents: StorageFile) -> Iterator[Record]:
            if numbers := {n for n, stream in contents.streams.items() if wanted(stream)}:
                with self._unpacked(file) as plain:
                    yield from contents.read(plain, numbers, by_time, from_ns)

        parts = [(each.start_ns, partial(read, file, each)) for file, each in self._files.items()]
        for stream, time, data in joined(parts, by_time):
            if data.startswith(_ZSTD_MAGIC):  # `--compression-mode message`
                with suppress(zstandard.ZstdError):  # it will not decode either, which is told
                    data = zstandard.ZstdDecompressor().stream_reader(data).read()
            yield stream, time, data

    @contextmanager
    def _unpacked(self, file: Path) -> Iterator[Path]:
        with file.open("rb") as source:
            refuse_lfs_pointer(source.read(100))
        if file.suffix != ".zstd":
            yield file
            return
        with scratch_folder() as scratch:
            with file.open("rb") as packed, (scratch / file.stem).open("wb") as plain:
                try:
                    zstandard.ZstdDecompressor().copy_stream(packed, plain)
                except zstandard.ZstdError:
                    self._warn(cut_short(file))
            yield scratch / file.stem
