"""Figures of a drive of any length, in bounded memory."""

import math
from collections import Counter

import numpy as np

from fsai_sim.scoring.drive.score_types import Spells, Spread, Stretch

_BIN, _LEAST = math.log(1.01), 1e-4
_MOST_STRETCHES, _JOINED_S = 100, 0.5


class Histogram:
    """Of values above zero. Its percentiles are right to within 1 %."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._worst = 0.0

    def add(self, value: float, is_counted: bool = True) -> None:
        """One that is not counted can still be the worst."""
        self._worst = max(self._worst, value)
        if is_counted:
            self._counts[round(math.log(max(value, _LEAST)) / _BIN)] += 1

    def spread(self) -> Spread | None:
        if not self._counts:
            return None
        bins, counts = np.array(sorted(self._counts.items())).T
        at = np.searchsorted(counts.cumsum(), counts.sum() * np.array([0.5, 0.99]))
        values = [*np.minimum(np.exp(bins[at] * _BIN), self._worst).tolist(), self._worst]
        return Spread(*(round(value, 3) for value in values))


class SpellLog:
    def __init__(self) -> None:
        self._first: list[Stretch] = []
        self._newest = Stretch(-math.inf, -math.inf)
        self._total_s, self._count = 0.0, 0

    def add(self, time_s: float, for_s: float) -> None:
        self._total_s += for_s
        if time_s - self._newest.to_s > _JOINED_S:
            self._newest, self._count = Stretch(round(time_s, 2), time_s), self._count + 1
            self._first += [self._newest] * (self._count <= _MOST_STRETCHES)
        self._newest.to_s = round(time_s + for_s, 2)

    def spells(self) -> Spells:
        return Spells(round(self._total_s, 2), self._count, list(self._first))
