"""Serves the page, and follows the graph for as long as a page is open."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, Protocol

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.live.board import Board
from fsai_sim.nodes.live.controls import Call, Controls
from fsai_sim.nodes.live.driven_line import DrivenLine
from fsai_sim.nodes.live.presence import Presence
from fsai_sim.nodes.live.server import PageServer
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.viz.sampler import Reader
from fsai_sim.support.errors import InputError

_BROWSER_STARTS_S = 30.0
_RELOAD_S = 3.0  # for which a page that has closed still counts as open
_ENDS_S = 1.0  # after that, a launch that waited only for its page has ended
# Together less than the 5 s after which `ros2 launch` ends a node by other means.
_RESULT_S, _LAST_FRAME_S, _LATE_BROWSER_S = 1.0, 0.5, 3.0


class Feed(Protocol):
    """From one kind of launch to the items that pages/live.js reads."""

    inputs: list[topics.Topic]
    calls: dict[str, Call]

    def scene(self) -> dict[str, Any]:
        """What never changes."""

    def news(self, reader: Reader, controls: Controls, is_last: bool) -> dict[str, Any]:
        """What has changed, and is due or `is_last`."""

    def ending(self) -> dict[str, Any] | None:
        """None while the result has yet to be written."""


class LiveView:
    def __init__(self, node: SimNode, reader: Reader, port: object, browser: object) -> None:
        if type(port) is not int or not 0 <= port <= 65535:
            raise InputError(f"port: expected a number from 0 to 65535, not {port!r}")
        self._reader, self._board, self._controls = reader, Board(), Controls(node)
        self._feed: Feed | None = None
        self._shown: dict[str, Any] = {}
        self._line, self._presence, self._open_until = DrivenLine(), Presence(node), 0.0
        address = self._address = PageServer(port, self._board, self._controls.ask).address
        self._has_told_of_pause = False
        print(f"live view: {address}", flush=True)
        self._opener = _open_in_browser(address) if browser else None
        self._expected_until = time.monotonic() + _BROWSER_STARTS_S

    @property
    def is_watched(self) -> bool:
        return bool(self._board.pages) or self._expects_page

    def update(self, make_feed: Callable[[], Feed]) -> None:
        """Once a frame."""
        if self._board.pages:
            self._open_until, self._has_told_of_pause = time.monotonic() + _RELOAD_S, False
        is_open = time.monotonic() < self._open_until
        self._presence.tell(is_open)
        if self._shown.get("paused") and time.monotonic() > self._open_until + _ENDS_S:
            self._tell_of_pause()
        if not (is_open or self.is_watched or self._controls.is_asked):
            self._reader.follow(())
            return
        if not self._feed:
            self._feed = make_feed()
            self._controls.offer(self._feed.calls)
            self._board.post({"scene": self._feed.scene() | {"actions": list(self._feed.calls)}})
        self._reader.follow(self._feed.inputs)
        self._controls.send()
        self._board.post(self._news(self._feed, is_last=False))

    def _tell_of_pause(self) -> None:
        if not self._has_told_of_pause:
            self._has_told_of_pause = True
            advice = f"open {self._address} and press Play, or press Ctrl-C"
            print(f"the live view was closed while paused: {advice}", flush=True)

    def _news(self, feed: Feed, is_last: bool) -> dict[str, Any]:
        items = feed.news(self._reader, self._controls, is_last)
        if "car" in items:
            items |= self._line.follow(items["car"])
        shown = self._controls.shown | {"takesKeys": not is_last and self._controls.takes_keys}
        if self._shown != shown:
            items["controls"] = self._shown = shown
        return items

    def close(self) -> None:
        """A page keeps the last picture and the result."""
        if not (feed := self._feed):
            return
        deadline = time.monotonic() + _RESULT_S
        while (ending := feed.ending()) is None and time.monotonic() < deadline:
            time.sleep(0.05)
        self._board.post(self._news(feed, is_last=True) | {"end": ending or {}})
        is_late = self._expects_page and not (ending or {}).get("interrupted")
        self._board.close(_LATE_BROWSER_S if is_late else _LAST_FRAME_S, is_late)

    @property
    def _expects_page(self) -> bool:
        if not self._opener or self._opener.poll():  # it found no browser
            return False
        return not self._board.has_had_page and time.monotonic() < self._expected_until


def _open_in_browser(address: str) -> "subprocess.Popen[bytes]":
    """In a process of its own, as some browsers do not return, and Ctrl-C must spare it."""
    # With TERM a text browser may be chosen; ROS's libraries can break a graphical one.
    kept = {k: v for k, v in os.environ.items() if k not in ("TERM", "LD_LIBRARY_PATH")}
    program = "import sys, webbrowser; sys.exit(not webbrowser.open_new_tab(sys.argv[1]))"
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", program, address],  # -S: a .pth file may set the path
        env=kept,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
