"""The schedule and the delay that every sensor shares."""

from collections import deque
from typing import Generic, TypeVar

from fsai_sim.sim.sensors.errors import FrameSchedule

_Frame = TypeVar("_Frame")


class Delayed(Generic[_Frame]):
    """A sensor's frames, on their way to the driver."""

    def __init__(self, schedule: FrameSchedule) -> None:
        self.next_capture = 0
        self.newest: _Frame | None = None  # that has been delivered
        self._schedule = schedule
        self._in_flight: deque[tuple[int, _Frame]] = deque()

    def capture(self, tick: int, frame: _Frame) -> None:
        self._in_flight.append((tick + self._schedule.delay, frame))
        self.next_capture = self._schedule.next_capture(tick)

    def deliver(self, tick: int) -> list[_Frame]:
        """Those that have arrived since it was last asked."""
        in_flight, arrived = self._in_flight, []
        while in_flight and in_flight[0][0] <= tick:
            self.newest = frame = in_flight.popleft()[1]
            arrived.append(frame)
        return arrived
