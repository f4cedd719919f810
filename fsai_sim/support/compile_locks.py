"""What the processes that share a cache of kernels know of each other's compiling."""

import fcntl
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from numba import njit
from numba.core import event

from fsai_sim.support.startup import COMMAND_VARIABLE

_NOTICE = "compiling the simulator's kernels: only their first use waits for this"
_PASSING_OVER = threading.Event()
_WAIT_EVENT = "fsai_sim:kernel_wait"
# A kernel's callees compile within it, so two threads could each hold a lock that the other needs.
_ONE_THREAD = threading.RLock()


@cache
def cache_folder() -> Path:
    """Beside the kernels, wherever numba finds that it may write them."""
    return Path(njit(cache=True)(lambda: None).stats.cache_path)


def one_process_at_a_time(kernel: Any, compile_it: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The second process to want a kernel waits, and then finds it in the cache."""

    def compile_in_turn(signature: Any) -> Any:
        with (
            event.trigger_event(_WAIT_EVENT),
            _ONE_THREAD,
            _locked(_name_of(kernel), fcntl.LOCK_EX),
            ExitStack() as until_compiled,
            event.install_listener("numba:compile", _CacheMiss(kernel, until_compiled)),
        ):
            return compile_it(signature)

    return compile_in_turn


class _CacheMiss(event.Listener):  # type: ignore[misc]
    """numba sends its compile event only for a kernel that it could not load."""

    def __init__(self, kernel: Any, until_compiled: ExitStack) -> None:
        self._kernel, self._until_compiled = kernel, until_compiled

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func is self._kernel:
            self._until_compiled.enter_context(compiling())

    def on_end(self, _: Any) -> None:
        pass


def pass_over_busy_kernels() -> None:
    """For a process that only fills the cache: from now on, it has better to do than wait."""
    _PASSING_OVER.set()


def may_pass_over(kernel: Any) -> bool:
    return _PASSING_OVER.is_set() and _is_held(_name_of(kernel))


@contextmanager
def compiling() -> Iterator[None]:
    """Tells the user, and any process that is about to time out."""
    _say_once()
    with _locked("compiling", fcntl.LOCK_SH) as file:
        try:
            yield
        finally:
            os.utime(file.fileno())


def has_timed_out(waited_s: float, limit_s: float) -> bool:
    """For a wait on another process, which counts only from when the last kernel was compiled."""
    if waited_s <= limit_s:
        return False
    if _is_held("compiling"):
        return False
    return abs(time.time() - _path("compiling").stat().st_mtime) > limit_s


class _AlarmPause(event.Listener):  # type: ignore[misc]
    _depth, _left_s = 0, 0.0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._left_s = signal.setitimer(signal.ITIMER_REAL, 0)[0]

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            signal.setitimer(signal.ITIMER_REAL, self._left_s)


def pause_alarm_while_compiling() -> None:
    """From now on. It also stands still while this process waits for another's kernel."""
    pause = _AlarmPause()
    for kind in ("numba:compiler_lock", _WAIT_EVENT):
        event.register(kind, pause)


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


def _is_held(name: str) -> bool:
    with _open(name) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


def _name_of(kernel: Any) -> str:
    return f"{kernel.__module__}.{kernel.__qualname__}"


def _path(name: str) -> Path:
    return cache_folder() / f"{name}.lock"


def _open(name: str) -> IO[str]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    return _path(name).open("a+", encoding="utf-8")
