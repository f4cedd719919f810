"""What the two visualizers share: a frame rate, and the live view."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from fsai_sim.nodes.base import POLL_S, SimNode
from fsai_sim.nodes.live.view import Feed, LiveView
from fsai_sim.nodes.viz.sampler import Sampler

_FRAME_S = 0.05
_MOST_MESSAGES = 30  # in a frame: a fast graph always has another


class DisplayNode(SimNode):
    own_parameters = "port", "browser", "run_folder", "replay", "pace"

    def make_executor(self) -> SingleThreadedExecutor:
        """One that queues nothing for the messages that are skipped."""
        return SingleThreadedExecutor()

    @property
    def run_folder(self) -> Path | None:
        given = self.given_parameters().get("run_folder")
        return Path(given) if given else None

    @contextmanager
    def serving(self) -> Iterator[None]:
        """The live view, if the node was given a port."""
        self.sampler, self._page_sampler = Sampler(self), Sampler(self)
        given = self.given_parameters()
        self._view = None
        if "port" in given:
            self._view = LiveView(self, self._page_sampler, given["port"], given.get("browser"))
        try:
            yield
        finally:
            if self._view:
                self._receive()
                self._view.close()

    def show_frames(self, draw_markers: Callable[[], bool], feed: Feed) -> None:
        """`draw_markers` says whether anyone subscribes to them."""
        if self._view:
            self._view.feed = feed
        while not self.stop.requested:
            began = time.monotonic()
            self._receive()
            has_page = self._view and self._view.update()
            period_s = _FRAME_S if draw_markers() or has_page else POLL_S
            time.sleep(max(began + period_s - time.monotonic(), _FRAME_S / 2))

    def _receive(self) -> None:
        for _ in range(_MOST_MESSAGES):
            before = self.sampler.received + self._page_sampler.received
            self.handle_one(0.0)
            if self.sampler.received + self._page_sampler.received == before:
                return
