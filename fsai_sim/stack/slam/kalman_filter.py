"""The extended Kalman filter of EKF SLAM (Thrun, Burgard and Fox, Probabilistic Robotics, ch. 10).

State    the rear axle's position p and yaw, the wheels' scale, the gyro's bias, the velocity, the
         detector's errors, and each cone's position m. One covariance P ties them all, so seeing
         the first cones again corrects the whole lap.
Predict  by the IMU and the wheels, in inertial.py
Measure  a detection z with noise N, calibrated by sighting.py, is expected at m - p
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

from fsai_sim.stack.slam.sighting import sighted
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.track.cones import Colour

X, Y, YAW, SCALE, BIAS, U, V, LEVER = range(8)  # the last three are for inertial.py
CAR_STATES = 8
MOUNT_YAW, MOUNT_X, SKEW, OFFSET, JITTER = range(CAR_STATES, CAR_STATES + 5)
FIRST_CONE = JITTER + 1
# A detection has a row for each of the map's axes: the slopes by the detector's errors, its offset
# from the car, and the two columns of its noise.
_ERRORS = FIRST_CONE - CAR_STATES
_OFFSET, _NOISE = _ERRORS, _ERRORS + 1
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
_BLIND_ZONE_M = 3.5  # from the mount: a lidar may see nothing nearer
_JITTER_MEMORY = 30.0  # frames
_UNKNOWN = int(Colour.UNKNOWN)

# Positions, colours, whether each was near enough for its colour to show, and its sightings.
TrustedCones = tuple[Floats, NDArray[np.uint8], NDArray[np.bool_], Floats]


class Filter(NamedTuple):
    state: Floats
    covariance: Floats
    tally: Floats
    held: Indices  # one element: how many cones
    jitter: Floats  # one element: the variance of a frame's stamp


class Model(NamedTuple):
    reach: float
    half_view: float
    colour_reach: float
    keep_m: float  # cones further from the middle of the view are forgotten
    range_noise: float  # these two stand in for a covariance that a detector leaves out
    bearing_noise: float
    mount_x: float
    mount_y: float


@kernel
def correct(
    belief: Filter,
    model: Model,
    frozen: bool,
    yaw_rate: float,
    positions: Floats,
    colours: NDArray[np.uint8],
    covariances: Floats,
) -> tuple[int, int, int]:
    """Take in one frame of detections. A frozen map only corrects the pose, and the colours.

    Returns how many are near the car, how many of those are of known cones, and how many
    well-known cones it has given up.
    """
    _forget_jitter(belief)
    rows = np.empty((len(positions), 2, _NOISE + 2))
    for i in range(len(positions)):
        _linearise(rows[i], belief.state, model, frozen, yaw_rate, positions[i], covariances[i])
    cones, distances = _associate(belief, frozen, rows)
    matched, count = np.empty(len(cones), np.intp), 0
    for i in range(len(cones)):
        if distances[i] < _SAME_CONE and count < _MAX_MATCHES:
            matched[count], count = i, count + 1
    if count:
        _update(belief, frozen, matched[:count], cones, rows)
        late = belief.state[JITTER] ** 2 + belief.covariance[JITTER, JITTER]
        belief.jitter[0] += (late - belief.jitter[0]) / _JITTER_MEMORY
    seen, close, known = np.zeros(len(belief.tally), np.bool_), 0, 0
    for i in range(len(positions)):
        cone = cones[i] if distances[i] < _SAME_CONE else -1
        if math.hypot(positions[i, 0], positions[i, 1]) < _CLOSE_SHARE * model.reach:
            close, known = close + 1, known + (cone >= 0)
        if distances[i] > _NEW_CONE and not frozen and belief.held[0] < len(belief.tally):
            _linearise(rows[i], belief.state, model, frozen, yaw_rate, positions[i], covariances[i])
            cone = _add(belief, rows[i])
        if cone >= 0:
            near = math.hypot(positions[i, 0], positions[i, 1]) < model.colour_reach - 1.0
            belief.tally[cone, colours[i]] += near or colours[i] != _UNKNOWN
            belief.tally[cone, SIGHTINGS] += 1.0
            belief.tally[cone, TRUST] = min(belief.tally[cone, TRUST] + 1.0, _MAX_TRUST)
            seen[cone] = True
    return close, known, 0 if frozen else _prune(belief, model, seen)


@inline
def _forget_jitter(belief: Filter) -> None:
    """Each frame has its own."""
    for i in range(FIRST_CONE + 2 * belief.held[0]):
        belief.covariance[JITTER, i] = belief.covariance[i, JITTER] = 0.0
    belief.state[JITTER], belief.covariance[JITTER, JITTER] = 0.0, belief.jitter[0]


@inline
def _linearise(
    rows: Floats,
    state: Floats,
    model: Model,
    frozen: bool,
    yaw_rate: float,
    position: Floats,
    covariance: Floats,
) -> None:
    """Fills the two rows of one detection."""
    ahead, beside = position[0] - model.mount_x, position[1] - model.mount_y
    bearing, vx, vy = math.atan2(beside, ahead), state[U], state[V] - state[LEVER] * yaw_rate
    errors = state[MOUNT_YAW], state[MOUNT_X], state[SKEW], state[OFFSET], state[JITTER]
    mount, velocity = (model.mount_x, model.mount_y), (vx, vy, yaw_rate)
    x, y, forward, left = sighted((ahead, beside, bearing), mount, errors, velocity)
    by_time_x, by_time_y = vx - yaw_rate * y, vy + yaw_rate * x
    of_x = -left, 1.0, by_time_x * bearing, by_time_x, by_time_x, x
    of_y = forward, 0.0, by_time_y * bearing, by_time_y, by_time_y, y
    c, s = math.cos(state[YAW]), math.sin(state[YAW])
    for k in range(_NOISE):
        rows[0, k], rows[1, k] = c * of_x[k] - s * of_y[k], s * of_x[k] + c * of_y[k]
    xx, xy, yy = covariance[0, 0], covariance[0, 1], covariance[1, 1]
    if xx + yy < _NO_COVARIANCE_M**2:
        xx = yy = model.range_noise**2 + model.bearing_noise**2 * (x * x + y * y)
        xy = 0.0
    floor = (_FROZEN_NOISE_M if frozen else _MIN_NOISE_M) ** 2
    rows[0, _NOISE] = c * c * xx - 2 * c * s * xy + s * s * yy + floor
    rows[0, _NOISE + 1] = rows[1, _NOISE] = c * s * (xx - yy) + (c * c - s * s) * xy
    rows[1, _NOISE + 1] = s * s * xx + 2 * c * s * xy + c * c * yy + floor


@inline
def _slopes(
    state: Floats, frozen: bool, cone: int, axis: int, rows: Floats
) -> tuple[tuple[int, int], tuple[float, ...]]:
    """A row of H: by the cone and the car along `axis`, then the yaw and the detector's errors."""
    at, by = FIRST_CONE + 2 * cone, rows[axis]
    other = state[at + 1 - axis] - state[1 - axis]
    by_yaw = -other if axis else other
    slopes = 1.0 - frozen, by_yaw, -by[0], -by[1], -by[2], -by[3], -by[4]
    return (axis if frozen else at + axis, axis), slopes


@inline
def _expected(changes: Floats, states: tuple[int, int], slopes: tuple[float, ...]) -> float:
    """That row of H, times a vector."""
    total = slopes[0] * changes[states[0]] - changes[states[1]] + slopes[1] * changes[YAW]
    for k in range(_ERRORS):
        total += slopes[2 + k] * changes[CAR_STATES + k]
    return float(total)


@inline
def _innovation(state: Floats, cone: int, axis: int, offset: float) -> float:
    return float(offset + state[axis] - state[FIRST_CONE + 2 * cone + axis])


@subkernel
def _associate(belief: Filter, frozen: bool, seen: Floats) -> tuple[Indices, Floats]:
    """Each detection's likeliest cone, and its squared Mahalanobis distance from it."""
    cones, distances = np.empty(len(seen), np.intp), np.empty(len(seen))
    innovations, closes_loop = np.empty((len(seen), 3)), np.empty(len(seen), np.bool_)
    spread, links = np.empty((2, 2)), np.empty(len(belief.state))
    for i in range(len(seen)):
        cones[i], distances[i], closes_loop[i] = -1, math.inf, False
        noise = innovations[i, 2] = seen[i, 0, _NOISE] + seen[i, 1, _NOISE + 1]
        for cone in range(belief.held[0]):
            dx = _innovation(belief.state, cone, 0, seen[i, 0, _OFFSET])
            dy = _innovation(belief.state, cone, 1, seen[i, 1, _OFFSET])
            if dx * dx + dy * dy < _SEARCH_M**2:
                _innovation_covariance(spread, links, belief, frozen, cone, seen[i])
                xx, xy, yy = spread[0, 0], spread[1, 0], spread[1, 1]
                distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
                if distance < distances[i]:
                    cones[i], distances[i] = cone, distance
                    innovations[i, 0], innovations[i, 1] = dx, dy
                    has_drifted = xx + yy > 3 * noise + _DRIFTED_M**2
                    closes_loop[i] = has_drifted and distance < _SAME_CONE
    for i in range(len(seen)):
        if closes_loop[i] and _count_agreeing(i, closes_loop, innovations) < _AGREEING:
            distances[i] = _SAME_CONE
    # One cone gives one detection, so the worse of two is something else.
    for i in range(len(seen)):
        for j in range(i):
            if cones[i] == cones[j] and cones[i] >= 0:
                worse = i if distances[i] > distances[j] else j
                cones[worse], distances[worse] = -1, math.inf
    return cones, distances


@inline
def _innovation_covariance(
    spread: Floats, links: Floats, belief: Filter, frozen: bool, cone: int, rows: Floats
) -> None:
    """Fills the lower triangle of `spread` with one match's S. `links` is room to work in."""
    for axis in range(2):
        states, slopes = _slopes(belief.state, frozen, cone, axis, rows)
        for k in range(FIRST_CONE + 2):
            column = k if k < FIRST_CONE else k + 2 * cone
            links[column] = _expected(belief.covariance[column], states, slopes)
        for other in range(axis, 2):
            states, slopes = _slopes(belief.state, frozen, cone, other, rows)
            spread[other, axis] = _expected(links, states, slopes) + rows[other, _NOISE + axis]


@inline
def _count_agreeing(i: int, among: NDArray[np.bool_], innovations: Floats) -> int:
    """Each innovation has x, y and the variance of its detection."""
    count = 0
    for j in range(len(among)):
        dx, dy = innovations[i, 0] - innovations[j, 0], innovations[i, 1] - innovations[j, 1]
        noise = innovations[i, 2] + innovations[j, 2]
        count += among[j] and dx * dx + dy * dy < 4 * noise + _AGREEING_M**2
    return count


@subkernel
def _update(belief: Filter, frozen: bool, matched: Indices, cones: Indices, seen: Floats) -> None:
    size, rows = FIRST_CONE + (0 if frozen else 2 * belief.held[0]), 2 * len(matched)
    links, innovations = np.zeros((rows + 2, size + 1)), np.empty((rows, rows))
    for row in range(rows):
        i, axis = matched[row // 2], row % 2
        cone = cones[i]
        states, slopes = _slopes(belief.state, frozen, cone, axis, seen[i])
        for column in range(size):
            links[row, column] = _expected(belief.covariance[column], states, slopes)
        links[row, size] = _innovation(belief.state, cone, axis, seen[i, axis, _OFFSET])
        for other in range(row + 1):
            innovations[row, other] = _expected(links[other], states, slopes)
            innovations[row, other] += seen[i, axis, _NOISE + other % 2] * (other // 2 == row // 2)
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
        if i <= Y or i >= FIRST_CONE:
            is_y = i == Y or (i > Y and (i - FIRST_CONE) % 2 == 1)
            levers[i] = change[i - 1] if is_y else -change[i + 1]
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
def _add(belief: Filter, rows: Floats) -> int:
    state, covariance, cone = belief.state, belief.covariance, int(belief.held[0])
    at = FIRST_CONE + 2 * cone
    state[at], state[at + 1] = state[X] + rows[0, _OFFSET], state[Y] + rows[1, _OFFSET]
    for axis in range(2):
        states, slopes = _slopes(state, True, cone, axis, rows)
        for column in range(at + axis + 1):
            covariance[at + axis, column] = -_expected(covariance[column], states, slopes)
            covariance[column, at + axis] = covariance[at + axis, column]
    for row in range(2):
        for column in range(2):
            covariance[at + row, at + column] += rows[row, _NOISE + column]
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
        at = FIRST_CONE + 2 * cone
        dx, dy = state[at] - state[X], state[at + 1] - state[Y]
        forward, left = cos * dx + sin * dy, cos * dy - sin * dx
        if seen[cone]:
            continue
        range_m = math.hypot(forward - model.mount_x, left - model.mount_y)
        in_view = (
            _BLIND_ZONE_M < range_m < model.reach - 0.5
            and abs(math.atan2(left, forward)) < model.half_view - 0.05
        )
        if in_view or tally[cone, SIGHTINGS] == 1:
            tally[cone, TRUST] -= _TRUST_LOST
        far = math.hypot(forward - model.reach / 2, left) > min(keep_m, model.keep_m)
        if tally[cone, TRUST] < -_TRUST_LOST or far:
            is_close = not far and range_m < _CLOSE_SHARE * model.reach
            vanished += is_close and tally[cone, SIGHTINGS] >= _WELL_KNOWN
            belief.held[0] -= 1
            last = FIRST_CONE + 2 * belief.held[0]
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
                positions[kept, axis] = belief.state[FIRST_CONE + 2 * cone + axis]
            best = _UNKNOWN
            for colour in range(_UNKNOWN):
                best = colour if tally[colour] > tally[best] else best
            colours[kept], inspected[kept], seen[kept] = best, tally[best] > 0, tally[SIGHTINGS]
            kept += 1
    return positions[:kept], colours[:kept], inspected[:kept], seen[:kept]
