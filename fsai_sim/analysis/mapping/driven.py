"""Where the car went, and where it came round again."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats, Indices, distances_along, lengths

STEP_M, SHORTEST_LAP_M = 0.5, 40.0
_MOVED_M, _CELL_M, _HEADINGS = 0.3, 2.0, 8
_SAME_LAP_SHARE = 0.1


def driven_path(poses: Floats) -> tuple[Floats, Floats]:
    """Evenly spaced points, and the unit vector along each. It follows a bend through a gap."""
    poses = poses[_onwards(poses)]
    along = distances_along(poses[:, :2])
    if along[-1] < 4 * STEP_M:
        raise InputError("the car stands, or the sensors' axes do not agree with the odometry's")
    curve = CubicHermiteSpline(along, poses[:, :2], _headings(poses))
    wanted = np.arange(0, along[-1], STEP_M)
    directions = curve(wanted, 1)
    return curve(wanted), directions / lengths(directions)[:, None]


def first_visits(poses: Floats) -> Indices:
    """For each pose, the first that was there, and going that way."""
    turns = np.round(poses[:, 2] / (2 * np.pi) * _HEADINGS) % _HEADINGS
    cells = np.column_stack([poses[:, :2] // _CELL_M, turns])
    _, first, cell = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return np.asarray(first[cell.ravel()])


def one_lap(poses: Floats) -> Floats:
    """Without the way from the paddock and back. All of them, if the car never came round."""
    onwards = poses[_onwards(poses)]
    travel_m, first = distances_along(onwards[:, :2]), first_visits(onwards)
    laps_m = travel_m - travel_m[first]
    if not len(again := np.flatnonzero(laps_m > SHORTEST_LAP_M)):
        return poses
    # A place that the second lap missed is visited again only in a later one.
    again = again[np.sort(np.unique(first[again], return_index=True)[1])]
    usual_m = np.sort(laps_m[again])[len(again) // 3]
    last = again[np.argmax(np.abs(laps_m[again] - usual_m) < _SAME_LAP_SHARE * usual_m)]
    return onwards[first[last] : last + 1]


def _onwards(poses: Floats) -> Indices:
    """Those that are further on than any before: none at rest, in reverse, or making that up."""
    ahead_m = np.sum(np.diff(poses[:, :2], axis=0) * _headings(poses[1:]), axis=1)
    furthest_m = np.maximum.accumulate(np.append(0.0, np.cumsum(ahead_m)))
    return np.flatnonzero(np.diff(furthest_m // _MOVED_M, prepend=-1))


def _headings(poses: Floats) -> Floats:
    return np.column_stack([np.cos(poses[:, 2]), np.sin(poses[:, 2])])
