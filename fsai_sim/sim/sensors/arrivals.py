"""Which of a sensor's frames have arrived by a tick, for those who wait for its messages."""

from fsai_sim.sim.events.kinds import disturbs
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.sim.sensors.delay import Delayed, Stamped
from fsai_sim.sim.sensors.errors import FrameSchedule


class DisturbedArrivals:
    """It sends empty frames the way that the sensor's own go."""

    def __init__(self, schedule: FrameSchedule, timeline: Timeline, signal: str) -> None:
        self.delay, self._frames = schedule.delay, Delayed[Stamped](schedule, timeline, signal)

    def newest_delivered(self, tick: int) -> int:
        """As a schedule's. Ask in order, and only of ticks that the timeline has seen."""
        frames = self._frames
        while (capture := frames.next_capture) <= tick:
            frames.capture(capture, Stamped(capture, None))
        frames.deliver(tick)
        return frames.newest.tick if frames.newest else -1


Arrivals = FrameSchedule | DisturbedArrivals


def arrivals_of(schedule: FrameSchedule, timeline: Timeline, signal: str) -> Arrivals:
    is_disturbed = disturbs(timeline.events, signal)
    return DisturbedArrivals(schedule, timeline, signal) if is_disturbed else schedule
