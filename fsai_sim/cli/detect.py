"""`fsai detect`"""

import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsai_sim.support.errors import InputError, prefix_errors

if TYPE_CHECKING:
    from fsai_sim.support.geometry import Floats

_BAG_SUFFIXES = ".mcap", ".db3", ".zstd", ".yaml", ".bag"
_MAX_RANGE_M = 200
_EXTRAS = ("intensity",)
# Where a car's wheels may be from a lidar on its centre line, between its rear axle and its nose.
_WHEELS_AHEAD_M, _WHEELS_ASIDE_M = (-2.5, 1.5), (0.3, 0.9)
_Row = dict[str, float]


def detect(
    files: Annotated[list[str], typer.Argument(metavar="CLOUD_OR_BAG...")],
    as_json: Annotated[bool, typer.Option("--json", help="A list of cones for each file.")] = False,
    topic: Annotated[str | None, typer.Option(help="For a bag with clouds on several.")] = None,
    range_m: Annotated[float, typer.Option("--range", help="Look this far, in metres.")] = 25.0,
    keep_wheels: Annotated[
        bool, typer.Option("--keep-wheels", help="Keep what stands where the car's wheels may be.")
    ] = False,
) -> None:
    """Find the cones in lidar clouds. Places are in metres, in the sensor's frame."""
    if not 1 <= range_m <= _MAX_RANGE_M:
        raise InputError(f"--range: {range_m:g} is not from 1 to {_MAX_RANGE_M}")
    found = {file: list(_cones_in_file(Path(file), topic, range_m)) for file in files}
    if not keep_wheels:
        found = _without_wheels(found)
    if as_json:
        print(json.dumps(found))
    else:
        print("\n\n".join(_table(file, rows) for file, rows in found.items()))


def _without_wheels(found: dict[str, list[_Row]]) -> dict[str, list[_Row]]:
    def is_wheel(row: _Row) -> bool:
        (back, front), (inner, outer) = _WHEELS_AHEAD_M, _WHEELS_ASIDE_M
        return back < row["x"] < front and inner < abs(row["y"]) < outer

    if count := sum(is_wheel(row) for rows in found.values() for row in rows):
        logging.getLogger(__name__).warning(
            "left out %d beside the lidar as the car's own wheels; --keep-wheels keeps them", count
        )
    return {file: [row for row in rows if not is_wheel(row)] for file, rows in found.items()}


def _cones_in_file(path: Path, topic: str | None, range_m: float) -> Iterator[_Row]:
    from fsai_sim.stack.detection.cloud_frame import frame_fault

    # A bag's clouds share a frame, so one that is sound speaks for the rest.
    fault, is_sound = None, False
    for labels, points in _clouds(path, topic):
        cones = list(_cones(points, range_m))
        if not is_sound and len(points):
            found = frame_fault(points[:, :3], len(cones), range_m)
            fault, is_sound = fault or found, not found
        yield from (cone | labels for cone in cones)
    if not is_sound:
        raise InputError(f"{path}: {fault}")


def _clouds(path: Path, topic: str | None) -> Iterator[tuple[_Row, "Floats"]]:
    with prefix_errors(path):
        is_bag = path.is_dir() or path.suffix in _BAG_SUFFIXES
    if is_bag:
        from fsai_sim.analysis.bags.bag_clouds import read_clouds

        for number, (time_s, points) in enumerate(read_clouds(path, topic, _EXTRAS), 1):
            yield {"cloud": number, "t": time_s}, points
    else:
        from fsai_sim.support.kitti import is_kitti, read_kitti
        from fsai_sim.support.pcd import read_pcd

        with prefix_errors(path):
            points = (read_kitti if is_kitti(path) else read_pcd)(path, _EXTRAS)
        yield {}, points


def _cones(points: "Floats", range_m: float) -> Iterator[_Row]:
    from fsai_sim.stack.detection.cloud_cones import find_cones

    intensities = points[:, 3] if points.shape[1] > 3 else None
    found = find_cones(points[:, :3], range_m, intensities)
    for (x, y, z), height, count, _, mean in zip(*(each.tolist() for each in found), strict=True):
        sizes = {"x": x, "y": y, "z": z, "range": math.hypot(x, y), "height": height}
        row = {name: round(size, 3) for name, size in sizes.items()} | {"points": count}
        yield row if intensities is None else row | {"intensity": round(mean, 3)}


def _table(file: str, rows: list[_Row]) -> str:
    lines = [list(rows[0])] if rows else []
    lines += [
        [f"{v:.2f}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    title = f"{file}: {len(rows)} cone{'s' * (len(rows) != 1)}"
    return "\n".join([title, *("".join(map(str.rjust, line, widths)) for line in lines)])
