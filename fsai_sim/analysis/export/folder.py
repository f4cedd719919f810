"""An export's files, which get their names only when all are whole."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from mmap import mmap
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Literal

import msgspec

from fsai_sim.support.files import set_aside, write_whole

MANIFEST = ".fsai_export.json"


class _Manifest(msgspec.Struct):
    """Tells an export's own files from the user's."""

    format: Literal[1]
    crc32: dict[str, int]  # by the file's path within the folder


class UnnamedFiles:
    """They wait on the disk without names, so an export that is killed leaves nothing behind."""

    def __init__(self, folder: Path, opened: ExitStack) -> None:
        self._folder, self._opened = folder, opened
        self._tables: dict[str, IO[str]] = {}
        # The frames are too many to keep open, so they follow each other in one file.
        self._frames = opened.enter_context(TemporaryFile(dir=folder))  # noqa: SIM115
        self._starts: dict[str, int] = {}
        self.sums: dict[str, int] = {}

    def table(self, name: str) -> IO[str]:
        self._tables[name] = self._opened.enter_context(
            TemporaryFile("w+", encoding="utf-8", newline="", dir=self._folder)  # noqa: SIM115
        )
        return self._tables[name]

    def add(self, name: str, content: bytes) -> None:
        self._starts[name], self.sums[name] = self._frames.tell(), zlib.crc32(content)
        self._frames.write(content)

    def publish(self) -> None:
        """Each frees its room on the disk as it goes. The tables list the frames, so come last."""
        contents = {}
        for name, table in self._tables.items():
            table.flush()
            contents[name] = self._opened.enter_context(mmap(table.fileno(), 0))
            self.sums[name] = zlib.crc32(contents[name])
        write_whole(self._folder / MANIFEST, msgspec.json.encode(_Manifest(1, self.sums)))
        for name, start in reversed(self._starts.items()):
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._frames.seek(start)
            write_whole(self._folder / name, self._frames.read())
            self._frames.truncate(start)
        for name, content in contents.items():
            write_whole(self._folder / name, content)
            content.close()
            self._tables[name].close()


@contextmanager
def replacing_export(folder: Path) -> Iterator[UnnamedFiles]:
    """The files of an earlier export are set aside meanwhile, and removed if this one succeeds."""
    earlier = _earlier_files(folder)
    with ExitStack() as opened:
        with set_aside(*(path for path in earlier if path.suffix != ".previous")):
            yield (files := UnnamedFiles(folder, opened))
        for path in earlier:
            path.unlink(missing_ok=True)
        parents = {parent for path in earlier for parent in path.relative_to(folder).parents[:-1]}
        for parent in sorted(parents, reverse=True):
            with suppress(OSError):  # it holds a file of the user's
                (folder / parent).rmdir()
        files.publish()


def _earlier_files(folder: Path) -> list[Path]:
    """Those that an export wrote and nobody has changed, also if a killed one set them aside."""
    try:
        sums = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest).crc32
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return [
        path
        for name, expected in sums.items()
        if not (Path(name).is_absolute() or ".." in Path(name).parts)
        for path in (folder / name, folder / f"{name}.previous")
        if path.is_file() and _crc32_of(path) == expected
    ]


def _crc32_of(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total
