"""Ends a lane where it turns off the one that was found in the frame before.

One of the two is wrong. The next frame tells which, but it may be a second in coming.
"""

import numpy as np

from fsai_sim.support.geometry import Pose, lengths
from fsai_sim.track.lane import Route

_SAME_WAY_M, _OTHER_WAY_M = 0.4, 1.5
_LEAST_AHEAD_M = 6.0  # so far the newer lane stands, since the car must drive on to see more


def agreed_part(lane: Route, last: Route, pose: Pose) -> Route:
    here = int(lengths(lane.points - pose[:2]).argmin())
    between = lengths(lane.points[here:, None] - last.points)
    gaps, is_new_ground = between.min(axis=1), between.argmin(axis=1) == len(last.points) - 1
    elsewhere = np.flatnonzero((gaps > _OTHER_WAY_M) & ~is_new_ground)
    if not len(elsewhere) or gaps[0] > _SAME_WAY_M:  # or the whole map has moved
        return lane
    fork = np.flatnonzero(gaps[: elsewhere[0]] <= _SAME_WAY_M)[-1]
    end = here + max(fork, round(_LEAST_AHEAD_M / lane.spacing)) + 1
    gate_at = lane.gate_at[:end]
    left, right = lane.left[: gate_at[-1] + 2], lane.right[: gate_at[-1] + 2]
    return lane._replace(points=lane.points[:end], left=left, right=right, gate_at=gate_at)
