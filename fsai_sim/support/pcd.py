"""Reading and writing PCD files."""

import io
import os
import struct
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pypcd4.pypcd4 import Encoding, MetaData, PointCloud

from fsai_sim.support.errors import InputError
from fsai_sim.support.files import refuse_lfs_pointer
from fsai_sim.support.geometry import Floats

MAX_FILE_BYTES = 100_000_000
MAX_POINTS = 2_000_000
_MAX_HEADER_BYTES, _MAX_VALUES_A_POINT = 65_536, 1000
_DAMAGE = ValueError, TypeError, LookupError, RuntimeError, struct.error


def read_pcd(path: Path, extras: tuple[str, ...] = ()) -> Floats:
    """As `finite_points` gives them."""
    points = finite_points(read_pcd_table(path), extras)
    if not len(points):
        raise InputError("the cloud is empty: no point is finite")
    return points


def read_pcd_table(path: Path) -> NDArray[Any]:
    """A record for each point, with all its fields."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        header = _read_header(file)
        _check_length(header, file, size - file.tell())
        table = _read_table(header, file)
    if len(table) != header.points:
        cause = "cut short" if len(table) < header.points else "damaged"
        raise InputError(f"{cause}: it holds {len(table)} points, and declares {header.points}")
    return table


def finite_points(table: NDArray[Any], extras: tuple[str, ...] = ()) -> Floats:
    """A row for each point that is finite: x, y, z, and those of the `extras` that it has."""
    names = [*"xyz", *(name for name in extras if name in (table.dtype.names or ()))]
    with np.errstate(invalid="ignore"):
        points: Floats = np.column_stack([table[name].ravel() for name in names]).astype(float)
    points[:, 3:] = np.nan_to_num(points[:, 3:], posinf=0, neginf=0)
    return points[np.isfinite(points[:, :3]).all(axis=1)]


def pcd_bytes(table: NDArray[Any]) -> bytes:
    """A binary PCD file of a record for each point. A table with rows stays organised."""
    kinds = {name: table.dtype[name].newbyteorder("<") for name in table.dtype.names or ()}
    letters: Any = tuple(kind.kind.upper() for kind in kinds.values())
    height, width = np.atleast_2d(table).shape
    header = MetaData(
        fields=tuple(kinds),
        size=tuple(kind.itemsize for kind in kinds.values()),
        type=letters,
        count=(1,) * len(kinds),
        points=table.size,
        width=width,
        height=height,
        data=Encoding.BINARY,
    )
    return header.compose_header().encode() + table.astype(list(kinds.items())).tobytes()


def check_layout(fields: list[str], points: int) -> None:
    if missing := [axis for axis in "xyz" if axis not in fields]:
        raise InputError(f"the cloud has no field {', '.join(missing)}")
    if points > MAX_POINTS:
        raise InputError(f"{points:,} points is more than the limit of {MAX_POINTS:,}")


def _read_header(file: BinaryIO) -> MetaData:
    """Leaves the file at its first point."""
    lines = []
    while line := file.readline(_MAX_HEADER_BYTES - file.tell()):
        lines.append(line.decode("utf-8-sig", errors="replace").strip())
        if lines[-1].startswith("DATA"):
            break
    if not any(lines):
        raise InputError("the file is empty")
    refuse_lfs_pointer(lines[0].encode())
    if lines[0].startswith("#ROSBAG"):
        raise InputError("a ROS 1 bag: give it a name that ends in .bag")
    if "\rFIELDS" in lines[0]:
        raise InputError("its lines end in CR alone: save it with LF or CRLF")
    if not any(line.startswith(("VERSION", "FIELDS", "# .PCD")) for line in lines):
        raise InputError("not a PCD file: it has no FIELDS line")
    if not (lines[-1].startswith("DATA") and (line.endswith(b"\n") or "POINTS 0" in lines)):
        raise InputError("cut short: its header has no whole DATA line")
    try:
        fields = next((line.split()[1:] for line in lines if line.startswith("FIELDS")), [])
        header = MetaData.parse_header(["COUNT" + " 1" * len(fields), *lines])  # it is optional
        if sum(header.count) > _MAX_VALUES_A_POINT:
            raise ValueError("COUNT is too large")
        fields = list(header.build_dtype().names or ())
    except LookupError:
        raise InputError("its header's FIELDS, SIZE, TYPE and COUNT do not fit together") from None
    except ValueError as error:
        faults: list[dict[str, Any]] = getattr(error, "errors", list)()  # pydantic's, for each line
        cause = f"{faults[0]['loc'][0].upper()}: {faults[0]['msg']}" if faults else error
        raise InputError(f"its header is not valid: {cause}") from None
    check_layout(fields, header.points)
    if not header.points:
        raise InputError("the cloud is empty: it has no points")
    return header


def _read_table(header: MetaData, file: BinaryIO) -> NDArray[Any]:
    if header.data == Encoding.ASCII:
        # PCL takes any white space between numbers, and pypcd4 only a single space.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of no rows at all, which the caller refuses
                return np.loadtxt(file, header.build_dtype(), ndmin=1)
        except (ValueError, IndexError) as error:  # numpy 1.21 raises the second for a short row
            cause = str(error).partition(";")[0]
            raise InputError(f"its points are cut short or damaged: {cause}") from None
    whole: Any = io.BytesIO(header.compose_header().encode() + file.read())
    try:
        return PointCloud.from_fileobj(whole).pc_data
    except _DAMAGE:
        raise InputError("damaged: its points do not unpack") from None


def _check_length(header: MetaData, file: BinaryIO, remaining: int) -> None:
    needed = header.points * header.build_dtype().itemsize
    if needed > 4 * MAX_FILE_BYTES:
        raise InputError(f"unpacks to more than the limit of {4 * MAX_FILE_BYTES // 10**6} MB")
    if header.data == Encoding.ASCII:
        return
    if header.data != Encoding.BINARY:
        packed, unpacked = struct.unpack("<II", file.read(8).ljust(8, b"\0"))
        if remaining >= 8 and unpacked != needed:
            raise InputError("damaged: its compressed data is not of the size that it declares")
        needed = 8 + packed
        file.seek(-remaining, os.SEEK_END)
    if remaining < needed:
        raise InputError(f"cut short: it has {remaining:,} of its points' {needed:,} bytes")
