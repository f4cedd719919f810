"""Where the car may suddenly be somewhere else, as in a bag that holds two drives."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.analysis.mapping.mapped_drive import MappedDrive
from fsai_sim.support.geometry import Floats, Pose, distances_along, lengths

_FRAMES = 4  # compared, on each side
_CLEAR_M, _CLEAR_RAD = (4.0, 14.0), np.radians(45)
_SAME_CONE_M, _FEWEST_DUE, _LEAST_SHARE = 0.3, 12, 0.45
_LONGEST_GAP_S = 1.5


def longest_unbroken(drive: MappedDrive) -> slice:
    """Of the frames, by the distance driven: with no long gap, and no new scene all at once."""
    poses, (frames, places, *_) = [Pose(*pose) for pose in drive.poses.tolist()], drive.detections
    points = np.split(places, np.searchsorted(frames, np.arange(1, len(poses))))
    full = [index for index, each in enumerate(points) if len(each) >= 3]
    placed = [poses[index].to_parent(points[index]) for index in full]
    shares = np.ones(len(full))
    for at in range(_FRAMES, len(full) - _FRAMES + 1):
        before, after = np.vstack(placed[at - _FRAMES : at]), np.vstack(placed[at : at + _FRAMES])
        shares[at] = _share_seen(before, after, poses[full[at]])
        if shares[at] < _LEAST_SHARE:  # a burst of false cones vanishes too, but the rest go on
            shares[at] = max(shares[at], _share_seen(after, before, poses[full[at - 1]]))
    is_gap = np.diff(drive.times_s[full], prepend=np.inf) > _LONGEST_GAP_S
    breaks = [full[at] for at in np.flatnonzero(is_gap | (shares < _LEAST_SHARE))]
    travel_m = distances_along(drive.poses[:, :2])
    pieces = pairwise([0, *breaks, len(poses)])
    return slice(*max(pieces, key=lambda piece: travel_m[piece[1] - 1] - travel_m[piece[0]]))


def _share_seen(due: Floats, seen: Floats, pose: Pose) -> float:
    local = pose.to_local(due)
    ranges, bearings = lengths(local), np.abs(np.arctan2(local[:, 1], local[:, 0]))
    due = due[(ranges > _CLEAR_M[0]) & (ranges < _CLEAR_M[1]) & (bearings < _CLEAR_RAD)]
    if len(due) < _FEWEST_DUE:
        return 1.0
    return float(np.mean(KDTree(seen).query(due)[0] < _SAME_CONE_M))
