"""What earlier rays say about those that have no return."""

import math
from collections.abc import Sequence


class RayMemory:
    """No return may be open road, a gap in a row of cones, or the lane's end."""

    def __init__(self, angles_deg: Sequence[float], opening_mps: float, period_s: float) -> None:
        self._cosines = [math.cos(math.radians(angle)) for angle in angles_deg]
        self._opening_m, self._period_s = opening_mps * period_s, period_s
        self.ranges = [math.inf] * len(angles_deg)  # one that has lost its return grows gradually
        self.lane_ahead_m = 0.0  # to the furthest return so far

    def update(self, ranges: Sequence[float], speed: float) -> None:
        self.lane_ahead_m -= speed * self._period_s
        for ray, distance in enumerate(ranges):
            if math.isinf(distance):
                self.ranges[ray] += self._opening_m
            else:
                self.ranges[ray] = distance
                self.lane_ahead_m = max(self.lane_ahead_m, distance * self._cosines[ray])
