"""Runs a command, and ends all that it started once its own input closes.

The input also closes when the simulator is killed, so nothing is left running. It exits with the
command's status, or 128 and the number of the signal that ended it.
"""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

from fsai_sim.nodes.program.process_tree import descendants

_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
_GRACE_S = {signal.SIGINT: 3.0, signal.SIGTERM: 1.0, signal.SIGKILL: 1.0}


class Keeper:
    def __init__(self, words: list[str]) -> None:
        self.status = 0
        self._leader = os.posix_spawnp(
            words[0],
            words,
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setpgroup=0,
            setsigdef=[signal.SIGINT, signal.SIGPIPE],
        )

    def has_processes(self) -> bool:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._leader:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.status = code if code >= 0 else 128 - code
        except ChildProcessError:
            return False
        return True

    def end_all(self) -> None:
        for number, grace_s in _GRACE_S.items():
            deadline = time.monotonic() + grace_s
            for process in descendants(os.getpid()):
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(process, number)
            while self.has_processes() and time.monotonic() < deadline:
                time.sleep(0.01)


def main(words: list[str]) -> int:
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda signalled, _: sys.exit(128 + signalled))
    try:
        keeper = Keeper(words)
    except OSError as error:
        print(f"{words[0]}: {error.strerror}")
        return 126
    try:
        # A script that succeeds may leave its nodes running.
        while keeper.has_processes() and not keeper.status:
            if select.select([sys.stdin], [], [], 0.05)[0]:
                break
    finally:
        keeper.end_all()
    return keeper.status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
