"""Tells a stage's silences from its own rhythm, which may be slower than the sensor's."""

import math
import statistics
from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVar

from fsai_sim.scoring.poses import SAMPLE_TICKS
from fsai_sim.support.clock import TICKS_PER_SECOND

_SILENT_GAPS = 3  # a gap of more than so many usual ones is a silence
_SLOWEST_TICKS = TICKS_PER_SECOND  # the most that a usual gap is taken to be
LONGEST_GAP_TICKS = _SILENT_GAPS * _SLOWEST_TICKS
_Sample = TypeVar("_Sample")


class Silences(Generic[_Sample]):
    """Takes answers and samples in the order of time.

    The usual gap is known only at the end, so until then the losses are summed by the gap's length.
    """

    def __init__(self, period: float, loss_of: Callable[[list[_Sample]], float]) -> None:
        """`period` is the sensor's, in ticks. `loss_of` sums what samples cost if unanswered."""
        self._period, self._loss_of = period, loss_of
        self._gaps: Counter[int] = Counter()
        self._losses: dict[int, tuple[float, int, int]] = {}  # by gap: loss, samples, how many
        self._answered: int | None = None
        self._first = self._newest = 0  # the ticks of the open gap's first and newest sample
        self._unmeasured: list[_Sample] = []
        self._loss, self._samples = 0.0, 0

    def note_answer(self, tick: int) -> None:
        if self._answered is not None and tick <= self._answered:
            return
        gap = self._gap_until(tick)
        if self._answered is not None:
            self._gaps[gap] += 1
        if self._samples and gap > _SILENT_GAPS * self._period:
            self._measure()
            loss, samples, count = self._losses.get(gap, (0.0, 0, 0))
            self._losses[gap] = loss + self._loss, samples + self._samples, count + 1
        self._answered, self._unmeasured, self._loss, self._samples = tick, [], 0.0, 0

    def note_sample(self, tick: int, sample: _Sample) -> None:
        """Every SAMPLE_TICKS while an answer is owed."""
        if tick != self._answered:
            self._first, self._newest = self._first if self._samples else tick, tick
            self._samples += 1
            self._unmeasured.append(sample)
            if len(self._unmeasured) * SAMPLE_TICKS > LONGEST_GAP_TICKS:
                self._measure()

    def is_overdue(self, tick: int) -> bool:
        return self._answered is not None and tick - self._answered > _SLOWEST_TICKS

    def unanswered(self, delay: int = 0) -> tuple[float, float]:
        """The loss and the count of the answers that it would have given, at its own rate."""
        usual = statistics.median_low(self._gaps.elements()) if self._gaps else self._period
        usual = min(usual, max(_SLOWEST_TICKS, self._period))
        longest = _SILENT_GAPS * max(usual, self._period)
        silent = [each for gap, each in self._losses.items() if gap > longest]
        # When the race ends, the last answers may still be on their way.
        if self._samples and self._gap_until(self._newest) > longest + delay + _SLOWEST_TICKS:
            silent.append((self._loss + self._loss_of(self._unmeasured), self._samples, 1))
        unowed = max(usual / SAMPLE_TICKS - 1, 0)  # samples, until its next answer was due
        owed = [
            (loss / n, max(n - count * unowed, 0) * SAMPLE_TICKS / usual)
            for loss, n, count in silent
        ]
        return math.fsum(mean * n for mean, n in owed), math.fsum(n for _, n in owed)

    def _gap_until(self, tick: int) -> int:
        return tick - (self._first if self._answered is None else self._answered)

    def _measure(self) -> None:
        self._loss += self._loss_of(self._unmeasured)
        self._unmeasured = []
