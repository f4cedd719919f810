"""Blue and yellow cones that do not belong to the edge of their colour."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fsai_sim.support.geometry import Floats, angles_between, distances_to_segments, lengths
from fsai_sim.track.lane import Lane

_IN_LINE = math.radians(125)
_NEIGHBOURS = 6
_MAX_GAP_M = 12.0
_ACROSS_THE_LANE_M = 2.5
_CUT, _SMOOTH, _LONGEST_BEND = 1.3, math.radians(60), 40  # of the median gap; a turn; cones


def miscoloured(own: Floats, other: Floats) -> NDArray[np.bool_]:
    """Which cones fill a gap in a row of the other colour, with no row of their own."""
    tree = KDTree(other)
    first, second, in_gap = _flanking(own, _neighbours(tree, own, skip=0))
    for flank in (first, second):  # the row must go on beyond both, unlike round a hairpin's apex
        in_gap &= _opposite(flank, own, _neighbours(tree, flank, skip=1)).any(axis=1)
    nearest_own, _, in_own_row = _flanking(own, _neighbours(KDTree(own), own, skip=1))
    return in_gap & ~in_own_row & (lengths(nearest_own - own) > _ACROSS_THE_LANE_M)


def spikes(lane: Lane) -> Floats:
    """Cones at the tip of a spike in an edge, such as spares that lie beside the lane."""
    found = []
    width = np.median(lane.widths_m)
    for row in lane.rows():
        row = np.vstack([row[-3:-1], row, row[1:2]]) if lane.closed else row
        steps = np.diff(row, axis=0)
        turns = np.degrees(angles_between(steps[:-1], steps[1:]))
        tip, side = turns[1:-1], np.sign(turns[1:-1])
        # At a hairpin's apex the neighbours turn the same way; beside a spike they turn back.
        spike = (np.abs(tip) > 60) & (turns[:-2] * side < -15) & (turns[2:] * side < -15)
        spike &= distances_to_segments(row[2:-2], row[1:-3], row[3:-1]) > 0.6 * width
        found.append(row[2:-2][spike])
    return np.vstack(found)


def with_outer_bends(lane: Lane, spare_left: Floats, spare_right: Floats) -> Lane:
    """Triangles cut across the outside of a sharp bend in a wide lane. Its cones are no strays."""
    gates, spares = list(np.stack([lane.left, lane.right], axis=1)), (spare_left, spare_right)
    for side, row in enumerate(lane.rows()):
        gaps = lengths(np.diff(row, axis=0))
        cuts = np.flatnonzero(gaps > _CUT * np.median(gaps)) if len(spares[side]) else ()
        for cut in (cut for cut in cuts if cut or lane.closed):
            bend = _row_between(row[cut - 1 if cut else -2], row[cut], row[cut + 1], spares[side])
            at = next(
                number
                for number, gate in enumerate(gates)
                if np.array_equal((gates[number - 1][side], gate[side]), row[cut : cut + 2])
            )
            inner = gates[at][1 - side]
            gates[at:at] = [np.array([inner, cone] if side else [cone, inner]) for cone in bend]
    return Lane(np.array(gates)[:, 0].copy(), np.array(gates)[:, 1].copy(), lane.closed)


def _row_between(before: Floats, start: Floats, end: Floats, spares: Floats) -> list[Floats]:
    """The spare cones that lead smoothly from `start` to `end`, if any do."""
    points, row = np.vstack([spares, end]), [before, start]
    while len(row) < _LONGEST_BEND:
        steps = points - row[-1]
        follows = np.abs(angles_between(row[-1] - row[-2], steps)) < _SMOOTH
        gaps = np.where(follows & (lengths(steps) > 0), lengths(steps), np.inf)
        if gaps.min() >= math.dist(start, end):
            break
        if gaps.argmin() == len(spares):
            return row[2:]
        row.append(points[gaps.argmin()])
    return []


def _neighbours(tree: KDTree, points: Floats, skip: int) -> Floats:
    """For each point, the tree's nearest, nearest first."""
    return tree.data[tree.query(points, k=min(_NEIGHBOURS + skip, tree.n))[1][:, skip:]]


def _opposite(centres: Floats, first: Floats, candidates: Floats) -> NDArray[np.bool_]:
    """Which candidates lie on the far side of their centre from `first`."""
    offsets = candidates - centres[:, None]
    in_line = np.abs(angles_between((first - centres)[:, None], offsets)) > _IN_LINE
    return in_line & (lengths(offsets) < _MAX_GAP_M)


def _flanking(centres: Floats, neighbours: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """The nearest neighbour, the nearest on the far side from it, and whether there is one."""
    opposite = _opposite(centres, neighbours[:, 0], neighbours)
    second = neighbours[np.arange(len(centres)), opposite.argmax(axis=1)]
    return neighbours[:, 0], second, opposite.any(axis=1)
