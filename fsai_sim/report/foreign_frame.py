"""Where on a track a run lies, when its poses may be in a frame of their own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.scoring.maps import rigid_fit
from fsai_sim.support.geometry import Floats, Pose, distances_along, interpolate_rows, lengths
from fsai_sim.track.lane import Lane
from fsai_sim.track.model import Track

IDENTITY = Pose(0.0, 0.0, 0.0)
_FITTED_POINTS, _FITTING_STEPS = 300, 30
_ON_LANE_SHARE = 0.9
_DRIFT, _MOST_DRIFT_M = 0.01, 3.0  # of odometry: for each metre, and in all
_RUN_OUT_M = 50.0  # the end of a path may be a slide off the track, so it is never fitted
_SHORTEST_M, _SHORTEST_FITTED_M = 5.0, 50.0
_SAME_LINE_M, _SAME_LINE_SHARE = 0.25, 0.98
_AT_ORIGIN_M = 0.05
_SHORTEST_MID_LAP_M = 150.0  # a shorter path may fit a track on which it was not driven
_LINE_LENGTHS = 0.94, 0.97, 1.0  # of a driven line, as shares of the centre line's
_TRIED_STARTS, _OTHER_PLACE_M, _WHOLE_LAP_SHARE = 4, 10.0, 0.9


def frame_on(track: Track, path: Floats, first: Pose, lines: Sequence[Floats]) -> Pose | None:
    """The path's frame in the track's, if it fits. `lines` are those of other runs on it."""
    lane, along = track.lane, distances_along(path)

    def spread(length_m: float) -> Floats:
        return interpolate_rows(np.linspace(0, length_m, _FITTED_POINTS), along, path)

    whole, driven_m = spread(along[-1]), max(along[-1] - _RUN_OUT_M, _SHORTEST_M)
    # Its frame may be the track's; or it began at the track's start.
    frames = [IDENTITY, from_start := track.start.compose(first.inverse())]
    for frame in frames:
        if any(_is_same_line(frame.to_parent(whole), line, along[-1]) for line in lines):
            return frame
    if np.hypot(first.x, first.y) < _AT_ORIGIN_M:  # as odometry starts, wherever the car is
        frames.sort(key=lambda frame: -_on_lane(lane, frame.to_parent(whole)).mean())
    driven = spread(driven_m)
    for frame in frames:
        if _fits(lane, frame.to_parent(driven)):
            return frame
    if driven_m < _SHORTEST_FITTED_M:
        return None
    fitted = _fitted(lane, driven, from_start)
    if _fits(lane, fitted.to_parent(driven)):
        return fitted
    if not lane.closed or along[-1] < _SHORTEST_MID_LAP_M:
        return None
    return _frame_from_mid_lap(lane, spread(min(driven_m, lane.length_m)), driven)


def outside_lane_m(lane: Lane, points: Floats) -> Floats:
    """Negative within it."""
    off_centre = lengths(points - lane.route.points[lane.nearest_points(points)])
    return off_centre - float(np.median(lane.widths_m)) / 2


def _is_same_line(points: Floats, line: Floats, length_m: float) -> bool:
    if lengths(points[0] - line[0]) > _SAME_LINE_M:
        return False
    along = distances_along(line)
    dense = np.arange(0, min(along[-1], 2 * length_m) + _SAME_LINE_M, _SAME_LINE_M / 2)
    gaps_m = KDTree(interpolate_rows(dense, along, line)).query(points)[0]
    return bool(np.mean(gaps_m < _SAME_LINE_M) > _SAME_LINE_SHARE)


def _frame_from_mid_lap(lane: Lane, first_lap: Floats, driven: Floats) -> Pose | None:
    """Tries the stations from which the lane has most nearly the shape of its first lap."""
    points = first_lap[::5]
    along, starts = distances_along(first_lap)[::5], []
    for station in lane.stations[::2].tolist():
        for share in _LINE_LENGTHS:
            centre = lane.points_at(station + along / share)
            frame = rigid_fit(points, centre)
            starts.append((float(lengths(frame.to_parent(points) - centre).mean()), frame))

    def is_elsewhere(frame: Pose, other: Pose) -> bool:
        return lengths(frame.to_parent(points) - other.to_parent(points)).mean() > _OTHER_PLACE_M

    frames, fitting = [frame for _, frame in sorted(starts)], []
    for _ in range(_TRIED_STARTS):
        if frames and _fits(lane, (fitted := _fitted(lane, driven, frames[0])).to_parent(driven)):
            fitting.append(fitted)
        frames = [frame for frame in frames[1:] if is_elsewhere(frame, frames[0])]
    # Part of a lap that fits in two places is not placed. A whole lap does so only on a track
    # that is the same when turned, where either place gives the same lap.
    is_part = along[-1] < _WHOLE_LAP_SHARE * lane.length_m
    if is_part and any(is_elsewhere(frame, fitting[0]) for frame in fitting):
        return None
    return next(iter(fitting), None)


def _fitted(lane: Lane, points: Floats, frame: Pose) -> Pose:
    """Improves a frame that is roughly right."""
    for share in np.linspace(0.2, 1, _FITTING_STEPS):  # the start is nearest to right
        laid = frame.to_parent(points[: int(min(2 * share, 1) * len(points))])
        centre = lane.route.points[lane.nearest_points(laid)]
        gaps = lengths(laid - centre)
        kept = gaps <= np.quantile(gaps, _ON_LANE_SHARE)  # an excursion must not pull the rest
        frame = rigid_fit(laid[kept], centre[kept]).compose(frame)
    return frame


def _on_lane(lane: Lane, points: Floats) -> NDArray[np.bool_]:
    drift_m = np.minimum(_DRIFT * distances_along(points), _MOST_DRIFT_M)
    return outside_lane_m(lane, points) < drift_m


def _fits(lane: Lane, points: Floats) -> bool:
    steps = np.diff(lane.nearest_points(points))
    goes_forwards = np.sum(steps > 0) > np.sum(steps < 0)
    return bool(goes_forwards and _on_lane(lane, points).mean() > _ON_LANE_SHARE)
