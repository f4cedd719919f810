"""The scores as result.json holds them. A figure is None where there was nothing to measure."""

import math


def rounded(value: float | None) -> float | None:
    return round(float(value), 4) if value is not None and math.isfinite(value) else None


def mean(total: float, count: float) -> float | None:
    return rounded(total / count) if count else None


def rms(sum_of_squares: float, count: float) -> float | None:
    return rounded(math.sqrt(sum_of_squares / count)) if count else None
