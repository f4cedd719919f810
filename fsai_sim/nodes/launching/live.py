"""The launch arguments of the live view, which every launch takes."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

from fsai_sim.nodes.launching.graph import has_display
from fsai_sim.nodes.race.manual.terminal import own_terminal
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, validate, within

LOOPBACK, USUAL_PORT = "127.0.0.1", 8642
LIVE_ARGUMENTS = {
    "live": "serve the live view, on this machine only (default: true)",
    "port": f"of the live view (default: {USUAL_PORT}, or else any that is free)",
    "browser": "open the live view (default: at a terminal, with a display and no RViz)",
}


class LiveSettings(Settings, frozen=True):
    live: bool = True
    port: Annotated[int, within(0, 65535)] = 0
    browser: bool | None = None

    def parameters(self, has_rviz: bool) -> dict[str, Path | str | float]:
        """For the visualizer."""
        is_wanted = has_display() and not has_rviz and _is_typed()
        browser = is_wanted if self.browser is None else self.browser
        return {"port": self.port, "browser": browser} if self.live else {}

    def keyboard_parameters(self) -> dict[str, Path | str | float]:
        """With a page to drive from, the keyboard node can do without a terminal."""
        return {"terminal": "" if self.live and not sys.stdin.isatty() else Path(own_terminal())}


def _is_typed() -> bool:
    """A script would wait for the page to close. Only a typed command leads its process group."""
    return os.isatty(1) and os.getpgrp() == os.getpid()


def take_live_arguments(given: dict[str, str]) -> LiveSettings:
    """Removes them. A port that is taken is refused here, before there is a run folder."""
    own = {name: given.pop(name) for name in LIVE_ARGUMENTS if name in given}
    settings = validate(own, LiveSettings)
    if settings.live and settings.port:
        try:
            socket.create_server((LOOPBACK, settings.port)).close()
        except OSError as error:
            raise refuse_port(settings.port, error) from None
    return settings


def refuse_port(port: int, error: OSError) -> InputError:
    cause = os.strerror(error.errno or 0).lower()
    return InputError(f"port: cannot listen on {port} ({cause}): choose another, or live:=false")
