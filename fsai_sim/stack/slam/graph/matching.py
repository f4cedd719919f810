"""Lays one constellation of cones on another, by their places alone."""

import math

import numpy as np

from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

# A match: the pose that takes the points to the cones; the log of its odds; how many points lie on
# a cone; and how many lie on or near one.
MATCH_X, MATCH_Y, MATCH_YAW, SCORE, INLIERS, OVERLAP = range(6)
_NEAR_M = 1.5  # a point further from every cone says nothing: it may be of unmapped ground
_OUTLIER_SHARE, _CONES_PER_M2 = 0.15, 0.12
_PULLS_M = 0.7, 0.5, 0.35, 0.25, 0.2  # how far a cone draws a point, at each iteration
_TURN_STEP_RAD, _ANCHORS, _REFINED = 0.06, 3, 24


@kernel
def find_matches(
    points: Floats, sigmas: Floats, cones: Floats, reach_m: float, turn_rad: float
) -> Floats:
    """Poses within about that reach and turn of the origin. The first is the one next to it.

    The others start with one of the first few points on a cone. Each is refined by iterated
    closest points, and several may come to the same.
    """
    matches, scores = np.zeros((1 + _REFINED, OVERLAP + 1)), np.zeros(1 + _REFINED)
    xs, ys, count = cones[:, 0].copy(), cones[:, 1].copy(), 1
    turns = int(turn_rad / _TURN_STEP_RAD + 0.5)
    for anchor in range(min(_ANCHORS, len(points)) if reach_m > 0 else 0):
        for turn in range(-turns, turns + 1):
            yaw = turn * _TURN_STEP_RAD
            x, y = _moved(points[anchor], 0.0, 0.0, math.cos(yaw), math.sin(yaw))
            for cone in range(len(xs)):
                if math.hypot(xs[cone] - x, ys[cone] - y) > reach_m:
                    continue
                score = _rough_score(points, xs, ys, xs[cone] - x, ys[cone] - y, yaw)
                worst = min(count, _REFINED)
                for other in range(1, _REFINED if count > _REFINED else 0):
                    worst = other if scores[other] < scores[worst] else worst
                if score > scores[worst]:
                    count, scores[worst], match = min(count, _REFINED) + 1, score, matches[worst]
                    match[MATCH_X], match[MATCH_Y] = xs[cone] - x, ys[cone] - y
                    match[MATCH_YAW] = yaw
    for index in range(count):
        for pull_m in _PULLS_M:
            _refine(matches[index], points, xs, ys, pull_m)
        _score(matches[index], points, sigmas, xs, ys)
    return matches[:count]


@inline
def _moved(point: Floats, x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return x + cos * point[0] - sin * point[1], y + sin * point[0] + cos * point[1]


@inline
def _nearest(x: float, y: float, xs: Floats, ys: Floats) -> tuple[int, float]:
    """And the square of its distance."""
    best, least = -1, math.inf
    for cone in range(len(xs)):
        squared = (xs[cone] - x) ** 2 + (ys[cone] - y) ** 2
        if squared < least:
            best, least = cone, squared
    return best, least


@inline
def _rough_score(points: Floats, xs: Floats, ys: Floats, x: float, y: float, yaw: float) -> float:
    cos, sin, score = math.cos(yaw), math.sin(yaw), 0.0
    for i in range(len(points)):
        at_x, at_y = _moved(points[i], x, y, cos, sin)
        score += max(1 - _nearest(at_x, at_y, xs, ys)[1] / _PULLS_M[0] ** 2, 0.0)
    return score


@inline
def _refine(match: Floats, points: Floats, xs: Floats, ys: Floats, pull_m: float) -> None:
    """The weighted Procrustes fit. With few points near a cone, it moves little."""
    x, y, yaw = match[MATCH_X], match[MATCH_Y], match[MATCH_YAW]
    cos, sin, total = math.cos(yaw), math.sin(yaw), 0.1
    sum_x = sum_y = gap_x = gap_y = cross = square = 0.0
    for i in range(len(points)):
        at_x, at_y = _moved(points[i], x, y, cos, sin)
        cone, squared = _nearest(at_x, at_y, xs, ys)
        if squared < _NEAR_M**2:
            weight, dx, dy = math.exp(-squared / (2 * pull_m**2)), xs[cone] - at_x, ys[cone] - at_y
            at_x, at_y, total = at_x - x, at_y - y, total + weight
            sum_x, sum_y = sum_x + weight * at_x, sum_y + weight * at_y
            gap_x, gap_y = gap_x + weight * dx, gap_y + weight * dy
            cross += weight * (at_x * dy - at_y * dx)
            square += weight * (at_x * at_x + at_y * at_y)
    spread = square - (sum_x * sum_x + sum_y * sum_y) / total
    turn = (cross - (sum_x * gap_y - sum_y * gap_x) / total) / (spread + 1.0)
    match[MATCH_X] += (gap_x + turn * sum_y) / total
    match[MATCH_Y] += (gap_y - turn * sum_x) / total
    match[MATCH_YAW] += turn


@inline
def _score(match: Floats, points: Floats, sigmas: Floats, xs: Floats, ys: Floats) -> None:
    """Against the chance that the points fell at random among the cones."""
    cos, sin = math.cos(match[MATCH_YAW]), math.sin(match[MATCH_YAW])
    for i in range(len(points)):
        x, y = _moved(points[i], match[MATCH_X], match[MATCH_Y], cos, sin)
        squared, variance = _nearest(x, y, xs, ys)[1], sigmas[i] ** 2
        if squared < _NEAR_M**2:
            density = math.exp(-squared / (2 * variance)) / (2 * math.pi * variance)
            match[SCORE] += math.log(_OUTLIER_SHARE + density / _CONES_PER_M2)
            match[INLIERS] += squared < 9 * variance
            match[OVERLAP] += 1


@kernel
def pair_up(points: Floats, gates_m: Floats, cones: Floats) -> tuple[Indices, Floats]:
    """Each point's cone, or -1, and how far the nearest is.

    One cone gives one detection, so the further of two is of something else, and infinitely far.
    """
    xs, ys = cones[:, 0].copy(), cones[:, 1].copy()
    partners, gaps = np.empty(len(points), np.intp), np.empty(len(points))
    for i in range(len(points)):
        cone, squared = _nearest(points[i, 0], points[i, 1], xs, ys)
        partners[i], gaps[i] = cone if squared < gates_m[i] ** 2 else -1, math.sqrt(squared)
        for j in range(i):
            if partners[j] == partners[i] and partners[i] >= 0:
                worse = i if gaps[i] > gaps[j] else j
                partners[worse], gaps[worse] = -1, math.inf
    return partners, gaps
