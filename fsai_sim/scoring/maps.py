"""A map's cones paired with the true ones, after a rigid alignment (iterative closest point)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.scoring.poses import FARTHEST_M
from fsai_sim.support.geometry import Floats, Indices, Pose

PAIR_M = 1.0
_SEARCH_M = (2.0,) * 5 + (PAIR_M,) * 5  # how far each round of the alignment looks for partners


class Pairing(NamedTuple):
    mapped: Indices  # into the map, and into the true cones, pair by pair
    true: Indices
    alignment: Pose  # of the map's frame in the track's
    squares: float  # the sum of the pairs' squared distances, once aligned


def usable(mapped: Floats) -> Floats:
    return mapped[(np.abs(mapped) < FARTHEST_M).all(axis=1)]


def pair_cones(mapped: Floats, true: Floats, guesses: Iterable[Pose]) -> Pairing:
    """The alignment that pairs most cones, of those reached from each guess at the map's frame."""
    tree = KDTree(true)
    pairings = [_align(mapped, tree, guess) for guess in guesses]
    return min(pairings, key=lambda pairing: (-len(pairing.true), round(pairing.squares, 6)))


def squared_error(mapped: Floats, true: Floats, frame: Pose) -> float:
    return float(np.sum((frame.to_parent(mapped) - true) ** 2))


def _align(mapped: Floats, tree: KDTree, frame: Pose) -> Pairing:
    for radius in _SEARCH_M:
        ours, theirs = _closest_pairs(frame.to_parent(mapped), tree, radius)
        if len(ours):
            frame = rigid_fit(mapped[ours], tree.data[theirs], frame.yaw)
    return Pairing(ours, theirs, frame, squared_error(mapped[ours], tree.data[theirs], frame))


def _closest_pairs(points: Floats, tree: KDTree, radius: float) -> tuple[Indices, Indices]:
    """One to one, the closest first."""
    close = KDTree(points).sparse_distance_matrix(tree, radius, output_type="ndarray")
    partners: dict[int, int] = {}
    taken = set()
    for ours, theirs, _ in close[np.lexsort((close["j"], close["i"], close["v"]))].tolist():
        if ours not in partners and theirs not in taken:
            partners[ours] = theirs
            taken.add(theirs)
    return np.array(list(partners), np.intp), np.array(list(partners.values()), np.intp)


def rigid_fit(points: Floats, targets: Floats, yaw: float = 0.0) -> Pose:
    """The turn and shift that bring the points nearest to their targets. One pair keeps `yaw`."""
    ours, theirs = points @ (1, 1j), targets @ (1, 1j)
    if len(ours) > 1:
        yaw = float(np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean())))
    shift = theirs.mean() - np.exp(1j * yaw) * ours.mean()
    return Pose(float(shift.real), float(shift.imag), yaw)
