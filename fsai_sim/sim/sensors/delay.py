"""The schedule and the delay that every sensor shares."""

from collections import deque
from typing import Generic, TypeVar

from fsai_sim.support.clock import Schedule

_Frame = TypeVar("_Frame")


class Delayed(Generic[_Frame]):
    """A sensor's frames, on their way to the driver."""

    def __init__(self, schedule: Schedule) -> None:
        self.next_capture = 0
        self.newest: _Frame | None = None  # that has been delivered
        self._schedule = schedule
        self._in_flight: deque[tuple[int, _Frame]] = deque()

    def capture(self, tick: int, frame: _Frame) -> None:
        self._in_flight.append((tick + self._schedule.delay, frame))
        self.next_capture = self._schedule.next_capture(tick)

    def deliver(self, tick: int) -> bool:
        """Makes the next frame the newest, if it has arrived."""
        if has_arrived := bool(self._in_flight) and self._in_flight[0][0] <= tick:
            self.newest = self._in_flight.popleft()[1]
        return has_arrived

    def newest_at(self, tick: int) -> _Frame | None:
        while self.deliver(tick):
            pass
        return self.newest
