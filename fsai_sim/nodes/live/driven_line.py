"""The line that the car has driven. It is kept here so that every page gets all of it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

_STEP_M, _GAP_S = 0.5, 1.0
_MOST_POINTS, _MOST_RECENT = 4000, 100
_SAME_START_S = 0.005


class _Point(NamedTuple):
    elapsed: float
    row: tuple[float, float, float] | None  # x, y and speed, or None for a gap


class DrivenLine:
    """In two items, so that the long one is sent seldom: `trail`, and then `recentTrail`."""

    def __init__(self) -> None:
        self._older: list[_Point] = []
        self._recent: list[_Point] = []
        self._start = self._elapsed = 0.0

    def follow(self, car: Mapping[str, Any]) -> dict[str, Any]:
        """Takes the item `car`, and gives the items that have changed."""
        elapsed, older, recent = car["elapsed"], self._older, self._recent
        start, place = car["t"] - elapsed, (round(car["x"], 2), round(car["y"], 2))
        if abs(start - self._start) > _SAME_START_S:  # another race
            older, recent = [], []
        elif elapsed < self._elapsed:  # a replay that went back
            older, recent = [point for point in older + recent if point.elapsed < elapsed], []
        elif elapsed > self._elapsed + _GAP_S:
            recent = [*recent, _Point(self._elapsed, None)]
        if len(recent) >= _MOST_RECENT:
            older, recent = (older + recent)[-_MOST_POINTS:], []
        last = recent[-1].row if recent else None
        if not last or math.dist(place, last[:2]) > _STEP_M:
            recent = [*recent, _Point(elapsed, (*place, round(car["vx"], 1)))]

        parts = ("trail", older, self._older), ("recentTrail", recent, self._recent)
        self._older, self._recent, self._start, self._elapsed = older, recent, start, elapsed
        return {name: [p.row for p in now] for name, now, before in parts if now is not before}
