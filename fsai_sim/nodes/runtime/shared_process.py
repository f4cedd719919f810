"""Several nodes in one process and one thread. One runs, and while it waits the rest take turns."""

import ctypes
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from fsai_sim.nodes.runtime.distribution import fastest_executor
from fsai_sim.nodes.runtime.exchange import Exchange
from fsai_sim.support.signals import Stopped

# A node's work. Where it would wait for a message, it yields the longest that it can wait, in s.
Turns = Generator[float, None, None]
_LOOK_S = 0.05  # between looks for publishers in other processes
_POLL_S = 0.01  # between looks for their messages and calls, while there is other work
_SET_TIMER_SLACK = 29  # PR_SET_TIMERSLACK


class SharedProcess:
    """The executor of all its nodes."""

    def __init__(self) -> None:
        # Linux rounds each wait up by 50 µs, even the executor's wait of no time at all.
        ctypes.CDLL(None).prctl(_SET_TIMER_SLACK, 1, 0, 0, 0)
        self.exchange = Exchange()
        self._executor = fastest_executor()
        self._turns: list[Turns] = []
        self._look_at = self._poll_at = 0.0

    def add_node(self, node: Any) -> None:
        self._executor.add_node(node)

    def shutdown(self) -> None:
        self._executor.shutdown()

    @contextmanager
    def taking_turns(self, nodes: Sequence[Turns]) -> Iterator[None]:
        """They start in this order and end in it, and the first to finish stops the process."""
        with ExitStack() as stack:
            for turns in reversed(nodes):
                stack.enter_context(closing(turns))
            stack.callback(self._turns.clear)
            for turns in nodes:
                next(turns)
            self._turns += nodes
            yield

    def spin_once(self, timeout_sec: float) -> None:
        queue, now = self.exchange.queue, time.monotonic()
        if now >= self._look_at:
            self._look_at = now + _LOOK_S
            self.exchange.connect_outside_publishers()
        if not queue:
            self._hear_outside(min(timeout_sec, self._take_turns(), _LOOK_S))
        elif now >= self._poll_at or not timeout_sec:
            self._poll_at = now + _POLL_S
            self._take_in_arrivals()
        while queue:
            self.exchange.deliver()
            self._take_turns()

    def run_queued_callbacks(self) -> None:
        """The executor's queue is in order, so they have run once a task behind them has."""
        last = self._executor.create_task(lambda: None)
        while not last.done():
            self._hear_outside(0.0)

    def _take_in_arrivals(self) -> None:
        """The executor runs one callback a call."""
        queued = 0
        while queued < (queued := len(self.exchange.queue)):
            self._hear_outside(0.0)

    def _hear_outside(self, timeout_s: float) -> None:
        """Whoever sends or calls may have just subscribed too, so subscribers are counted anew."""
        self.exchange.unheard.clear()
        self._executor.spin_once(timeout_sec=timeout_s)
        self.exchange.unheard.clear()

    def _take_turns(self) -> float:
        """Returns how long all can wait."""
        try:
            wait_s = min([next(turns) for turns in self._turns], default=_LOOK_S)
        except StopIteration:
            raise Stopped from None
        return 0.0 if self.exchange.queue else max(wait_s, 0.0)
