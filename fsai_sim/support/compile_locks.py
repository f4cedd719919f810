"""What the processes that share a cache of kernels know of each other's compiling."""

import fcntl
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from numba import njit
from numba.core.compiler_lock import global_compiler_lock

from fsai_sim.support.startup import COMMAND_VARIABLE

_NOTICE = "compiling the simulator's kernels: only their first use waits for this"


@cache
def cache_folder() -> Path:
    """Beside the kernels, wherever numba finds that it may write them."""
    return Path(njit(cache=True)(lambda: None).stats.cache_path)


def one_process_at_a_time(kernel: Any, compile_it: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The second process to want a kernel waits, and then finds it in the cache."""
    name = f"{kernel.__module__}.{kernel.__name__}"

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, _locked(name, fcntl.LOCK_EX):
            return compile_it(signature)

    return compile_in_turn


@contextmanager
def compiling() -> Iterator[None]:
    _say_once()
    with _locked("compiling", fcntl.LOCK_SH) as file:
        try:
            yield
        finally:
            os.utime(file.fileno())


def seconds_since_compiling() -> float:
    """In any process. A wait for another process has timed out only if this is as long."""
    with _open("compiling") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return 0.0
        return abs(time.time() - os.fstat(file.fileno()).st_mtime)


def _say_once() -> None:
    if command := os.environ.get(COMMAND_VARIABLE):
        with _locked("said", fcntl.LOCK_EX) as file:
            file.seek(0)
            if command not in file.read():
                print(_NOTICE, file=sys.stderr, flush=True)
                print(command, file=file, flush=True)


@contextmanager
def _locked(name: str, mode: int) -> Iterator[IO[str]]:
    with _open(name) as file:
        with suppress(OSError):  # some clusters' file systems have no locks, and compile twice
            fcntl.flock(file, mode)
        yield file


def _open(name: str) -> IO[str]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    return (cache_folder() / f"{name}.lock").open("a+", encoding="utf-8")
