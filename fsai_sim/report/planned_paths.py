"""Lays the planner's paths on the track, and measures how closely the car followed them.

As for the tracker's score, a path lies where the stack believed it to be from the car, so the
SLAM's error is no part of the tracker's.
"""

import bisect
import math
from collections.abc import Mapping

import numpy as np

from fsai_sim.race.outputs import PlannedPath
from fsai_sim.race.view import VIEW_TICKS
from fsai_sim.report.model import MAX_VIEWS, FollowedPaths, Run
from fsai_sim.scoring.poses import FARTHEST_M, IDENTITY, is_usable
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import (
    Floats,
    Pose,
    distances_along,
    distances_to_segments,
    interpolate_rows,
    lengths,
)

_DRAWN_AHEAD_M, _DRAWN_POINTS = 24.0, 20
_CHORD_M = 1.0
_WRONG_WAY_M = 2.0  # added to the distance of a part that runs against the car
_NO_PATH = np.empty((0, 2)), math.nan, math.nan


def add_paths(
    run: Run,
    paths: Mapping[float, PlannedPath],
    poses: Mapping[str, Mapping[float, Pose]],
    until_s: float = math.inf,
) -> None:
    """Both are by time. `poses` are the car's as the stack had them, in `map` and in `odom`."""
    rows, planned_s = run.telemetry, sorted(t for t, path in paths.items() if len(path.points) > 1)
    if not (rows and planned_s and run.track):
        return
    start = run.track.start
    true_s, *columns = np.array([rows["t"], rows["x"], rows["y"], np.unwrap(rows["yaw"])])
    posed_s = {
        frame: sorted(t for t, pose in each.items() if is_usable(pose))
        for frame, each in poses.items()
    }

    def true_pose(t: float) -> Pose:
        return Pose(*(float(np.interp(t, true_s, column)) for column in columns))

    def frame_of(name: str, given_s: float, t: float) -> Pose | None:
        if name in ("base_link", "start"):
            return start if name == "start" else true_pose(given_s)
        if not posed_s.get(name):
            return IDENTITY if name == "map" else None
        newest_s = _newest(posed_s[name], t)
        return true_pose(newest_s).compose(poses[name][newest_s].inverse())

    def followed_at(t: float) -> tuple[Floats, float, float]:
        path = paths[given_s := _newest(planned_s, t)]
        frame = frame_of(path.frame, given_s, t)
        points = path.points[(np.abs(path.points) < FARTHEST_M).all(axis=1)]
        return _followed(true_pose(t), frame.to_parent(points)) if frame else _NO_PATH

    first_s, last_s = max(planned_s[0], true_s[0]), min(true_s[-1], until_s)
    step_s = max(to_seconds(VIEW_TICKS), (last_s - first_s) / MAX_VIEWS)
    if len(times := np.arange(first_s, last_s, step_s)):
        drawn, cross_track, heading = zip(*map(followed_at, times.tolist()), strict=True)
        if any(map(len, drawn)):
            run.followed = FollowedPaths(times, [*drawn], np.array(cross_track), np.array(heading))
        elif any(path.frame == "odom" for path in paths.values()):
            run.notes.append("The planner's path is in odom, so only a recorded race shows it.")


def _newest(times_s: list[float], t: float) -> float:
    return times_s[max(bisect.bisect(times_s, t + 1e-6) - 1, 0)]


def _followed(car: Pose, points: Floats) -> tuple[Floats, float, float]:
    """The part of a path that is drawn, and the car's cross-track and heading errors."""
    points = points[lengths(np.diff(points, axis=0, prepend=np.inf)) > 1e-6]
    if len(points) < 2:
        return _NO_PATH
    local = car.to_local(points)
    steps = np.diff(local, axis=0)
    gaps = distances_to_segments(np.zeros(2), local[:-1], local[1:])
    nearest = int(np.argmin(gaps + _WRONG_WAY_M * (steps[:, 0] < 0)))
    (x, y), turn = local[nearest], math.atan2(*steps[nearest, ::-1])
    along = distances_along(points)
    # Over a chord, since the heading of single segments jumps from one to the next.
    abreast_m = max(along[nearest] - x * math.cos(turn) - y * math.sin(turn), 0.0)
    chord_m = min(abreast_m, along[-1]) + np.array([-_CHORD_M, _CHORD_M]) / 2
    ((dx, dy),) = np.diff(interpolate_rows(chord_m, along, local), axis=0)
    end_m = min(along[nearest + 1] + _DRAWN_AHEAD_M, along[-1])
    drawn = interpolate_rows(np.linspace(along[nearest], end_m, _DRAWN_POINTS), along, points)
    left_m = x * math.sin(turn) - y * math.cos(turn)
    # A path that starts ahead of the car is extended backwards.
    return drawn, math.copysign(gaps[nearest], left_m) if nearest else left_m, -math.atan2(dy, dx)
