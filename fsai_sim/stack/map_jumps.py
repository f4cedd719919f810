"""Notices when a SLAM's pose jumps, as at a loop closure, and whether its cones went with it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.protocols import Estimate
from fsai_sim.support.geometry import Floats, Pose, lengths

_JUMP_M, _SAME_CONE_M, _NEAR_M = 0.1, 0.5, 12.0


class Jump(NamedTuple):
    # Takes a place near the car from the old map to the new. None: only the pose was corrected.
    shift: Pose | None


class MapJumps:
    def __init__(self) -> None:
        self._last: tuple[float, Estimate] | None = None

    def update(self, time_s: float, estimate: Estimate) -> Jump | None:
        """Call at every step."""
        (last_s, last), self._last = self._last or (time_s, estimate), (time_s, estimate)
        before, (pose, vx, vy, yaw_rate), dt = (
            last.odometry.pose,
            estimate.odometry,
            time_s - last_s,
        )
        x, y, _ = before.inverse().compose(pose)
        if math.hypot(x - vx * dt, y - vy * dt) <= _JUMP_M:
            return None
        shift = pose.compose(before.compose(Pose(vx * dt, vy * dt, yaw_rate * dt)).inverse())
        old, new = last.cones.positions, estimate.cones.positions
        near = old[lengths(old - before[:2]) < _NEAR_M]
        return Jump(shift if _misfit(shift.to_parent(near), new) < _misfit(near, new) else None)


def _misfit(places: Floats, cones: Floats) -> float:
    return float(np.sum(lengths(places[:, None] - cones).min(axis=1, initial=_SAME_CONE_M)))
