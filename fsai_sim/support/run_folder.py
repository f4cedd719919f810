"""What the folders of races, city runs, sweeps and training runs have in common."""

import fcntl
import itertools
import os
import re
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

import msgspec

from fsai_sim.support.errors import InputError, prefix_errors, writing_to
from fsai_sim.support.files import read_text, write_whole
from fsai_sim.support.settings import Settings, settings_text


class _Versioned(Protocol):
    @property
    def format(self) -> int: ...


_Stored = TypeVar("_Stored", bound=_Versioned)
_held: dict[Path, Callable[[], object]] = {}  # this process's locks, and what ends each


class File:
    """A class attribute that gives the path of one file in the folder."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, folder: "Folder", _: type) -> Path:
        return folder.path / self._name


class Folder:
    stale: ClassVar[tuple[str, ...]] = ()  # patterns of what a new run removes; the rest is left
    if_taken: ClassVar[str] = "choose another folder, or overwrite with --force (force:=true)"
    writer: ClassVar[str] = "run"
    config = File("config.yaml")

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()

    @classmethod
    def default_names(cls, name: str) -> Iterator[str]:
        stem = f"{datetime.now():%Y%m%d-%H%M%S}-{re.sub(r'[^A-Za-z0-9_]+', '-', name)[:60]}"
        return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))

    @classmethod
    def is_resumable(cls, path: Path) -> bool:
        """Whether it holds a run that goes on without being told to."""
        return False

    @classmethod
    def new_path(cls, name: str) -> Path:
        """Under runs/. It is made at once, as another run may begin in the same second."""
        with prefix_errors("runs"):
            Path("runs").mkdir(exist_ok=True)
            for path in (Path("runs", each) for each in cls.default_names(name)):
                try:
                    path.mkdir()
                except FileExistsError:
                    if not cls.is_resumable(path):
                        continue
                break
        return path

    def claim(self, force: bool) -> None:
        """Make the folder, or check that it may be written in."""
        with prefix_errors(self.path):
            if self.path.is_file():
                raise InputError("is a file, not a folder")
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()) and not (force or self.is_resumable(self.path)):
                raise InputError(f"is not empty; {self.if_taken}")
            self._lock()

    def release(self) -> None:
        """Another process may now take it. This also happens when the object is gone."""
        if unlock := _held.pop(self.path.resolve(), None):
            unlock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For the length of a run."""
        try:
            with writing_to(self.path):
                yield
        finally:
            self.release()

    def _lock(self) -> None:
        """The lock is on the folder itself, so that a kill leaves nothing behind."""
        self.release()
        descriptor = os.open(self.path, os.O_RDONLY)
        _held[self.path.resolve()] = weakref.finalize(self, os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
            raise InputError(f"another {self.writer} is running in it") from None
        except OSError:  # some clusters' file systems have no locks
            pass

    def clear(self, source: str = "") -> None:
        """Remove an earlier run's files, but never `source`, a file that this run reads."""
        with prefix_errors(self.path):
            for old in [old for pattern in self.stale for old in self.path.glob(pattern)]:
                if Path(source) != old.resolve():
                    shutil.rmtree(old) if old.is_dir() else old.unlink()

    def write(self, file: Path, text: str, source: str = "") -> None:
        """Unless the file is `source`, the user's own."""
        with prefix_errors(self.path):
            if Path(source) != file.resolve():
                write_whole(file, text)

    def _keep_before_reset(self, counted: Path, *others: Path) -> None:
        """Numbers them after the earlier copies of the first, which every attempt leaves."""
        resets = len(list(self.path.glob(f"{counted.stem}.before_reset_*"))) + 1
        for file in counted, *others:
            if file.exists():
                file.rename(file.with_suffix(f".before_reset_{resets}{file.suffix}"))

    def write_config(self, settings: Settings) -> None:
        self.write(self.config, settings_text(settings))


def read_versioned(path: Path, model: type[_Stored], version: int) -> _Stored:
    """A JSON file whose `format` must be `version`."""
    with prefix_errors(path):
        try:
            stored = msgspec.json.decode(read_text(path), type=model)
        except msgspec.DecodeError as error:
            raise InputError(str(error)) from None
        if stored.format != version:
            raise InputError(f"format {stored.format} is not one that this release reads")
        return stored
