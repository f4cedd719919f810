"""Serves the page, and follows the graph for as long as a page is open."""

import os
import subprocess
import sys
import time
from typing import Any, Protocol

from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.live.board import Board
from fsai_sim.nodes.live.controls import Call, Controls
from fsai_sim.nodes.live.server import PageServer
from fsai_sim.nodes.viz.sampler import Sampler
from fsai_sim.support.errors import InputError

_BROWSER_STARTS_S = 30.0
# Together less than the 5 s after which `ros2 launch` ends a node by other means.
_RESULT_S, _LAST_FRAME_S, _LATE_BROWSER_S = 1.0, 0.5, 3.0


class Feed(Protocol):
    """From one kind of launch to the items that pages/live.js reads."""

    inputs: list[topics.Topic]
    calls: dict[str, Call]

    def scene(self) -> dict[str, Any]:
        """What never changes."""

    def news(self, sampler: Sampler, controls: Controls, is_last: bool) -> dict[str, Any]:
        """What has changed, and is due or `is_last`."""

    def ending(self) -> dict[str, Any] | None:
        """None while the result has yet to be written."""


class LiveView:
    def __init__(self, node: SimNode, sampler: Sampler, port: object, browser: object) -> None:
        if type(port) is not int or not 0 <= port <= 65535:
            raise InputError(f"port: expected a number from 0 to 65535, not {port!r}")
        self.feed: Feed | None = None
        self._sampler, self._board, self._controls = sampler, Board(), Controls(node)
        self._has_scene, self._shown = False, dict[str, Any]()
        address = PageServer(port, self._board, self._controls.ask).address
        print(f"live view: {address}", flush=True)
        self._expected_until = time.monotonic() + _BROWSER_STARTS_S if browser else 0.0
        if browser:
            _open_in_browser(address)

    def update(self, is_last: bool = False) -> bool:
        """Once a frame. Returns whether anyone watches."""
        if not (feed := self.feed):
            return False
        self._controls.send(feed.calls)
        is_watched = bool(self._board.pages) or self._expects_page
        self._sampler.follow(feed.inputs if is_watched else ())
        if is_watched:
            items = feed.news(self._sampler, self._controls, is_last)
            if not self._has_scene:
                items["scene"], self._has_scene = feed.scene() | {"actions": list(feed.calls)}, True
            if self._shown != self._controls.shown:
                items["controls"] = self._shown = dict(self._controls.shown)
            self._board.post(items)
        return is_watched

    def close(self) -> None:
        """A page keeps the last picture and the result. With none open, nothing is waited for."""
        if self.feed and self.update(is_last=True):
            deadline = time.monotonic() + _RESULT_S
            while (ending := self.feed.ending()) is None and time.monotonic() < deadline:
                time.sleep(0.05)
            self._board.post({"end": ending or {}})
            is_late = self._expects_page and not (ending or {}).get("interrupted")
            self._board.close(_LATE_BROWSER_S if is_late else _LAST_FRAME_S, is_late)

    @property
    def _expects_page(self) -> bool:
        return not self._board.has_had_page and time.monotonic() < self._expected_until


def _open_in_browser(address: str) -> None:
    """In a process of its own, as some browsers do not return, and Ctrl-C must spare it."""
    # With TERM a text browser may be chosen; ROS's libraries can break a graphical one.
    kept = {k: v for k, v in os.environ.items() if k not in ("TERM", "LD_LIBRARY_PATH")}
    subprocess.Popen(
        [sys.executable, "-m", "webbrowser", "-t", address],
        env=kept,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
