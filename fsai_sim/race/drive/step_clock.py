"""When a step is due, by a clock that may be a bag's: it can stand, jump or go back."""

import math

_BACK_S = 0.5
_EARLY_SHARE = 0.7  # of the timeout, so that the guard has the cause before it finds the stack late


class StepClock:
    def __init__(self, period_s: float, timeout_s: float) -> None:
        self._period_s, self._timeout_s = period_s, _EARLY_SHARE * timeout_s
        self._step, self._stepped_at, self._has_gone_back = -1, 0.0, False

    def is_due(self, now_s: float, wall_s: float) -> bool:
        """Once a period. Steps that were missed are not made up."""
        step = math.floor(now_s / self._period_s + 1e-6)
        self._has_gone_back |= (self._step - step) * self._period_s > _BACK_S
        if self._has_gone_back or step <= self._step:
            return False
        self._step, self._stepped_at = step, wall_s
        return True

    def left_s(self, now_s: float) -> float:
        return max((self._step + 1) * self._period_s - now_s, 0.0)

    def trouble(self, wall_s: float) -> str:
        if self._has_gone_back:  # the map would be of another time and place
            return "the clock went back: launch again"
        return "the clock stands" if wall_s - self._stepped_at > self._timeout_s else ""
