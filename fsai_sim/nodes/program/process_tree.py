"""A process's descendants, and whether any of them has work to do, from Linux's /proc."""

import os
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_LIST_S = 0.25  # between looks for new processes and threads
_AT_WORK = b"R", b"D"  # running or waiting for a core; waiting for the disk


def descendants(ancestor: int) -> list[int]:
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has just ended
            parent = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()[1]
            children[int(parent)].append(int(name))
    found = list(children[ancestor])
    for process in found:
        found += children[process]
    return found


class Activity:
    """Of the descendants of a process. A message on loopback wakes its reader as it is sent."""

    def __init__(self, ancestor: int) -> None:
        self._ancestor, self._listed_at = ancestor, -_LIST_S
        self._clocks: list[int] = []
        self._theirs: list[int] = []
        self._ours: list[int] = []

    def is_idle(self) -> bool:
        if time.monotonic() - self._listed_at > _LIST_S:
            self._list()
        try:
            # A thread that ran during the look may have woken one that had been looked at.
            before = self._processor_times()
            return _all_sleep(self._theirs) and self._processor_times() == before
        except OSError:  # one has ended
            self._list()
            return False

    def has_delivered(self) -> bool:
        """Whether this process's other threads have queued all that was sent to it."""
        try:
            return _all_sleep(self._ours)
        except OSError:
            self._list()
            return False

    def _processor_times(self) -> list[int]:
        return [time.clock_gettime_ns(clock) for clock in self._clocks]

    def _list(self) -> None:
        for file in self._theirs + self._ours:
            os.close(file)
        processes = descendants(self._ancestor)
        self._clocks = [~process << 3 | 2 for process in processes]  # as clock_getcpuclockid
        self._theirs = [file for process in processes for file in _thread_files(process)]
        self._ours, self._listed_at = _thread_files(os.getpid()), time.monotonic()


def _thread_files(process: int) -> list[int]:
    files = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{process}/task"):
            if int(thread) != threading.get_native_id():
                files.append(os.open(f"/proc/{process}/task/{thread}/stat", os.O_RDONLY))
    return files


def _all_sleep(threads: list[int]) -> bool:
    return not any(os.pread(file, 48, 0).rpartition(b") ")[2][:1] in _AT_WORK for file in threads)
