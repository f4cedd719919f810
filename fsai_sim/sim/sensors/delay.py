"""The schedule and the delay that every sensor shares, and what events do to them."""

from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

from fsai_sim.sim.events.kinds import disturbs
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.sim.sensors.errors import FrameSchedule

_Frame = TypeVar("_Frame")


class Stamped(NamedTuple):
    """For a value with no tick of its own."""

    tick: int
    value: Any


class Delayed(Generic[_Frame]):
    """A sensor's frames on their way to the driver, or commands on their way to the car.

    None overtakes another. No event disturbs the first, so that a driver has one by Go.
    """

    def __init__(
        self, schedule: FrameSchedule, timeline: Timeline = NO_EVENTS, signal: str = ""
    ) -> None:
        self.next_capture = 0
        self.newest: _Frame | None = None  # that has been delivered
        self._schedule, self._signal = schedule, signal
        self._timeline = timeline if disturbs(timeline.events, signal) else None
        self._held: _Frame | None = None  # the last before a freeze
        self.in_flight: deque[tuple[int, _Frame]] = deque()

    def capture(self, tick: int, frame: _Frame) -> bool:
        """Returns whether it will arrive."""
        arrival = tick + self._schedule.delay
        self.next_capture = self._schedule.next_capture(tick)
        if self._timeline:
            is_dropped, is_frozen, delay = self._timeline.disturbance(self._signal, tick)
            if is_frozen and self._held:
                frame = _restamped(self._held, tick)
            self._held = frame or self._held
            if tick and is_dropped:
                return False
            arrival += delay * bool(tick)
        self.in_flight.append((arrival, frame))
        return True

    def deliver(self, tick: int) -> list[_Frame]:
        """Those that have arrived since it was last asked."""
        in_flight, arrived = self.in_flight, []
        while in_flight and in_flight[0][0] <= tick:
            self.newest = frame = in_flight.popleft()[1]
            arrived.append(frame)
        return arrived

    def pass_on(self, tick: int, frame: _Frame) -> list[_Frame]:
        """Captures, and delivers."""
        self.capture(tick, frame)
        return self.deliver(tick)


def _restamped(frame: Any, tick: int) -> Any:
    if type(frame) is tuple:  # a camera's frame and its boxes
        return tuple(_restamped(part, tick) for part in frame)
    return frame._replace(tick=tick)
