"""When each event begins and ends. Any two timelines agree, if they see the same control ticks."""

import math
from typing import NamedTuple

from fsai_sim.sim.events.kinds import At, Event, Events, Happened
from fsai_sim.support.clock import Schedule, to_seconds, to_ticks
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.track.corners import corners_of
from fsai_sim.track.model import Track


class Disturbance(NamedTuple):
    """Of one signal, at one tick."""

    is_dropped: bool = False
    is_frozen: bool = False
    delay: int = 0  # ticks


class _Span(NamedTuple):
    began: int
    end: float  # the first tick without it
    progress_m: float


_UNDISTURBED, _EVERY_TICK = Disturbance(), Schedule(1)


class Timeline:
    """A part of the simulator follows `active` anew whenever `changed_at` has moved on."""

    def __init__(
        self,
        events: Events = (),
        steps: Schedule = _EVERY_TICK,
        track: Track | None = None,
        nose_m: float = 0.0,
    ) -> None:
        self.events, self._steps = events, steps
        self.active: tuple[int, ...] = ()  # indices into `events`
        self.changed_at = -1
        self._lap_m = track.lane.length_m if track and track.lane.closed else math.inf
        self._spans: dict[int, _Span] = {}
        self._waiting: dict[int, tuple[float, float]] = {}  # the tick or the progress that it needs
        for index, event in enumerate(events):
            with prefix_errors(f"events[{index}].at"):
                self._waiting[index] = _trigger(event.at, track, nose_m)
        self._look_ahead()

    def see(self, tick: int, progress_m: float) -> bool:
        """The referee's progress, at each control tick at least. Returns whether it changed."""
        is_early = tick < self._next_tick and progress_m < self._next_m
        if is_early or tick <= self.changed_at or not self._steps.is_due(tick):
            return False
        for index, (at_tick, at_m) in list(self._waiting.items()):
            if tick >= at_tick or progress_m >= at_m:
                del self._waiting[index]
                for_s = self.events[index].for_s
                end = self._steps.next_capture(tick + to_ticks(for_s) - 1) if for_s else math.inf
                self._spans[index] = _Span(tick, end, progress_m)
        self.active = tuple(sorted(i for i, span in self._spans.items() if tick < span.end))
        self.changed_at = tick
        self._look_ahead()
        return True

    def _look_ahead(self) -> None:
        waiting, ends = self._waiting.values(), [self._spans[i].end for i in self.active]
        self._next_tick = min([math.inf, *ends, *(tick for tick, _ in waiting)])
        self._next_m = min([math.inf, *(place for _, place in waiting)])

    @property
    def active_events(self) -> list[Event]:
        return [self.events[index] for index in self.active]

    def disturbance(self, signal: str, tick: int) -> Disturbance:
        """Of what is captured at a tick that has been reached."""
        found = _UNDISTURBED
        for index, span in self._spans.items():
            if span.began <= tick < span.end and (name := self.events[index].name_for(signal)):
                event = self.events[index]
                found = Disturbance(
                    found.is_dropped or bool(event.drop),
                    found.is_frozen or bool(event.freeze),
                    found.delay + (to_ticks(event.delay[name]) if event.delay else 0),
                )
        return found

    def happened(self) -> list[Happened]:
        """In the order in which they began."""
        found = []
        for index, (began, end, progress_m) in self._spans.items():
            laps, along_m = divmod(max(progress_m, 0.0), self._lap_m)
            when = to_seconds(began), None if index in self.active else to_seconds(end)
            found.append(Happened(self.events[index], *when, int(laps) + 1, round(along_m, 2)))
        return found


NO_EVENTS = Timeline()


def _trigger(at: At | None, track: Track | None, nose_m: float) -> tuple[float, float]:
    if at is None or at.time_s is not None:
        return to_ticks(at.time_s or 0.0) if at else 0, math.inf
    if track is None:
        raise InputError("an event at a place needs the track")
    lane, along_m = track.lane, at.along_m or 0.0
    if at.corner:
        line = track.timing_stations[0]
        apexes = corners_of(track, line, track.length_m)[1]
        if at.corner > len(apexes):
            raise InputError(f"corner: {track.name} has {len(apexes)} numbered corners")
        along_m += line + apexes[at.corner - 1, -1] - track.start_station - nose_m
    return math.inf, ((at.lap or 1) - 1) * lane.length_m + along_m
