"""A bag's messages by their ticks, from any tick on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.decoding import NANOSECONDS_PER_TICK

_LOOK_BACK_NS = 200 * NANOSECONDS_PER_TICK


class _Message(NamedTuple):
    time_ns: int
    topic: str
    data: bytes


class Timeline:
    def __init__(self, bag: Bag, types: Mapping[str, str], clock: str) -> None:
        """`types` is by topic. Ticks run from the first to the last message of `clock`."""
        self._bag, self._types, self._clock = bag, types, clock
        self._long_held: list[_Message] = []  # that nothing replaces within the look back
        last: dict[str, _Message] = {}
        times = []
        for message in self._read(0):
            before = last.get(message.topic)
            if before and message.time_ns - before.time_ns >= _LOOK_BACK_NS:
                self._long_held.append(before)
            last[message.topic] = message
            if message.topic == clock:
                times.append(message.time_ns)
        self._long_held += last.values()
        self._first_ns = min(times, default=0)
        self.length = self._tick_of(max(times, default=0))

    def since(self, start: int) -> Iterator[tuple[int, str, bytes]]:
        """Tick, topic and data. First comes the last of each topic before then, such as the map."""
        from_ns = max(self._first_ns + start * NANOSECONDS_PER_TICK - _LOOK_BACK_NS, 0) * bool(
            start
        )
        held = {each.topic: each.data for each in self._long_held if each.time_ns < from_ns}
        for time_ns, topic, data in self._read(from_ns):
            if (tick := self._tick_of(time_ns)) < start:
                held[topic] = data
                continue
            # The clock goes first, since a display forgets the rest when that jumps back.
            for earlier in sorted(held, key=lambda each: each != self._clock):
                yield start, earlier, held.pop(earlier)
            yield tick, topic, data

    def _read(self, from_ns: int) -> Iterator[_Message]:
        for topic, (stream, time_ns, data) in self._bag.records(self._types, from_ns=from_ns):
            # One of another type is a team's own, under that name.
            if time_ns >= from_ns and stream.type == self._types[topic]:
                yield _Message(time_ns, topic, data)

    def _tick_of(self, time_ns: int) -> int:
        return max(time_ns - self._first_ns, 0) // NANOSECONDS_PER_TICK
