"""Lays cones that the car sees now over those that it saw before."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation
from scipy.spatial import KDTree

from fsai_sim.scoring.maps import rigid_fit
from fsai_sim.support.geometry import Floats, Pose, lengths

ON_MAP_M = 0.5
_CELL_M, _ANCHORS = 0.25, 3
_TURNS = np.exp(1j * np.arange(-0.6, 0.61, 0.05))
_LEAST_CONES, _LEAST_SHARE, _LEAD = 7, 0.7, 3
_ANOTHER_PLACE_M, _SNAP_M = 1.5, 0.8


def count_on(cones: KDTree, points: Floats, within_m: float = ON_MAP_M) -> int:
    return int(np.sum(cones.query(points)[0] < within_m))


def snapped(pose: Pose, seen: Floats, cones: KDTree) -> Pose:
    """The pose nearby from which `seen`, in the car's frame, falls best on the cones."""
    for _ in range(2):
        gaps, nearest = cones.query(pose.to_parent(seen))
        if (paired := gaps < _SNAP_M).sum() < 3:
            break
        pose = rigid_fit(seen[paired], cones.data[nearest[paired]], pose.yaw)
    return pose


def located(pose: Pose, seen: Floats, cones: Floats, within_m: float) -> Pose | None:
    """As `snapped`, but from far off. None unless one place fits clearly better than any other."""
    if len(seen) < _LEAST_CONES or len(cones) < _LEAST_CONES:
        return None
    local = pose.to_local(cones)
    targets = local[np.unique(np.round(local / ON_MAP_M) @ (1, 1j), return_index=True)[1]] @ (1, 1j)
    turned = _TURNS[:, None] * (seen[np.argsort(lengths(seen))] @ (1, 1j))
    # Each guess turns the car, and puts one of its nearest cones on one of those known.
    shifts = targets - turned[:, :_ANCHORS, None]
    turn, _, _ = kept = np.nonzero(np.abs(shifts) < within_m)
    shifts = shifts[kept]
    if not len(shifts):
        return None
    votes = _are_near(local, turned[turn] + shifts[:, None]).sum(axis=1)
    best = int(votes.argmax())
    rival = votes[np.abs(shifts - shifts[best]) > _ANOTHER_PLACE_M].max(initial=0)
    if votes[best] < max(_LEAST_CONES, _LEAST_SHARE * len(seen), rival + _LEAD):
        return None
    guess = Pose(shifts[best].real, shifts[best].imag, float(np.angle(_TURNS[turn[best]])))
    return snapped(pose.compose(guess), seen, KDTree(cones))


def _are_near(cones: Floats, places: NDArray[np.complex128]) -> NDArray[np.bool_]:
    """By a grid, since a tree takes too long over so many places, which are complex numbers."""
    corner = cones.min(axis=0) - 3 * _CELL_M
    cells = ((cones - corner) / _CELL_M).astype(int)
    grid = np.zeros(cells.max(axis=0) + 4, bool)
    grid[cells[:, 0], cells[:, 1]] = True
    scaled = (places - complex(*corner)) / _CELL_M
    rows, columns = (
        part.astype(int).clip(0, size - 1)
        for part, size in zip((scaled.real, scaled.imag), grid.shape, strict=True)
    )
    near: NDArray[np.bool_] = binary_dilation(grid, np.ones((3, 3), bool))[rows, columns]
    return near
