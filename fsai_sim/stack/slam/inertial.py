"""The car's motion between frames of cones: predicted by the IMU, and corrected by the wheels.

State    as in kalman_filter.py, with the IMU's velocity (u, v) and its place l ahead of the axle
Predict  du/dt = ax + r v        dv/dt = ay - r u        r = gyro - bias
         the rear axle moves at (u, v - l r), which gives its side slip
Measure  u by the wheel that slips least. It counts for less the harder the tyres work, and not at
         all once it is far from the prediction: then all four spin, or are locked.
         v by the odometry if that measures it, and else, weakly, by the tyres' cornering stiffness.

These corrections leave the cones alone (a Schmidt filter), so each costs the same on any map: their
effect on the links to the cones is gathered in one matrix, which is applied once a frame.
"""

import math
from typing import NamedTuple

from fsai_sim.stack.slam.kalman_filter import (
    BIAS,
    CAR_STATES,
    FIRST_CONE,
    LEVER,
    SCALE,
    YAW,
    Filter,
    U,
    V,
    X,
    Y,
)
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats

# A sample's columns. The wheels' speeds are in m/s, SIDEWAYS is 0 where nothing measures it, and
# the last is the age of the IMU's reading.
TIME, AX, AY, GYRO, STEER, WHEELS, SIDEWAYS, AGE = 0, 1, 2, 3, 4, 5, 9, 10
# The working block has a row for each state: its covariance, the gathered matrix, its value.
_VALUE, _GAIN = 2 * CAR_STATES, 2 * CAR_STATES + 1
BLOCK_SHAPE = CAR_STATES + 1, 2 * CAR_STATES + 2

_SPEED_DRIFT, _TURN_DRIFT, _TRAVEL_DRIFT = 1e-3, 2e-7, 2e-5  # variances a second
_SLIP_BY_PUSH, _SLIP_BY_CORNERING = 0.03, 0.005  # slip ratio for each m/s²
_STALE_SPEED_DRIFT, _STALE_TURN_DRIFT = 5.0, 0.02  # more, for each second of the IMU's age
_SLIPPING = 9.0  # a squared Mahalanobis distance
_COASTING_MPS2, _MIN_ROLLING_MPS = 0.5, 1.5


class Rig(NamedTuple):
    """The car and its motion sensors."""

    wheelbase: float
    half_track: float
    compliance: float  # the rear tyres' slip angle for each m/s²
    wheel_noise: float
    gyro_noise: float
    accelerometer_noise: float


@kernel
def advance(
    belief: Filter,
    frozen: bool,
    rig: Rig,
    block: Floats,
    samples: Floats,
    count: int,
    span: tuple[float, float],
    restart: bool,
    keep: bool,
) -> tuple[float, float, float, float, float, float]:
    """Through the `span` of time: the pose, vx, vy and yaw rate. `samples` is a ring of `count`.

    With `restart` the block starts from the belief. With `keep` it is stored in the belief.
    """
    for row in range(CAR_STATES * restart):
        for column in range(CAR_STATES):
            block[row, column] = belief.covariance[row, column]
            block[row, CAR_STATES + column] = row == column
        block[row, _VALUE] = belief.state[row]
    first, ring = count - 1, len(samples)
    while first > max(count - ring, 0) and samples[first % ring, TIME] > span[0] + 1e-9:
        first -= 1
    gyro = samples[first % ring, GYRO]
    for index in range(first, count - 1):
        before, after = samples[index % ring], samples[(index + 1) % ring]
        dt = min(after[TIME], span[1]) - max(before[TIME], span[0])
        if dt > 1e-9:
            _step(rig, block, before, after, dt)
            gyro = after[GYRO]
    if keep:
        _store(belief, frozen, block)
    yaw_rate = gyro - block[BIAS, _VALUE]
    sideways = block[V, _VALUE] - block[LEVER, _VALUE] * yaw_rate
    x, y, yaw = block[X, _VALUE], block[Y, _VALUE], block[YAW, _VALUE]
    return x, y, yaw, block[U, _VALUE], sideways, yaw_rate


@inline
def _step(rig: Rig, block: Floats, before: Floats, after: Floats, dt: float) -> None:
    total = 0.0
    for wheel in range(4):
        total += abs(after[WHEELS + wheel])
    at_rest = total == 0.0 and math.hypot(after[AX], after[AY]) < _COASTING_MPS2
    if at_rest:
        block[U, _VALUE] = block[V, _VALUE] = 0.0
    else:
        _predict(rig, block, before, after, dt)
    r = after[GYRO] - block[BIAS, _VALUE]
    u, sideways = block[U, _VALUE], block[V, _VALUE] - block[LEVER, _VALUE] * r
    rolling = max(u, _MIN_ROLLING_MPS)
    for measured in range(1 if at_rest else 2):
        if at_rest:
            states, slopes, error, noise = (BIAS, BIAS), (1.0, 0.0), r, rig.gyro_noise + 1e-4
        elif measured == 0:
            speed = _least_slipping(rig, after, sideways, r)
            slip = _SLIP_BY_PUSH * abs(after[AX]) + _SLIP_BY_CORNERING * abs(after[AY])
            states, slopes, error = (U, SCALE), (1.0, -speed), block[SCALE, _VALUE] * speed - u
            noise = 2 * rig.wheel_noise + (slip + 0.003) * rolling
        elif after[SIDEWAYS] != 0.0:
            states, slopes, error = (V, LEVER), (1.0, -r), after[SIDEWAYS] - sideways
            noise = 2 * rig.wheel_noise + 0.01 + 0.05 * abs(sideways)
        else:
            expected = -rig.compliance * after[AY] * rolling
            states, slopes, error = (V, LEVER), (1.0, -r), expected - sideways
            noise = 0.02 * rolling + 4 * max(abs(expected), abs(sideways))
        # The bias also says how the whole drive has turned, but a standing pose must not wander.
        _correct(block, states, slopes, error, noise * noise, SCALE if at_rest else X)


@inline
def _least_slipping(rig: Rig, sample: Floats, sideways: float, r: float) -> float:
    """The rear axle's speed: by the slowest wheel under drive, and by the fastest under braking."""
    cos, sin = math.cos(sample[STEER]), math.sin(sample[STEER])
    least, most, total = math.inf, -math.inf, 0.0
    for wheel in range(4):
        speed = sample[WHEELS + wheel]
        if wheel < 2:
            speed = (speed - sin * (sideways + rig.wheelbase * r)) / cos
        speed += rig.half_track * r * (1 - 2 * (wheel % 2))
        least, most, total = min(least, speed), max(most, speed), total + speed
    if abs(sample[AX]) < _COASTING_MPS2:
        return (total - least - most) / 2
    return least if sample[AX] > 0 else most


@inline
def _predict(rig: Rig, block: Floats, before: Floats, after: Floats, dt: float) -> None:
    r = (before[GYRO] + after[GYRO]) / 2 - block[BIAS, _VALUE]
    # The later reading says more of the interval: it lags a little, and the pedals act at once.
    ax, ay = 0.15 * before[AX] + 0.85 * after[AX], 0.33 * before[AY] + 0.67 * after[AY]
    u, v, lever = block[U, _VALUE], block[V, _VALUE], block[LEVER, _VALUE]
    mean_u, mean_v = u + dt / 2 * (ax + r * v), v + dt / 2 * (ay - r * u)
    heading, sideways = block[YAW, _VALUE] + r * dt / 2, mean_v - lever * r
    cos, sin = dt * math.cos(heading), dt * math.sin(heading)
    dx, dy = cos * mean_u - sin * sideways, sin * mean_u + cos * sideways
    block[X, _VALUE] += dx
    block[Y, _VALUE] += dy
    block[YAW, _VALUE] += r * dt
    block[U, _VALUE], block[V, _VALUE] = u + dt * (ax + r * mean_v), v + dt * (ay - r * mean_u)
    for columns in (2 * CAR_STATES, CAR_STATES):  # F P, and then F (F P)'
        for i in range(columns):
            by_u, by_v, by_bias = block[U, i], block[V, i], block[BIAS, i]
            by_sideways = by_v - r * block[LEVER, i] + lever * by_bias
            block[X, i] += cos * by_u - sin * by_sideways - dy * block[YAW, i]
            block[Y, i] += sin * by_u + cos * by_sideways + dx * block[YAW, i]
            block[YAW, i] -= dt * by_bias
            block[U, i] += dt * (r * by_v - mean_v * by_bias)
            block[V, i] -= dt * (r * by_u - mean_u * by_bias)
        for i in range(CAR_STATES):
            for j in range(i):
                block[i, j], block[j, i] = block[j, i], block[i, j]
    # What a reading did between two samples is not known.
    shake = (_SPEED_DRIFT + _STALE_SPEED_DRIFT * after[AGE]) * dt + (
        rig.accelerometer_noise * dt
    ) ** 2
    block[U, U] += shake + (0.3 * (after[AX] - before[AX]) * dt) ** 2
    block[V, V] += shake + (0.3 * (after[AY] - before[AY]) * dt) ** 2
    unsure = rig.gyro_noise**2 + (0.1 * (after[GYRO] - before[GYRO])) ** 2
    block[YAW, YAW] += (_TURN_DRIFT + _STALE_TURN_DRIFT * after[AGE]) * dt + unsure * dt * dt
    block[X, X] += _TRAVEL_DRIFT * dt
    block[Y, Y] += _TRAVEL_DRIFT * dt


@inline
def _correct(
    block: Floats,
    states: tuple[int, int],
    slopes: tuple[float, float],
    error: float,
    noise: float,
    first: int,
) -> None:
    """The states from `first` on, by one measurement that depends on two."""
    (a, b), (by_a, by_b), links = states, slopes, CAR_STATES
    for i in range(2 * CAR_STATES):
        block[links, i] = by_a * block[a, i] + by_b * block[b, i]
    variance = by_a * block[links, a] + by_b * block[links, b] + noise
    if error * error < _SLIPPING * variance:
        for row in range(first, CAR_STATES):
            gain = block[links, row] / variance
            block[row, _VALUE] += gain * error
            for i in range(2 * CAR_STATES):
                block[row, i] -= gain * block[links, i]
            for i in range(first):
                block[i, row] = block[row, i]


@inline
def _store(belief: Filter, frozen: bool, block: Floats) -> None:
    covariance = belief.covariance
    for column in range(CAR_STATES, FIRST_CONE + (0 if frozen else 2 * belief.held[0])):
        for row in range(CAR_STATES):
            block[row, _GAIN] = 0.0
            for by in range(CAR_STATES):
                block[row, _GAIN] += block[row, CAR_STATES + by] * covariance[by, column]
        for row in range(CAR_STATES):
            covariance[row, column] = covariance[column, row] = block[row, _GAIN]
    for row in range(CAR_STATES):
        belief.state[row] = block[row, _VALUE]
        for column in range(CAR_STATES):
            covariance[row, column] = (block[row, column] + block[column, row]) / 2
