"""The schedule and the delay that every sensor shares."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from fsai_sim.support.clock import Schedule
from fsai_sim.vehicle.state import CarState

_Frame = TypeVar("_Frame")


class Delayed(Generic[_Frame]):
    def __init__(self, schedule: Schedule, capture: Callable[[CarState], _Frame]) -> None:
        self._is_due, self._delay = schedule.is_due, schedule.delay
        self._capture = capture
        self._in_flight: deque[tuple[int, _Frame]] = deque()
        self._delivered: _Frame | None = None

    def step(self, car: CarState) -> _Frame | None:
        """Call once a tick. Returns the newest frame that has been delivered."""
        tick, in_flight = car.tick, self._in_flight
        if self._is_due(tick):
            in_flight.append((tick + self._delay, self._capture(car)))
        while in_flight and in_flight[0][0] <= tick:
            self._delivered = in_flight.popleft()[1]
        return self._delivered
