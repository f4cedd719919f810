"""The extended Kalman filter of EKF SLAM (Thrun, Burgard and Fox, Probabilistic Robotics, ch. 10).

State    the rear axle's position p and yaw, the wheels' scale, the gyro's bias, the velocity, and
         each cone's position m. One covariance P ties them all, so seeing the first cones again
         corrects the whole lap.
Predict  by the IMU and the wheels, in inertial.py
Measure  a detection z with noise N, turned into the map's axes, is expected at m - p
         innovation v = R(yaw) z - (m - p)        innovation covariance S = H P H' + N
Update   state += P H' inv(S) v        P -= P H' inv(S) H P, for all of a frame's matches at once

P is then moved with the positions, as an invariant EKF does. Otherwise the filter would come to
believe that cones tell it which way the map points, and turn the map about the start.

A detection belongs to the cone with the least v' inv(S) v, or is a new one if that is large.
A match that would close the loop counts only if two more in its frame agree with it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour

X, Y, YAW, SCALE, BIAS, U, V, LEVER = range(8)  # the last three are for inertial.py
CAR_STATES = 8
# Columns of a cone's tally, after its votes for each colour.
SIGHTINGS, TRUST = len(Colour), len(Colour) + 1

_SAME_CONE, _NEW_CONE = 14.0, 30.0  # squared Mahalanobis distances; between them, neither
_SEARCH_M = 3.0
_DRIFTED_M, _AGREEING_M, _AGREEING = 0.15, 0.2, 3  # the first two are beyond a detection's noise
_MAX_MATCHES = 32  # the nearest; more add little, and cost time
_BLOCK = 32  # rows of the covariance that change together, and stay in the processor's cache
_MIN_NOISE_M, _FROZEN_NOISE_M = 0.01, 0.025
_NO_COVARIANCE_M = 0.02
_TRUST_LOST, _MAX_TRUST = 0.7, 10.0  # a sighting adds 1
_CLOSE_SHARE, _WELL_KNOWN = 0.6, 5  # of the reach; sightings
_UNKNOWN = int(Colour.UNKNOWN)

# Positions, colours, whether each was near enough for its colour to show, and its sightings.
TrustedCones = tuple[Floats, NDArray[np.uint8], NDArray[np.bool_], Floats]


class Filter(NamedTuple):
    state: Floats
    covariance: Floats
    tally: Floats
    held: Indices  # one element: how many cones


class Model(NamedTuple):
    reach: float
    half_view: float
    colour_reach: float
    keep_m: float  # cones further from the middle of the view are forgotten
    range_noise: float  # these two stand in for a covariance that a detector leaves out
    bearing_noise: float


@kernel
def correct(
    belief: Filter,
    model: Model,
    frozen: bool,
    positions: Floats,
    colours: NDArray[np.uint8],
    covariances: Floats,
) -> tuple[int, int, int]:
    """Take in one frame of detections. A frozen map only corrects the pose, and the colours.

    Returns how many are near the car, how many of those are of known cones, and how many
    well-known cones it has given up.
    """
    offsets, noises = _in_map_axes(model, belief.state[YAW], positions, covariances, frozen)
    cones, distances = _associate(belief, frozen, offsets, noises)
    matched, count = np.empty(len(cones), np.intp), 0
    for i in range(len(cones)):
        if distances[i] < _SAME_CONE and count < _MAX_MATCHES:
            matched[count], count = i, count + 1
    if count:
        _update(belief, frozen, matched[:count], cones, offsets, noises)
    seen, close, known = np.zeros(len(belief.tally), np.bool_), 0, 0
    for i in range(len(positions)):
        cone = cones[i] if distances[i] < _SAME_CONE else -1
        if math.hypot(positions[i, 0], positions[i, 1]) < _CLOSE_SHARE * model.reach:
            close, known = close + 1, known + (cone >= 0)
        if distances[i] > _NEW_CONE and not frozen and belief.held[0] < len(belief.tally):
            cone = _add(belief, positions[i, 0], positions[i, 1], noises[i])
        if cone >= 0:
            near = math.hypot(positions[i, 0], positions[i, 1]) < model.colour_reach - 1.0
            belief.tally[cone, colours[i]] += near or colours[i] != _UNKNOWN
            belief.tally[cone, SIGHTINGS] += 1.0
            belief.tally[cone, TRUST] = min(belief.tally[cone, TRUST] + 1.0, _MAX_TRUST)
            seen[cone] = True
    return close, known, 0 if frozen else _prune(belief, model, seen)


@subkernel
def _in_map_axes(
    model: Model, yaw: float, positions: Floats, covariances: Floats, frozen: bool
) -> tuple[Floats, Floats]:
    """Each detection's offset from the car, and its noise as xx, xy, yy."""
    c, s = math.cos(yaw), math.sin(yaw)
    offsets, noises = np.empty((len(positions), 2)), np.empty((len(positions), 3))
    floor = (_FROZEN_NOISE_M if frozen else _MIN_NOISE_M) ** 2
    for i in range(len(positions)):
        offsets[i, 0] = c * positions[i, 0] - s * positions[i, 1]
        offsets[i, 1] = s * positions[i, 0] + c * positions[i, 1]
        xx, xy, yy = covariances[i, 0, 0], covariances[i, 0, 1], covariances[i, 1, 1]
        if xx + yy < _NO_COVARIANCE_M**2:
            squared = positions[i, 0] ** 2 + positions[i, 1] ** 2
            xx = yy = model.range_noise**2 + model.bearing_noise**2 * squared
            xy = 0.0
        noises[i, 0] = c * c * xx - 2 * c * s * xy + s * s * yy + floor
        noises[i, 1] = c * s * (xx - yy) + (c * c - s * s) * xy
        noises[i, 2] = s * s * xx + 2 * c * s * xy + c * c * yy + floor
    return offsets, noises


@inline
def _lever(state: Floats, cone: int, axis: int) -> float:
    """How the expected offset along `axis` changes with the yaw."""
    other = state[CAR_STATES + 2 * cone + 1 - axis] - state[1 - axis]
    return float(-other if axis else other)


@inline
def _link(belief: Filter, frozen: bool, cone: int, axis: int, column: int) -> float:
    """The covariance of a cone's expected offset with one element of the state."""
    covariance = belief.covariance
    own = 0.0 if frozen else covariance[CAR_STATES + 2 * cone + axis, column]
    lever = _lever(belief.state, cone, axis)
    return float(own - covariance[axis, column] + lever * covariance[YAW, column])


@inline
def _innovation_covariance(
    belief: Filter, frozen: bool, cone: int, axis: int, other: int, other_axis: int
) -> float:
    """The covariance of two expected offsets."""
    own = 0.0 if frozen else _link(belief, frozen, cone, axis, CAR_STATES + 2 * other + other_axis)
    turned = _lever(belief.state, other, other_axis) * _link(belief, frozen, cone, axis, YAW)
    return own - _link(belief, frozen, cone, axis, other_axis) + turned


@inline
def _innovation(state: Floats, cone: int, axis: int, offset: float) -> float:
    return float(offset + state[axis] - state[CAR_STATES + 2 * cone + axis])


@subkernel
def _associate(
    belief: Filter, frozen: bool, offsets: Floats, noises: Floats
) -> tuple[Indices, Floats]:
    """Each detection's likeliest cone, and its squared Mahalanobis distance from it."""
    cones, distances = np.empty(len(offsets), np.intp), np.empty(len(offsets))
    innovations, closes_loop = np.empty((len(offsets), 2)), np.empty(len(offsets), np.bool_)
    for i in range(len(offsets)):
        cones[i], distances[i], closes_loop[i] = -1, math.inf, False
        for cone in range(belief.held[0]):
            dx = _innovation(belief.state, cone, 0, offsets[i, 0])
            dy = _innovation(belief.state, cone, 1, offsets[i, 1])
            if dx * dx + dy * dy < _SEARCH_M**2:
                xx = noises[i, 0] + _innovation_covariance(belief, frozen, cone, 0, cone, 0)
                xy = noises[i, 1] + _innovation_covariance(belief, frozen, cone, 0, cone, 1)
                yy = noises[i, 2] + _innovation_covariance(belief, frozen, cone, 1, cone, 1)
                distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
                if distance < distances[i]:
                    cones[i], distances[i] = cone, distance
                    innovations[i, 0], innovations[i, 1] = dx, dy
                    has_drifted = xx + yy > 3 * (noises[i, 0] + noises[i, 2]) + _DRIFTED_M**2
                    closes_loop[i] = has_drifted and distance < _SAME_CONE
    for i in range(len(offsets)):
        if closes_loop[i] and _count_agreeing(i, closes_loop, innovations, noises) < _AGREEING:
            distances[i] = _SAME_CONE
    # One cone gives one detection, so the worse of two is something else.
    for i in range(len(offsets)):
        for j in range(i):
            if cones[i] == cones[j] and cones[i] >= 0:
                worse = i if distances[i] > distances[j] else j
                cones[worse], distances[worse] = -1, math.inf
    return cones, distances


@inline
def _count_agreeing(i: int, among: NDArray[np.bool_], innovations: Floats, noises: Floats) -> int:
    count = 0
    for j in range(len(among)):
        dx, dy = innovations[i, 0] - innovations[j, 0], innovations[i, 1] - innovations[j, 1]
        noise = noises[i, 0] + noises[i, 2] + noises[j, 0] + noises[j, 2]
        count += among[j] and dx * dx + dy * dy < 4 * noise + _AGREEING_M**2
    return count


@subkernel
def _update(
    belief: Filter, frozen: bool, matched: Indices, cones: Indices, offsets: Floats, noises: Floats
) -> None:
    size, rows = CAR_STATES + (0 if frozen else 2 * belief.held[0]), 2 * len(matched)
    links, innovations = np.zeros((rows + 2, size + 1)), np.empty((rows, rows))
    for row in range(rows):
        i, axis = matched[row // 2], row % 2
        cone = cones[i]
        for column in range(size):
            links[row, column] = _link(belief, frozen, cone, axis, column)
        links[row, size] = _innovation(belief.state, cone, axis, offsets[i, axis])
        for other in range(row + 1):
            innovations[row, other] = _innovation_covariance(
                belief, frozen, cone, axis, cones[matched[other // 2]], other % 2
            )
            innovations[row, other] += (
                noises[i, axis + other % 2] if other // 2 == row // 2 else 0.0
            )
            innovations[other, row] = innovations[row, other]
    # Whiten the links by Cholesky's method. The last two rows are for the invariant correction.
    change, levers, by_yaw = np.zeros(size + 1), links[rows], links[rows + 1]
    for row in range(rows):
        for earlier in range(row):
            _subtract(links[row], links[earlier], innovations[earlier, row], size + 1)
            _subtract(innovations[row], innovations[earlier], innovations[earlier, row], rows)
        per_root = 1.0 / math.sqrt(innovations[row, row])
        for column in range(size + 1):
            links[row, column] *= per_root
        for column in range(rows):
            innovations[row, column] *= per_root
        _subtract(change, links[row], -links[row, size], size)
        _subtract(by_yaw, links[row], links[row, YAW], size)
    yaw_variance = belief.covariance[YAW, YAW] + by_yaw[YAW]
    gains = np.empty((size, rows + 2))
    for i in range(size):
        belief.state[i] += change[i]
        if i <= Y or i >= CAR_STATES:
            levers[i] = change[i - 1] if i % 2 else -change[i + 1]
        by_yaw[i] += belief.covariance[YAW, i] + yaw_variance * levers[i] / 2
        gains[i, rows], gains[i, rows + 1] = -by_yaw[i], -levers[i]
        for row in range(rows):
            gains[i, row] = links[row, i]
    for first in range(0, size, _BLOCK):
        block = np.dot(gains[first : first + _BLOCK], links)
        for i in range(len(block)):
            _subtract(belief.covariance[first + i], block[i], 1.0, size)


@inline
def _subtract(target: Floats, source: Floats, factor: float, count: int) -> None:
    for i in range(count):
        target[i] -= factor * source[i]


@inline
def _add(belief: Filter, forward: float, left: float, noise: Floats) -> int:
    state, covariance, cone = belief.state, belief.covariance, int(belief.held[0])
    at, cos, sin = CAR_STATES + 2 * cone, math.cos(state[YAW]), math.sin(state[YAW])
    state[at] = state[X] + cos * forward - sin * left
    state[at + 1] = state[Y] + sin * forward + cos * left
    for axis in range(2):
        row, lever = at + axis, _lever(state, cone, axis)
        for column in range(row + 1):
            covariance[row, column] = covariance[axis, column] - lever * covariance[YAW, column]
            covariance[column, row] = covariance[row, column]
    for row in range(2):
        for column in range(2):
            covariance[at + row, at + column] += noise[row + column]
    for column in range(belief.tally.shape[1]):
        belief.tally[cone, column] = 0.0
    belief.held[0] += 1
    return cone


@inline
def _prune(belief: Filter, model: Model, seen: NDArray[np.bool_]) -> int:
    """Drop what should be in view and is not, and what is far away once the map is full."""
    state, covariance, tally = belief.state, belief.covariance, belief.tally
    cos, sin = math.cos(state[YAW]), math.sin(state[YAW])
    vanished = 0
    keep_m = 2 * model.reach if belief.held[0] == len(tally) else math.inf
    for cone in range(belief.held[0] - 1, -1, -1):
        at = CAR_STATES + 2 * cone
        dx, dy = state[at] - state[X], state[at + 1] - state[Y]
        forward, left = cos * dx + sin * dy, cos * dy - sin * dx
        if seen[cone]:
            continue
        in_view = (
            math.hypot(dx, dy) < model.reach - 0.5
            and abs(math.atan2(left, forward)) < model.half_view - 0.05
        )
        if in_view or tally[cone, SIGHTINGS] == 1:
            tally[cone, TRUST] -= _TRUST_LOST
        far = math.hypot(forward - model.reach / 2, left) > min(keep_m, model.keep_m)
        if tally[cone, TRUST] < -_TRUST_LOST or far:
            vanished += not far and tally[cone, SIGHTINGS] >= _WELL_KNOWN
            belief.held[0] -= 1
            last = CAR_STATES + 2 * belief.held[0]
            for axis in range(2):
                state[at + axis] = state[last + axis]
                for i in range(last + 2):
                    covariance[at + axis, i] = covariance[last + axis, i]
            for i in range(last):
                covariance[i, at], covariance[i, at + 1] = (
                    covariance[i, last],
                    covariance[i, last + 1],
                )
            for column in range(tally.shape[1]):
                tally[cone, column] = tally[belief.held[0], column]
    return vanished


@kernel
def trusted_cones(belief: Filter, sightings: int) -> TrustedCones:
    count, kept = belief.held[0], 0
    positions, colours = np.empty((count, 2)), np.empty(count, np.uint8)
    inspected, seen = np.empty(count, np.bool_), np.empty(count)
    for cone in range(count):
        tally = belief.tally[cone]
        if tally[SIGHTINGS] >= sightings and tally[TRUST] > 1.0:
            for axis in range(2):
                positions[kept, axis] = belief.state[CAR_STATES + 2 * cone + axis]
            best = _UNKNOWN
            for colour in range(_UNKNOWN):
                best = colour if tally[colour] > tally[best] else best
            colours[kept], inspected[kept], seen[kept] = best, tally[best] > 0, tally[SIGHTINGS]
            kept += 1
    return positions[:kept], colours[:kept], inspected[:kept], seen[:kept]
