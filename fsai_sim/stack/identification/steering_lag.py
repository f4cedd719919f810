"""How much later than told the steering answers."""

from collections import deque

from fsai_sim.support.clock import TICK_S, to_ticks
from fsai_sim.vehicle.actuators import lag_of
from fsai_sim.vehicle.parameters import Steering

_PRIOR = 0.02  # rad²/s of steering that showed no more lag
_MOST_S = 0.4


class Rack:
    """The steering's delay, lag and rate, in the angles of the car's own sensor."""

    def __init__(self, steering: Steering) -> None:
        self._pending = deque([0.0] * to_ticks(steering.delay_s))
        self.retune(steering)

    def retune(self, steering: Steering) -> None:
        self._lag = lag_of(steering.lag_s)
        self._most = steering.rate_rad_per_s * TICK_S / steering.gain

    def send(self, request: float, ticks: int, angle: float) -> float:
        """Holds a request for some ticks. Returns where the wheels get to, from `angle`."""
        for _ in range(ticks):
            self._pending.append(request)
            angle = self._turn(angle, self._pending.popleft())
        return angle

    def after_delay(self, angle: float) -> float:
        """Where the requests that are under way take the wheels."""
        for request in self._pending:
            angle = self._turn(angle, request)
        return angle

    def _turn(self, angle: float, request: float) -> float:
        change, most = (1 - self._lag) * (request - angle), self._most
        return angle + (most if change > most else -most if change < -most else change)


class SteeringLag:
    """Least squares of the wheels' shortfall, behind a rack as told, on their rate."""

    def __init__(self, steering: Steering) -> None:
        self._told, self._rack = steering, Rack(steering)
        self._expected = self._angle = self._product = 0.0
        self._weight = _PRIOR

    @property
    def lag_s(self) -> float:
        return min(max(self._told.lag_s + self._product / self._weight, 0.0), _MOST_S)

    def update(self, request: float, angle: float, dt: float) -> None:
        """`request` has been held for `dt`, and the wheels are now at `angle`."""
        expected = self._rack.send(request, to_ticks(dt), self._expected)
        rate, shortfall = (
            (angle - self._angle) / dt,
            expected + self._expected - angle - self._angle,
        )
        if abs(rate) < 0.8 * self._told.rate_rad_per_s:  # at its limit, the rate hides the lag
            self._product += shortfall / 2 * rate * dt
            self._weight += rate * rate * dt
        self._expected, self._angle = expected, angle
