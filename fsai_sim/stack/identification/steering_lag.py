"""How much later than told the steering answers, and how much more slowly it can turn."""

from typing import Any

import numpy as np

from fsai_sim.support.clock import TICK_S, TICKS_PER_SECOND, to_ticks
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.records import record_of
from fsai_sim.vehicle.actuators import lag_of
from fsai_sim.vehicle.parameters import Steering

_PRIOR = 0.02  # rad²/s of steering that showed no more lag
_MOST_S = 0.4
# The wheels are at their top rate once they trail by more than their lag and this, for this long.
_BEHIND_S, _BEHIND_RAD, _SURE_S = 0.2, 0.06, 0.16
_AS_TOLD, _SLOWEST = 0.8, 0.25  # shares of the told rate


class Rack:
    """The steering's delay, lag and rate, in the angles of the car's own sensor."""

    def __init__(self, steering: Steering) -> None:
        self._pending = np.zeros(to_ticks(steering.delay_s))
        self.retune(steering)
        self._turn = compiled_for(_turn, self._pending, self._response, 0.0, 0, 0.0)

    def retune(self, steering: Steering) -> None:
        self._response = _response_of(steering)

    def send(self, request: float, ticks: int, angle: float) -> float:
        """Holds a request for some ticks. Returns where the wheels get to, from `angle`."""
        return self._turn(self._pending, self._response, request, ticks, angle)

    def after_delay(self, angle: float) -> float:
        """Where the requests that are under way take the wheels."""
        return self._turn(self._pending.copy(), self._response, 0.0, len(self._pending), angle)


def _response_of(steering: Steering) -> tuple[float, float]:
    """In one tick: the share of the way that the wheels go, and the most."""
    return 1.0 - lag_of(steering.lag_s), steering.rate_rad_per_s * TICK_S / steering.gain


@inline
def _turn(pending: Floats, response: Any, request: float, ticks: int, angle: float) -> float:
    share, most = response
    for _ in range(ticks):
        due = request
        for i in range(len(pending)):
            due, pending[i] = pending[i], due
        angle += min(max(share * (due - angle), -most), most)
    return angle


def start_lag_fit(told: Steering) -> tuple[Any, Floats]:
    """Least squares of the wheels' shortfall, behind a rack as told, on their rate."""
    (share, most), sums = _response_of(told), {"product": 0, "weight": _PRIOR}
    rack = {"share": share, "most": most, "rate": told.rate_rad_per_s, "told_s": told.lag_s}
    rates = {"told_rate": told.rate_rad_per_s, "mean_rate": 0, "turned": 0, "behind_s": 0}
    fit = record_of(**rack, **sums, **rates, expected=0, angle=0)
    return fit, np.zeros(to_ticks(told.delay_s))


@inline
def fit_lag(fit: Any, pending: Floats, request: float, angle: float, dt: float) -> None:
    """`request` has been held for `dt`, and the wheels are now at `angle`."""
    ticks, rate = round(dt * TICKS_PER_SECOND), (angle - fit.angle) / dt
    _fit_rate(fit, request - angle, rate, dt)
    response = fit.share, fit.most * fit.rate / fit.told_rate
    expected = _turn(pending, response, request, ticks, fit.expected)
    if abs(rate) < 0.8 * fit.rate:  # at its limit, the rate hides the lag
        fit.product += (expected + fit.expected - angle - fit.angle) / 2 * rate * dt
        fit.weight += rate * rate * dt
    fit.expected, fit.angle = expected, angle


@inline
def _fit_rate(fit: Any, gap: float, rate: float, dt: float) -> None:
    explained = abs(rate) * (fitted_lag_s(fit) + _BEHIND_S)
    is_behind = rate * gap > 0 and abs(gap) > max(explained, _BEHIND_RAD)
    fit.turned, fit.behind_s = (fit.turned + rate * dt) * is_behind, (fit.behind_s + dt) * is_behind
    fit.mean_rate += (rate - fit.mean_rate) * dt / (dt + _SURE_S)
    top = abs(fit.turned) / fit.behind_s if fit.behind_s > _SURE_S else fit.rate
    top = max(top, abs(fit.mean_rate), _SLOWEST * fit.told_rate)
    fit.rate = top if top < _AS_TOLD * fit.told_rate else fit.told_rate


@inline
def fitted_lag_s(fit: Any) -> float:
    return float(min(max(fit.told_s + fit.product / fit.weight, 0.0), _MOST_S))
