"""A sweep from the PointCloud2 of any lidar's driver."""

from typing import Any

import numpy as np

from fsai_sim.analysis.bags.bag_clouds import table_of
from fsai_sim.analysis.drives.fields import stamp_of
from fsai_sim.inputs.optional_readings import PointCloud
from fsai_sim.support.geometry import Floats

_TIMES = "time", "t", "timestamp", "offset_time"  # Velodyne, Ouster, Hesai, Livox
_LONGEST_SWEEP_S = 0.25


def sweep_in(message: Any) -> PointCloud:
    """Its tick is zero, and its times are from the message's stamp."""
    table = table_of(message, ("intensity", "ring", *_TIMES))
    names = table.dtype.names or ()
    with np.errstate(invalid="ignore", over="ignore"):
        x, y, z = (table[axis].astype(np.float32).ravel() for axis in "xyz")
        kept = np.isfinite(x + y + z) & ((x != 0) | (y != 0) | (z != 0))  # zero is no return

    def column(name: str, kind: Any) -> Any:
        return (table[name].ravel()[kept] if name in names else np.zeros(kept.sum())).astype(kind)

    times = column(next((name for name in _TIMES if name in names), ""), float)
    return PointCloud(
        0,
        np.column_stack([x[kept], y[kept], z[kept]]),
        np.nan_to_num(column("intensity", np.float32)),
        column("ring", np.uint16),
        _after_stamp(times, stamp_of(message)).astype(np.float32),
    )


def _after_stamp(times: Floats, stamp_s: float) -> Floats:
    """Drivers count in seconds or nanoseconds, from the stamp or from the epoch."""
    for seconds in (times, times - stamp_s, times / 1e9, times / 1e9 - stamp_s):
        if np.all(np.abs(seconds) < _LONGEST_SWEEP_S):
            return seconds
    return np.zeros(len(times))
