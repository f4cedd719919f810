"""What the two visualizers share: a frame rate, and the live view."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from fsai_sim.nodes.live.view import Feed, LiveView
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.nodes.viz.sampler import Sampler

_RVIZ_FRAME_S = 0.05
_FRAME_S = 0.1  # the page draws the poses in between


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
        self._sampler, given = Sampler(self), self.given_parameters()
        self.reader, self._view = self._sampler.reader(), None
        if "port" in given:
            self._view = LiveView(self, self._sampler.reader(), given["port"], given.get("browser"))
        try:
            yield
        finally:
            if self._view and self._view.is_watched:
                if not self.exchange:
                    self._sampler.receive()
                self._view.close()

    def show_frames(self, draw_markers: Callable[[], bool], feed: Callable[[], Feed]) -> Turns:
        """`draw_markers` says whether anyone subscribes. `feed` is made for the first page."""
        while True:
            began = time.monotonic()
            due = began + (_RVIZ_FRAME_S if draw_markers() else _FRAME_S)
            if self._view:
                self._view.update(feed)
            if self.exchange:
                yield 0.0
                while (left_s := due - time.monotonic()) > 0:
                    yield left_s
            else:
                time.sleep(max(due - time.monotonic(), _RVIZ_FRAME_S / 2))
                self._sampler.receive()
                yield 0.0
