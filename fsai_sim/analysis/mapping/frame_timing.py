"""A detector's rate, lost frames and gaps, from its stamps alone."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from fsai_sim.support.geometry import Floats

MOST_UNEVEN = 0.9
_FASTEST_HZ = 50.0  # beyond it, stamps in 10 ms ticks mirror a slower rate
_MOST_SLOTS = 4  # for each frame that came
_LEAST_BEAT = 0.15
_STEADY_FRAMES = 300  # over which a real sensor's clock keeps its phase
_GAP_EVIDENCE = 5.0  # log-likelihood, over that of lost frames alone
_SHORTEST_GAP = 3  # median intervals


class FrameTiming(NamedTuple):
    rate_hz: float
    has_beat: bool  # whether the stamps keep to multiples of one period
    uneven_rate: float
    lost_frames: float
    gap_s: float
    gaps_per_minute: float


def frame_timing(times_s: Floats) -> FrameTiming:
    intervals = np.diff(times_s)
    usual = intervals[intervals <= np.quantile(intervals, 0.9)]
    rate_hz, beat = _strongest_beat(usual)
    if has_beat := beat > _LEAST_BEAT + 2 / np.sqrt(len(usual)):
        rate_hz = _sharpened(rate_hz, times_s)
        # Each end of an interval is late by an even draw, which dims the beat by sinc.
        uneven = brentq(lambda share: np.sinc(share) ** 2 - min(beat, 1.0), 0.0, 1.0)
    else:
        # With frames so uneven, about a third of the intervals are shorter than the period.
        rate_hz, uneven = 1 / np.quantile(intervals, 1 / 3), MOST_UNEVEN
    slots = np.maximum(np.rint(intervals * rate_hz), 1)
    gap, gap_share = _gaps(slots)
    waited = intervals.mean() * rate_hz - gap_share * (gap - 1)  # slots for each frame
    return FrameTiming(
        float(rate_hz),
        bool(has_beat),
        float(uneven),
        float(max(1 - 1 / waited, 0.0)),
        float(gap / rate_hz * (gap_share > 0)),
        float(60 * gap_share / intervals.mean()),
    )


def _strongest_beat(intervals: Floats) -> tuple[float, float]:
    """The rate of whose period they are most nearly multiples, and how nearly, up to 1."""
    slowest = 0.9 / intervals.mean()
    rates = np.geomspace(slowest, max(min(_MOST_SLOTS * slowest, _FASTEST_HZ), slowest / 0.8), 1500)
    values, counts = np.unique(intervals.round(3), return_counts=True)
    beats = np.cos(2 * np.pi * rates[:, None] * values) @ counts / len(intervals)
    # Twice the rate fits as well as the rate does, so the slowest good one is taken.
    first = rates[np.argmax(beats >= beats.max() - 0.1 * abs(beats.max()))]
    best = np.argmax(np.where(rates <= 1.3 * first, beats, -1))
    return float(rates[best]), float(beats[best])


def _sharpened(rate_hz: float, times_s: Floats) -> float:
    """The peak nearby in the spectrum of the stamps themselves, whose errors do not add up."""
    rates = rate_hz * np.linspace(0.9, 1.1, 2000)
    phases = rates[:, None] * times_s[:_STEADY_FRAMES]
    return float(rates[np.argmax(np.abs(np.exp(2j * np.pi * phases).sum(axis=1)))])


def _gaps(slots: Floats) -> tuple[float, float]:
    """The length in periods, and the share of the intervals, that lost frames cannot explain.

    An interval is one period, or a gap, and then as many more as frames are lost in a row.
    """
    lengths, counts = np.unique(slots, return_counts=True)

    def fit(gap: float) -> tuple[float, float, float]:
        in_gap = 1.0 * (lengths >= gap)
        for _ in range(30):  # expectation maximisation
            share = in_gap @ counts / len(slots)
            lost = 1 - 1 / max(slots.mean() - share * (gap - 1), 1 + 1e-6)
            plain = np.log(1 - share + 1e-12) + (lengths - 1) * np.log(lost)
            gapped = np.log(share + 1e-12) + (lengths - gap) * np.log(lost)
            either = np.logaddexp(plain, gapped := np.where(lengths >= gap, gapped, -np.inf))
            in_gap = np.exp(gapped - either)
        return float((either + np.log(1 - lost)) @ counts), gap, float(share)

    without, *_ = fit(lengths[-1] + 1)
    best = max(
        map(fit, lengths[lengths >= _SHORTEST_GAP * np.median(slots)]), default=(without, 1.0, 0.0)
    )
    return best[1:] if best[0] > without + _GAP_EVIDENCE else (1.0, 0.0)
