"""Being asked to stop, by a signal or by the end of the launcher.

An exception from a signal's handler is unsafe inside a kernel: numba turns it into a SystemError,
or drops it and returns a broken value. So a signal sets a flag, or ends the process outright.
"""

import atexit
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

LAUNCHER_VARIABLE = "FSAI_LAUNCHER_PID"
RELAUNCH_VARIABLE = "FSAI_CAN_RELAUNCH"  # set by a launcher that heeds `Graph.changes`
_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
_PATIENCE_S = 1.0
_Answer = TypeVar("_Answer")
_scratch_folders: set[str] = set()


class Stopped(BaseException):
    """The process was asked to end."""


def end_outright_on_ctrl_c() -> None:
    """For as long as the process has nothing to save."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end_outright)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, removed also when Ctrl-C ends the process outright."""
    with tempfile.TemporaryDirectory() as name:
        _scratch_folders.add(name)
        try:
            yield Path(name)
        finally:
            _scratch_folders.remove(name)


def _end_outright(number: int, _: object) -> None:
    for name in _scratch_folders:
        shutil.rmtree(name, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


class StopRequest:
    """Ctrl-C only sets a flag: it can arrive twice, and must not cut a file short."""

    def __init__(self) -> None:
        self._signalled = self._interruptible = False
        self._launcher = os.environ.get(LAUNCHER_VARIABLE)
        for number in _SIGNALS:
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, self._on_signal)
        # Python restores the default handlers as it exits, where a second Ctrl-C would kill it.
        atexit.register(_ignore_signals)

    @property
    def requested(self) -> bool:
        orphaned = self._launcher is not None and os.getppid() != int(self._launcher)
        return self._signalled or orphaned

    def interruptible(self, function: Callable[..., _Answer], *arguments: object) -> _Answer:
        """Calls a user's code, which may never come back to look at the flag.

        After a signal it raises `Stopped`: when that code returns, or into it if it does not.
        """
        try:
            self._interruptible = True
            if self._signalled:
                raise Stopped
            return function(*arguments)
        finally:
            self._interruptible = False
            if self._signalled:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise Stopped from None

    def _on_signal(self, *_: object) -> None:
        is_first, self._signalled = not self._signalled, True
        if is_first and self._interruptible:
            sys.unraisablehook = _report_unless_stopped
            signal.signal(signal.SIGALRM, self._on_overdue)
            signal.setitimer(signal.ITIMER_REAL, _PATIENCE_S, _PATIENCE_S)

    def _on_overdue(self, *_: object) -> None:
        if self._interruptible:
            raise Stopped


def _report_unless_stopped(lost: "sys.UnraisableHookArgs") -> None:
    """A compiler's callback or a finaliser cannot pass `Stopped` on; the next alarm tries again."""
    if lost.exc_type is not Stopped:
        sys.__unraisablehook__(lost)


def _ignore_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
