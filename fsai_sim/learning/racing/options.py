"""The `options` of `reset`. Each is one value for all cars, or an array with one for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.learning.racing.kernels.courses import Courses
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.geometry import Floats, Indices, interpolate_rows, lengths
from fsai_sim.track.lane import SPACING_M

Options = dict[str, NDArray[Any]]

_ON_LANE = "station_m", "offset_m", "heading_error_rad"
_RANGES = {
    "track": (0, np.inf),
    "pose": (-1e7, 1e7),
    "station_m": (-1e6, 1e6),
    "offset_m": (-100, 100),
    "heading_error_rad": (-7, 7),
    "speed_mps": (0, 100),
    "laps": (0.01, 1000),
    "end_at_edge": (0, 1),
    "reset_mask": (0, 1),
}
_WHOLE = "track", "end_at_edge", "reset_mask"


def checked_options(given: Mapping[str, Any], cars: int, tracks: int) -> Options:
    options = {}
    for key, value in given.items():
        if key not in _RANGES:
            raise unknown_name("option", key, _RANGES)
        low, high = (0, tracks - 1) if key == "track" else _RANGES[key]
        shape, one = ((cars, 3), "x, y and yaw") if key == "pose" else ((cars,), "one number")
        try:
            values = np.asarray(value, float)
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape not in (shape, shape[1:]):
            raise InputError(f"options.{key}: expected {one}, for all cars or each of the {cars}")
        is_whole = key not in _WHOLE or (values == np.round(values)).all()
        if not (is_whole and ((values >= low) & (values <= high)).all()):
            kind = "whole numbers" if key in _WHOLE else "numbers"
            raise InputError(f"options.{key}: expected {kind} from {low:g} to {high:g}")
        options[key] = np.broadcast_to(values, shape)
    if "pose" in options and options.keys() & _ON_LANE:
        raise InputError(f"options: give pose, or {', '.join(_ON_LANE)}, but not both")
    return options


def chosen_starts(options: Options, courses: Courses, tracks: Indices, wheelbase: float) -> Floats:
    """Rows of x, y, yaw, station and speed, with NaN for what the environment is to choose."""
    starts = np.full((len(tracks), 5), np.nan)
    if options.keys() & {"pose", *_ON_LANE}:
        place = _at_poses if "pose" in options else _along_lanes
        starts[:, :4], offsets = place(options, courses, tracks, wheelbase)
        starts[:, 4] = 0.0
        off = np.abs(offsets) > courses.widths[np.round(starts[:, 3] / SPACING_M).astype(int)] / 2
        for car in np.flatnonzero(off & (options.get("reset_mask", 1) > 0)):
            raise InputError(
                f"options: car {car} would start off the lane of track {tracks[car]}, "
                f"{abs(offsets[car]):.1f} m from its centre line"
            )
    starts[:, 4] = options.get("speed_mps", starts[:, 4])
    return starts


def _along_lanes(
    options: Options, courses: Courses, tracks: Indices, wheelbase: float
) -> tuple[Floats, Floats]:
    """These place the front axle, as `info` measures it."""
    along, offsets, errors = (options.get(key, np.zeros(len(tracks))) for key in _ON_LANE)
    (first, length), points = courses.laps[tracks].T, courses.route.points
    stations = first + (courses.starts[tracks, 3] + along - first) % length
    known = np.arange(len(points)) * SPACING_M
    behind, here, ahead = (
        interpolate_rows(stations + shift, known, points) for shift in (-SPACING_M, 0, SPACING_M)
    )
    heading = np.arctan2(*(ahead - behind).T[::-1])
    yaw = heading + errors
    x = here[:, 0] - offsets * np.sin(heading) - wheelbase * np.cos(yaw)
    y = here[:, 1] + offsets * np.cos(heading) - wheelbase * np.sin(yaw)
    return np.column_stack([x, y, yaw, stations]), offsets


def _at_poses(
    options: Options, courses: Courses, tracks: Indices, wheelbase: float
) -> tuple[Floats, Floats]:
    poses, (stations, offsets) = options["pose"], np.zeros((2, len(tracks)))
    fronts = poses[:, :2] + wheelbase * np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
    for car, (first, count) in enumerate(np.round(courses.laps[tracks] / SPACING_M).astype(int)):
        distances = lengths(courses.route.points[first : first + count] - fronts[car])
        stations[car], offsets[car] = (first + distances.argmin()) * SPACING_M, distances.min()
    return np.column_stack([poses, stations]), offsets
