"""Lays cones that the car sees now over those that it saw before."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from fsai_sim.scoring.maps import rigid_fit
from fsai_sim.support.geometry import Floats, Pose, lengths

ON_MAP_M = 0.5
_CELL_M, _ANCHORS = 0.25, 4
_TURNS = np.exp(1j * np.arange(-0.6, 0.61, 0.05))
_LEAST_CONES, _LEAST_SHARE, _LEAD = 7, 0.7, 3
_ANOTHER_PLACE_M, _SNAP_M = 1.5, 0.8
_KNOWN_GROUND_M, _RIVAL_SHARE = 1.5, 0.6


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
    # Each guess turns the car, and puts one of its cones, near or far, on one of those known.
    shifts = targets - turned[:, np.linspace(0, len(seen) - 1, _ANCHORS, dtype=int), None]
    turn, _, _ = kept = np.nonzero(np.abs(shifts) < within_m)
    shifts = shifts[kept]
    if not len(shifts):
        return None
    gaps = _gaps_to(local, turned[turn] + shifts[:, None])
    hits = np.sum(gaps < ON_MAP_M, axis=1)
    misses, best = np.sum(gaps < _KNOWN_GROUND_M, axis=1) - hits, int(hits.argmax())
    # Along evenly spaced cones, a wrong place can have more hits only because more is known there.
    is_rival = (hits >= _RIVAL_SHARE * hits[best]) & (misses < misses[best] + _LEAD)
    is_rival &= np.abs(shifts - shifts[best]) > _ANOTHER_PLACE_M
    if hits[best] < max(_LEAST_CONES, _LEAST_SHARE * len(seen)) or is_rival.any():
        return None
    guess = Pose(shifts[best].real, shifts[best].imag, float(np.angle(_TURNS[turn[best]])))
    return snapped(pose.compose(guess), seen, KDTree(cones))


def _gaps_to(cones: Floats, places: NDArray[np.complex128]) -> Floats:
    """From each place to its nearest cone. By a grid, since a tree takes too long over so many."""
    corner = cones.min(axis=0) - 2 * _KNOWN_GROUND_M
    cells = ((cones - corner) / _CELL_M).astype(int)
    is_free = np.ones(cells.max(axis=0) + round(2 * _KNOWN_GROUND_M / _CELL_M), bool)
    is_free[cells[:, 0], cells[:, 1]] = False
    scaled = (places - complex(*corner)) / _CELL_M
    rows, columns = (
        part.astype(int).clip(0, size - 1)
        for part, size in zip((scaled.real, scaled.imag), is_free.shape, strict=True)
    )
    gaps: Floats = distance_transform_edt(is_free, _CELL_M)[rows, columns]
    return gaps
