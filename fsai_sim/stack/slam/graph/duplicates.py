"""Finds the cones that the map holds twice."""

import numpy as np
from scipy.spatial import KDTree

from fsai_sim.stack.slam.graph.least_squares import Problem
from fsai_sim.support.geometry import Indices, lengths

_TOGETHER_SHARE = 0.25  # two real cones side by side are seen in the same frames


def find_duplicates(problem: Problem, within_m: float) -> Indices:
    """Pairs of the table's rows, the older first. No row is in two pairs."""
    positions, (frames, cones) = problem.positions, problem.seen.T
    close = KDTree(positions).query_pairs(within_m, output_type="ndarray")
    close = close[
        np.argsort(lengths(positions[close[:, 0]] - positions[close[:, 1]]), kind="stable")
    ]
    pairs, taken = [], set[int]()
    for pair in close.tolist():
        if taken.isdisjoint(pair):
            first, second = (set(frames[cones == cone].tolist()) for cone in pair)
            if len(first & second) <= _TOGETHER_SHARE * min(len(first), len(second)):
                pairs.append(pair)
                taken.update(pair)
    return problem.cone_rows[np.array(pairs, np.intp).reshape(-1, 2)]
