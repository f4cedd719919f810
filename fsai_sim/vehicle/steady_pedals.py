"""Keeps a noisy demand from working the throttle and the brake in turn."""

_RELEASE_PER_S, _PRESS_PER_S = 10.0, 4.0  # of the brake's and of the throttle's travel


class SteadyPedals:
    """The brake comes on at once, but only for more than `coast`. The way back takes time."""

    def __init__(self, coast: float, period_s: float) -> None:
        self._coast, self._period_s = coast, period_s
        self._pedal, self._is_braking = 0.0, False

    def follow(self, demand: float) -> tuple[float, float]:
        """The throttle and the brake, for a demand from -1 (full brake) to 1 (full throttle)."""
        rate = _RELEASE_PER_S if self._pedal < 0 else _PRESS_PER_S
        most = self._pedal + rate * self._period_s
        pedal = self._pedal = most if most < demand else demand
        if abs(pedal) > self._coast:
            self._is_braking = pedal < 0
        if self._is_braking:
            return 0.0, 0.0 if pedal > 0 else -pedal
        return 0.0 if pedal < 0 else pedal, 0.0
