"""A sweep from the PointCloud2 of any lidar's driver."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.analysis.drives.fields import stamp_of
from fsai_sim.inputs.optional_readings import PointCloud
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.support.pcd import check_layout, finite_points

_NUMBER_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))  # PointField's
_TIMES = "time", "t", "timestamp", "offset_time"  # Velodyne, Ouster, Hesai, Livox
_LONGEST_SWEEP_S = 0.25


def points_of(cloud: Any, extras: tuple[str, ...] = ()) -> Floats:
    return finite_points(table_of(cloud, extras), extras)


def table_of(cloud: Any, extras: tuple[str, ...] = ()) -> NDArray[Any]:
    """A record for each point: x, y, z, and those of the `extras` that it has."""
    if not cloud.height * cloud.width:
        return np.zeros(0, [(axis, "f4") for axis in "xyz"])
    fields = {field.name: field for field in cloud.fields}
    check_layout(list(fields), cloud.height * cloud.width)
    row_bytes = cloud.width * cloud.point_step
    row_step = max(cloud.row_step, row_bytes)  # some drivers leave it at zero
    if len(cloud.data) < (needed := (cloud.height - 1) * row_step + row_bytes):
        raise InputError(f"cut short: it has {len(cloud.data):,} of its points' {needed:,} bytes")
    order = ">" if cloud.is_bigendian else "<"
    names = [*"xyz", *(name for name in extras if name in fields)]
    try:
        layout = np.dtype(
            {
                "names": names,
                "formats": [order + _NUMBER_TYPES[fields[name].datatype] for name in names],
                "offsets": [fields[name].offset for name in names],
                "itemsize": cloud.point_step,
            }
        )
    except (KeyError, ValueError):
        raise InputError("the types and offsets of its fields do not fit its point_step") from None
    shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
    return np.ndarray(shape, layout, cloud.data, strides=strides)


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
