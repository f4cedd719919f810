"""The VCU's watch on the AI: the handshake, and a timeout for each of the five frames."""

import logging
import math

from fsai_sim.vehicle.can import frames
from fsai_sim.vehicle.can.bus import Frame

HANDSHAKE = "handshake"
# The ids that the specification keeps for the car.
_RESERVED = {0x000, 0x284, 0x301, 0x4E2, 0x550}.union(
    *(range(first, first + 5) for first in (0x080, 0x120)),
    *(range(first, first + 4) for first in (0x181, 0x581)),
    *(range(0x410, 0x420), range(0x450, 0x471), range(0x4FD, 0x500)),
    *(range(0x600, 0x641), range(0x650, 0x661), range(0x700, 0x706)),
)
_log = logging.getLogger(__name__)


class Comms:
    def __init__(self, timeout_s: float) -> None:
        self.handshake = 0
        self.newest = {name: frames.blank(name) for name in frames.AI_FRAMES}
        self.asked_for_ebs = False  # kept, so that a single frame is enough
        self.timeout_s = timeout_s
        self._silent_s = dict.fromkeys((*frames.AI_FRAMES, HANDSHAKE), math.inf)
        self._too_short: dict[str, int] = {}
        self._warned: set[int] = set()
        self._echoed = False

    @property
    def late(self) -> list[str]:
        """The longest silent first."""
        late = [name for name, age in self._silent_s.items() if age > self.timeout_s - 1e-9]
        return sorted(late, key=lambda name: (name == HANDSHAKE, -self._silent_s[name]))

    def hear(self, frame: Frame) -> None:
        name = frames.NAMES.get(frame.id, "")
        if name not in self.newest:
            if frame.id in _RESERVED and frame.id not in self._warned:
                self._warned.add(frame.id)
                _log.warning("the AI must not send %#05x: the car has reserved that id", frame.id)
        elif len(frame.data) < frames.length_of(name):
            self._too_short[name] = len(frame.data)
        else:
            self._too_short.pop(name, None)
            signals = self.newest[name] = frames.decode(frame)
            self._silent_s[name] = 0.0
            if name == "ai_status":
                self._echoed |= signals[HANDSHAKE] == self.handshake
                self.asked_for_ebs |= bool(signals["emergency_stop"])

    def end_tick(self) -> None:
        """The bit flips once a tick at most, just before the VCU sends it."""
        if self._echoed:
            self.handshake, self._silent_s[HANDSHAKE], self._echoed = 1 - self.handshake, 0.0, False
        self.asked_for_ebs = False

    def wait(self, seconds: float) -> None:
        for name in self._silent_s:
            self._silent_s[name] += seconds

    def explain(self, name: str) -> tuple[str, str, str]:
        """For something that is late: the rule, the frame and the remedy."""
        limit = f"{1000 * self.timeout_s:.0f} ms"
        if name == HANDSHAKE:
            return (
                f"the handshake bit was not echoed within {limit}",
                frames.label("ai_status"),
                f"Send bit 0 as it last came in {frames.label('vcu_status')}: {self.handshake}.",
            )
        if (size := self._too_short.get(name)) is not None:
            rule = f"it came with {size} bytes, and so counted as missing for {limit}"
            return rule, frames.label(name), f"Send it with {frames.length_of(name)} bytes."
        rule = f"it did not come for {limit}"
        return rule, frames.label(name), "Send each of 0x510 to 0x514 every 10 ms, in every state."
