"""What a column's numbers show of whether it is the time, and of its unit."""

import numpy as np

from fsai_sim.analysis.fitting.log import MAX_GAP_S
from fsai_sim.support.geometry import Floats

_SECONDS = {"": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_EPOCH_UNITS = (1e17, "ns"), (1e14, "us"), (1e11, "ms")  # by the size of a time since 1970
_UNITS_BY_STEP = "us", "ns"  # steps of 20 may be milliseconds, or just as well a logger's ticks
_LEAST_STEP_S = 0.0015  # a log at 1 kHz counts as one at 1 Hz does in the next unit


def advancing_share(values: Floats) -> float:
    """Of the steps from row to row: those that go up, less those that go down."""
    steps = np.diff(values[np.isfinite(values)])
    return float(np.sign(steps).sum()) / max(len(values) - 1, 1)


def time_unit(times: Floats) -> str:
    """For a column that states none. Empty for seconds, and where its numbers do not tell."""
    by_size = next((unit for size, unit in _EPOCH_UNITS if times[0] > size), "")
    steps = np.diff(times)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0.0
    fitting = (u for u in _UNITS_BY_STEP if _LEAST_STEP_S < step * _SECONDS[u] <= MAX_GAP_S)
    return by_size if step * _SECONDS[by_size] <= MAX_GAP_S else next(fitting, by_size)
