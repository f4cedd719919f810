"""Tells a stage's silences from its own rhythm, which may be slower than the sensor's."""

import math
import statistics
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.geometry import Floats

SILENT_GAPS = 3  # a gap of more than so many usual ones is a silence
_SLOWEST_TICKS = TICKS_PER_SECOND  # the most that a usual gap is taken to be
LONGEST_GAP_TICKS = SILENT_GAPS * _SLOWEST_TICKS
Mask = NDArray[np.bool_]


class Silences:
    """Takes answers and samples in the order of time.

    The usual gap is known only at the end, so until then the losses are summed by the gap's length.
    """

    def __init__(self, period: float, loss_of: Callable[[Floats], float]) -> None:
        """`period` is the sensor's, in ticks. `loss_of` sums what samples cost if unanswered."""
        self._period, self._loss_of = period, loss_of
        self._gaps: Counter[int] = Counter()
        self._losses: dict[float, tuple[float, int, int]] = {}  # by gap: loss, samples, how many
        self._answered = -math.inf
        self._first, self._newest = math.inf, 0.0  # the ticks of the unanswered samples
        self._open = 0.0, 0  # the loss and the samples since the last answer

    def add(self, answers: Floats, ticks: Floats, samples: Floats, owes: Mask) -> Mask:
        """The ticks of the answers and of the samples. Returns at which samples it is overdue."""
        edges = np.concatenate([[self._answered], answers[answers > self._answered]])
        gaps, gap_of = np.diff(edges), np.searchsorted(edges, ticks, "right") - 1
        waited = ticks - edges[gap_of]
        if len(unanswered := ticks[owes := owes & (waited > 0)]):
            self._first, self._newest = min(self._first, unanswered[0]), unanswered[-1]
        self._gaps.update(gaps[np.isfinite(gaps)].astype(int).tolist())
        for i in [*np.flatnonzero(gaps > SILENT_GAPS * self._period), len(gaps)]:
            loss, count = (0.0, 0) if i else self._open
            if len(within := samples[owes & (gap_of == i)]):
                loss, count = loss + self._loss_of(within), count + len(within)
            if i == len(gaps):
                self._answered, self._open = edges[-1], (loss, count)
            elif count:
                gap = self._gap_between(edges[i], edges[i + 1])
                before = self._losses.get(gap, (0.0, 0, 0))
                self._losses[gap] = before[0] + loss, before[1] + count, before[2] + 1
        return np.isfinite(waited) & (waited > _SLOWEST_TICKS)

    def unanswered(self, delay: int = 0) -> tuple[float, float]:
        """The loss and the count of the answers that it would have given, at its own rate."""
        usual = statistics.median_low(self._gaps.elements()) if self._gaps else self._period
        usual = min(usual, max(_SLOWEST_TICKS, self._period))
        longest = SILENT_GAPS * max(usual, self._period)
        silent = [each for gap, each in self._losses.items() if gap > longest]
        # When the race ends, the last answers may still be on their way.
        open_gap = self._gap_between(self._answered, self._newest)
        if self._open[1] and open_gap > longest + delay + _SLOWEST_TICKS:
            silent.append((*self._open, 1))
        unowed = max(usual / SAMPLE_TICKS - 1, 0)  # samples, until its next answer was due
        owed = [
            (loss / n, max(n - count * unowed, 0) * SAMPLE_TICKS / usual)
            for loss, n, count in silent
        ]
        return math.fsum(mean * n for mean, n in owed), math.fsum(n for _, n in owed)

    def _gap_between(self, answered: float, tick: float) -> float:
        return tick - (answered if math.isfinite(answered) else self._first)
