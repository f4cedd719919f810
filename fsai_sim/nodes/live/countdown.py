"""How long the VCU must stay in READY before it takes Go. No message carries that."""

from fsai_sim.race.config import RunConfig
from fsai_sim.sim.car.world import ready_s_of
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_LONGEST_GAP_S = 1.0  # by the wall clock: after a longer one, nobody was watching


class Countdown:
    def __init__(self, config: RunConfig) -> None:
        self._ready_ticks = to_ticks(ready_s_of(config))
        self._is_ready_at_once = config.graph.auto_start and not config.interface
        self._ready_from: int | None = None
        self._last: tuple[CarState, float] | None = None

    def seconds_left(self, car: CarState, now: float) -> float | None:
        """None outside READY, and if its beginning was not seen. It is late by a frame at most."""
        (before, seen_at), self._last = self._last or (car, now), (car, now)
        if car.vcu_state is not State.READY or car.tick < before.tick:
            self._ready_from = None
        elif self._is_ready_at_once:
            self._ready_from = 0
        elif before.vcu_state is State.OFF:
            gap_s = min(now - seen_at, to_seconds(car.tick - before.tick))  # a pause is no gap
            self._ready_from = car.tick if gap_s < _LONGEST_GAP_S else None
        if self._ready_from is None:
            return None
        return to_seconds(max(self._ready_from + self._ready_ticks - car.tick, 0))
