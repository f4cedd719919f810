"""Keys from a terminal as they are typed. The terminal is left as it was found."""

import os
import select
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from fsai_sim.support.errors import InputError, prefix_errors


def own_terminal() -> str:
    """Its path, by which a node that is started without it can open it."""
    if not sys.stdin.isatty():
        raise InputError("driving by keyboard needs a terminal, and standard input is not one")
    return os.ttyname(sys.stdin.fileno())


@contextmanager
def reading_keys(path: str) -> Iterator[Callable[[], str]]:
    """Gives a function that returns whatever has been typed since its last call."""
    with prefix_errors(path):
        terminal = os.open(path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        if not os.isatty(terminal):
            raise InputError("is not a terminal")
    as_found = termios.tcgetattr(terminal)

    def typed() -> str:
        if not select.select([terminal], [], [], 0)[0]:
            return ""
        with suppress(BlockingIOError):
            return os.read(terminal, 1024).decode(errors="replace")
        return ""

    try:
        tty.setcbreak(terminal)
        yield typed
    finally:
        with suppress(termios.error):  # the window may have been closed
            termios.tcsetattr(terminal, termios.TCSAFLUSH, as_found)
        os.close(terminal)
