"""Reading KITTI's clouds, which are bare float32 with no header."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from fsai_sim.support.errors import InputError
from fsai_sim.support.files import refuse_lfs_pointer
from fsai_sim.support.geometry import Floats
from fsai_sim.support.pcd import MAX_FILE_BYTES, check_layout, finite_points

_FIELDS = "x", "y", "z", "intensity", "ring_or_time"
_WIDTHS = 4, 5, 6  # the last is there to tell three or six values, which are refused
_BLOCK, _SAMPLED_BLOCKS = math.lcm(*_WIDTHS), 1000
_LEAST_CONTRAST = 0.02  # of the ranks' variance
_EXPECTED = "expected float32 x, y, z and intensity, and at most one more value a point"


def is_kitti(path: Path) -> bool:
    if path.suffix.lower() != ".bin":
        return False
    with path.open("rb") as file:
        return b"\nFIELDS " not in b"\n" + file.read(2000)  # a PCD file, whatever its name


def read_kitti(path: Path, extras: tuple[str, ...] = ()) -> Floats:
    """As `finite_points` gives them."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    if not data:
        raise InputError("the file is empty")
    refuse_lfs_pointer(data)
    fields = list(_FIELDS[: _values_a_point(np.frombuffer(data, "<f4", len(data) // 4))])
    point = np.dtype([(name, "<f4") for name in fields])
    if len(data) % point.itemsize:
        raise InputError(f"cut short: it ends within a point of {len(fields)} values")
    check_layout(fields, len(data) // point.itemsize)
    return finite_points(np.frombuffer(data, point), extras)


def _values_a_point(values: NDArray[Any]) -> int:
    """The size of a file may fit several. Only the right one keeps unlike values apart."""
    blocks = values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    if not len(blocks):
        raise InputError("too short for a KITTI cloud")
    ranks = rankdata(np.nan_to_num(blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1]))

    def contrast(width: int) -> float:
        return float(ranks.reshape(-1, width).mean(axis=0).var())

    width = max(_WIDTHS, key=contrast)
    if width > len(_FIELDS) or contrast(width) <= _LEAST_CONTRAST * ranks.var():
        raise InputError(f"not a KITTI cloud: {_EXPECTED}")
    return width
