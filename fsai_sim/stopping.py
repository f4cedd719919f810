"""Being asked to stop, by a signal or by the end of the launcher."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

LAUNCHER_VARIABLE = "FSAI_LAUNCHER_PID"


class Stopped(BaseException):
    """The process was asked to end."""


class StopRequest:
    """Ctrl-C only sets a flag: it can arrive twice, and must not cut a file short."""

    def __init__(self) -> None:
        self._signalled = self._interruptible = False
        self._launcher = os.environ.get(LAUNCHER_VARIABLE)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)

    @property
    def requested(self) -> bool:
        orphaned = self._launcher is not None and os.getppid() != int(self._launcher)
        return self._signalled or orphaned

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Around a user's code, which may never come back to look at the flag."""
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False

    def _on_signal(self, *_: object) -> None:
        self._signalled = True
        if self._interruptible:
            raise Stopped
