"""One steady time for a car's topics, worked out as their messages come.

It is that of the motion's stamps, from the first. Unlike `clock_repair`, it cannot look ahead.
"""

import math
from collections.abc import Callable

MOST_AHEAD_S = 0.5  # of the newest motion
_LATE_S = 0.5  # a message may be this much out of order
_MOST_DELAY_S = 2.0  # a stamp that is older on arrival is from another clock
_MOST_BACKLOG_S = 10.0  # unless that topic's stamps have been on time before
_MOST_STRAGGLERS = 10  # more old stamps in a row mean that the clock was set back
_ABSURD_GAP_S = 600.0
_FOLLOWING = 0.3  # the share of a rise in the delay that each message makes known
_DRIFT = 1e-3  # of one clock against another


class DriveClock:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self.origin_s = math.nan
        self.newest_s = -math.inf
        self.delay_s = 0.0  # of the motion, where its stamps are on the clock that hears it
        self.jumps = self._stragglers = 0
        self._on_time: set[str] = set()
        self._period_s = 0.02
        self._stamp_s = self._heard_s = self._heard_offset_s = math.nan
        self._shifts: list[float] = []  # from a stamp to steady time: now, and before a jump
        self._others: dict[str, tuple[float, float, float]] = {}  # stamp, time and arrival

    @property
    def has_started(self) -> bool:
        return bool(self._shifts)

    def at(self, heard_s: float) -> float:
        return heard_s - self._heard_offset_s

    def arrival(self, heard_s: float) -> float:
        """While the motion is silent, it may be a simulator that has paused."""
        return min(max(self.at(heard_s), self.newest_s), self.newest_s + MOST_AHEAD_S)

    def delivery(self, heard_s: float) -> float:
        """What is heard before the next motion is no later than it, however slow a simulator is."""
        return min(self.arrival(heard_s), self.newest_s + self._period_s)

    def advance(
        self, heard_s: float, stamp_s: float, has_changed: bool, travel_s: float = math.inf
    ) -> float | None:
        """The time of a message of the motion, or None for one that is out of date.

        `travel_s` is how long the car took from its last pose, going by its speed.
        """
        if not self._shifts:
            self.origin_s, time_s = stamp_s or heard_s, 0.0
            self._shifts, self._heard_offset_s = [-self.origin_s], heard_s
        else:
            if not self.newest_s and math.isnan(self._stamp_s) and 0 < stamp_s < _LATE_S:
                self.origin_s, self._shifts = 0.0, [0.0]  # a simulator's time starts at zero
            heard = heard_s - self._heard_s
            is_frozen = stamp_s == self._stamp_s and has_changed
            if not stamp_s or is_frozen:
                self._note("Timed motion with a frozen or zero stamp by its arrival.")
                time_s = self.newest_s + (heard if -_LATE_S < heard < _ABSURD_GAP_S else 0.02)
            else:
                time_s = self._without_jump(stamp_s, heard, travel_s)
            if time_s <= self.newest_s:
                return None
            self._period_s += 0.1 * (min(time_s - self.newest_s, _LATE_S) - self._period_s)
        rise = heard_s - time_s - self._heard_offset_s
        self._heard_offset_s += rise * (_FOLLOWING if 0 < rise < _LATE_S else 1)
        self.newest_s, self._heard_s, self._stamp_s = time_s, heard_s, stamp_s or self._stamp_s
        self.delay_s = heard_s - stamp_s if 0 < heard_s - stamp_s < _MOST_DELAY_S else 0.0
        return time_s

    def time_of(self, role: str, heard_s: float, stamp_s: float) -> float:
        """Of a message of another topic."""
        arrival = self.arrival(heard_s)
        last_stamp, last_time, last_arrival = self._others.get(role, (math.nan, 0.0, 0.0))
        if not stamp_s or stamp_s == last_stamp:
            if role in ("cones", "cloud"):
                self._note(f"Timed {role} with a frozen or zero stamp by their arrival.")
            return arrival
        expected = arrival - (last_arrival - last_time)
        time_s = min((stamp_s + shift for shift in self._shifts), key=lambda t: abs(t - expected))
        most_delay = _MOST_BACKLOG_S if role in self._on_time else _MOST_DELAY_S
        if arrival - most_delay < time_s < max(self.at(heard_s), arrival) + _LATE_S:
            self._on_time.add(role)
        else:
            self._note(f"The stamps of the {role} are on another clock than the motion's.")
            # The message that was quickest to arrive is taken to have had no delay.
            time_s = last_time + (stamp_s - last_stamp) * (1 + _DRIFT)
            time_s = time_s if arrival - _MOST_DELAY_S < time_s < arrival else arrival
        self._others[role] = stamp_s, time_s, arrival
        return time_s

    def _without_jump(self, stamp_s: float, heard: float, travel_s: float) -> float:
        step = stamp_s + self._shifts[0] - self.newest_s
        longest = 2 * self._period_s + _LATE_S
        self._stragglers = self._stragglers + 1 if step <= -_LATE_S else 0
        is_straggler = 0 < self._stragglers < _MOST_STRAGGLERS and travel_s > -step / 4
        if is_straggler or -_LATE_S < step <= longest:
            return self.newest_s + step
        if 0 < step < min(4 * travel_s, _ABSURD_GAP_S) and (
            step < 1.5 * heard or travel_s < 2 * step
        ):
            self._note(f"The motion has a gap of {step:.1f} s at {self.newest_s:.1f} s.")
            return self.newest_s + step
        is_heard_sound = 0 < heard < min(4 * travel_s, _ABSURD_GAP_S)
        true_step = heard if is_heard_sound else self._period_s * max(self._stragglers, 1)
        self._stragglers = 0
        self._note(
            f"The motion's clock jumps by {step - true_step:+.1f} s at {self.newest_s:.1f} s. "
            "The jump is taken out of its times."
        )
        self.jumps += 1
        self._shifts = [self.newest_s + true_step - stamp_s, self._shifts[0]]
        return self.newest_s + true_step
