"""For a person at a terminal: a line of progress, and what to try next."""

import os
import shlex
import time
from contextlib import suppress

from fsai_sim.support.signals import LAUNCHER_VARIABLE

COMMAND_VARIABLE = "FSAI_COMMAND"  # how the user calls the `fsai` command, if otherwise
_REDRAW_S = 0.1
_ERASE = "\r\x1b[K"


class ProgressLine:
    """On the launcher's terminal, since `ros2 launch` gives its nodes pipes."""

    def __init__(self) -> None:
        self._terminal: int | None = None
        self._drawn_at = 0.0
        output = f"/proc/{os.environ.get(LAUNCHER_VARIABLE, 'self')}/fd/1"
        with suppress(OSError):
            if os.readlink(output).startswith("/dev/") and os.environ.get("TERM") != "dumb":
                # Not blocking, so that a terminal that is stopped (Ctrl-S) does not stop the race.
                self._terminal = os.open(output, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        if self._terminal is not None and not os.isatty(self._terminal):
            self.close()

    @property
    def is_due(self) -> bool:
        return self._terminal is not None and time.monotonic() - self._drawn_at >= _REDRAW_S

    def show(self, text: str) -> None:
        """The cursor goes back to the start, so that a warning overwrites the line."""
        self._drawn_at = time.monotonic()
        if self._terminal is not None:
            with suppress(OSError):
                width = os.get_terminal_size(self._terminal).columns or 80
                os.write(self._terminal, f"{_ERASE}{text[: width - 1]}\r".encode())

    def erase(self) -> None:
        if self._drawn_at:
            self.show("")
            self._drawn_at = 0.0

    def close(self) -> None:
        self.erase()
        if self._terminal is not None:
            os.close(self._terminal)
            self._terminal = None


def command_text(words: list[str]) -> str:
    """`fsai` with these arguments, for a shell."""
    return shlex.join([os.environ.get(COMMAND_VARIABLE, "fsai"), *words])


def suggest(*steps: tuple[str, list[str]]) -> None:
    """Each step is its purpose, and the arguments of `fsai`."""
    lines = [f"  {purpose:<18}{command_text(words)}" for purpose, words in steps]
    print("\nNext:", *lines, sep="\n", flush=True)
