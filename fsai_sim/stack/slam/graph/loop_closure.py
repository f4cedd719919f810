"""Recognises newly mapped cones as ones that were mapped before the pose drifted."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.slam.graph.cone_table import Records
from fsai_sim.stack.slam.graph.matching import (
    INLIERS,
    OVERLAP,
    SCORE,
    find_matches,
    pair_up,
)
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths

RECENT_M = 35.0  # of travel, over which the pose drifts too little to mislead
# How far the pose may have drifted: at least, for each metre since it was last sure, and at most.
_DRIFT_M, _DRIFT_RAD = (2.0, 0.05, 20.0), (0.1, 0.001, 0.5)
_SIGMA_M, _SAME_CONE_M = 0.14, 0.5
_MOST_POINTS, _FEWEST_SIGHTINGS = 40, 2
_SLIGHT_M = 0.7  # a drift of less than this cannot be mistaken for the next cone along
_FEWEST_SLIGHT, _FEWEST = 5, 10  # cones in common
_GOOD_FIT = 2.3  # the mean score of a point: of 4.2 for one right on its cone
_RIVAL_FIT, _AS_GOOD = 0.75, 0.9  # of the best's
_DISTINCT_M, _ONE_ROW_SHARE = 1.0, 0.6


class Closure(NamedTuple):
    pairs: Indices  # (n, 2): rows of an old cone, and of the new one that it is
    gap_m: float  # how far the car was from where it thought


def find_closure(
    cones: Records, new: Indices, old: Indices, pose: Pose, unsure_for_m: float
) -> Closure | None:
    """`new` and `old` are rows of `cones`. A match counts only if no other comes near it."""
    reach_m, turn_rad = (min(a + b * unsure_for_m, most) for a, b, most in (_DRIFT_M, _DRIFT_RAD))
    new, old = (rows[cones["sightings"][rows] >= _FEWEST_SIGHTINGS] for rows in (new, old))
    if min(len(new), len(old)) < _FEWEST_SLIGHT:
        return None
    # The newest cones are the likeliest to lie on old ground, so they anchor the search.
    best_seen = new[np.argsort(-cones["sightings"][new], kind="stable")]
    is_sure = cones["sightings"][best_seen] >= min(4, cones["sightings"][new].max())
    order = np.lexsort([-cones["first_seen_m"][best_seen], ~is_sure])
    new = best_seen[order[:_MOST_POINTS]]
    points, places = (pose.to_local(cones["position"][rows]) for rows in (new, old))
    is_near = lengths(places) < reach_m + lengths(points).max() + _SAME_CONE_M
    old, places = old[is_near], places[is_near]
    if len(old) < _FEWEST_SLIGHT:
        return None
    matches = find_matches(points, np.full(len(new), _SIGMA_M), places, reach_m, turn_rad)
    laid = np.array([Pose(*match[:SCORE]).to_parent(points) for match in matches.tolist()])
    index = _clear_match(matches, laid, points)
    if index is None:
        return None
    partners, _ = pair_up(laid[index], np.full(len(new), _SAME_CONE_M), places)
    pairs = np.column_stack([old[partners], new])[partners >= 0]
    headings = cones["heading"][pairs]
    is_same_way = np.cos(headings[:, 0] - headings[:, 1]).mean() > 0
    if index and not is_same_way:  # a lane that runs the other way beside this one looks alike
        return None
    return Closure(pairs, math.hypot(*matches[index, :2]))


def _clear_match(matches: Floats, laid: Floats, points: Floats) -> int | None:
    """Rivals are compared by how well they fit, since a wrong one may well overlap more."""
    inliers, fits = matches[:, INLIERS], matches[:, SCORE] / (matches[:, OVERLAP] + 1)
    best_fit = fits[inliers >= _FEWEST_SLIGHT].max(initial=0)
    best = int(np.argmax(np.where(fits >= _AS_GOOD * best_fit, matches[:, SCORE], 0)))
    is_slight = np.median(lengths(laid[0] - points)) < _SLIGHT_M and inliers[0] >= _FEWEST_SLIGHT
    if is_slight and fits[0] > max(_GOOD_FIT, _AS_GOOD * best_fit):
        return 0
    is_rival = (lengths(laid - laid[best]).mean(axis=1) > _DISTINCT_M) & (inliers >= _FEWEST_SLIGHT)
    # Cones stand in pairs, so the left row alone fits the right row too.
    along, across = np.abs((laid - laid[best]).mean(axis=1)).T
    is_rival &= (along > across) | (inliers > _ONE_ROW_SHARE * inliers[best])
    is_clear = fits[is_rival].max(initial=0) < _RIVAL_FIT * fits[best]
    # A match that slides along the lane overlaps sooner than the true one. So wait for that.
    slid_past = math.hypot(*matches[best, :2]) / RECENT_M * len(points)
    is_enough = inliers[best] >= max(_FEWEST, _FEWEST_SLIGHT + slid_past)
    return best if is_clear and is_enough and fits[best] > _GOOD_FIT else None
