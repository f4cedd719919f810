"""Places a new frame among the cones around the car, and says which cone each detection is of."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.stack.slam.graph.factors import ALONG, SIGHTING, STAMP, TURN, step_noise
from fsai_sim.stack.slam.graph.keyframe import (
    VX,
    WHITEN_XX,
    WHITEN_YY,
    YAW_RATE,
    Keyframe,
)
from fsai_sim.stack.slam.graph.matching import (
    INLIERS,
    MATCH_YAW,
    OVERLAP,
    SCORE,
    find_matches,
    pair_up,
)
from fsai_sim.support.geometry import Floats, Indices, Pose, lengths

_FEWEST_INLIERS = 3
_SURE_SHARE, _SURE_M = 0.6, 0.35  # of the detections on a cone; of doubt about the pose
_LEAST_DOUBT_M, _LEAST_DOUBT_RAD = 0.3, 0.03
_MOST_REACH_M, _MOST_TURN_RAD = 8.0, 0.5
_SMALLEST_SIGMA_M = 0.1
_GATE_SIGMAS, _GATES_M = 4.0, (0.45, 0.9)
_NEW_CONE_GATES = 1.3  # between one gate and this, a detection is neither a known cone nor new


class Association(NamedTuple):
    pose: Pose  # as seen from the predicted one
    cones: Indices  # for each detection, or -1
    is_new: NDArray[np.bool_]
    is_placed: bool  # by the cones, and not by the odometry alone


def associate(
    frame: Keyframe, points: Floats, cones: Floats, last_placed: Keyframe, noise: Floats
) -> Association:
    """`cones` are as seen from the frame's predicted pose."""
    sigmas = sighting_sigmas(frame, noise)
    by_length, by_turn = step_noise(last_placed.state, frame.state)
    jitter_s = math.sqrt(2) * noise[STAMP]
    doubt_m = math.hypot(noise[ALONG:TURN].max() * by_length, jitter_s * frame.state[VX])
    doubt_rad = math.hypot(noise[TURN] * by_turn, jitter_s * frame.state[YAW_RATE])
    best = find_matches(points, sigmas, cones, 0.0, 0.0)[0]
    if max(doubt_m, math.hypot(*best[:2])) > _SURE_M or best[INLIERS] < _SURE_SHARE * len(points):
        doubt_m, doubt_rad = doubt_m + _LEAST_DOUBT_M, doubt_rad + _LEAST_DOUBT_RAD
        limits = min(4 * doubt_m, _MOST_REACH_M), min(4 * doubt_rad, _MOST_TURN_RAD)
        matches = find_matches(points, sigmas, cones, *limits)
        best = _likeliest(matches, doubt_m, doubt_rad)
    is_placed = bool(best[INLIERS] >= _FEWEST_INLIERS and best[SCORE] > 0)
    pose = Pose(*best[:SCORE].tolist()) if is_placed else Pose(0.0, 0.0, 0.0)
    gates = sighting_gates(sigmas)
    partners, gaps = pair_up(pose.to_parent(points), gates, cones)
    return Association(pose, partners, gaps > _NEW_CONE_GATES * gates, is_placed)


def sighting_sigmas(frame: Keyframe, noise: Floats, least_m: float = _SMALLEST_SIGMA_M) -> Floats:
    """Of the gap between each detection and its cone, in the worse direction."""
    whitening = np.minimum(frame.sightings[:, WHITEN_XX], frame.sightings[:, WHITEN_YY])
    return np.hypot(noise[SIGHTING] / whitening, least_m)


def sighting_gates(sigmas: Floats) -> Floats:
    return np.minimum(np.maximum(_GATE_SIGMAS * sigmas, _GATES_M[0]), _GATES_M[1])


def _likeliest(matches: Floats, doubt_m: float, doubt_rad: float) -> Floats:
    """By how well the points fit, not by how many: sliding back along a lane adds to those."""
    fit = matches[:, SCORE] / (matches[:, OVERLAP] + 2) * matches[:, OVERLAP].max()
    moved = (lengths(matches) / doubt_m) ** 2 + (matches[:, MATCH_YAW] / doubt_rad) ** 2
    return np.asarray(matches[np.argmax(fit - moved)])
