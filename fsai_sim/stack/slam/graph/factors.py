"""The graph's factors, as rows of a sparse Jacobian (Dellaert and Kaess, Factor Graphs, ch. 2).

Sighting  A detection, calibrated by sighting.py, is compared with the map's cone, seen from the
          frame's pose.
Odometry  The step between two frames, scaled, and turned by the gyro's bias and the side slip.
Jitter    Each frame's is near zero.

Each row is divided by its noise, and has Cauchy's loss, so that a wrong match or a spinning wheel
counts for little. The variables are four for each frame, two for each cone, and the calibration.
"""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.stack.slam.graph.keyframe import (
    BEARING,
    DRIFT_S,
    FORWARD,
    JITTER,
    LEFT,
    ODOM_X,
    ODOM_Y,
    ODOM_YAW,
    TIME,
    TRAVEL,
    VX,
    VY,
    WHITEN_XX,
    WHITEN_YX,
    WHITEN_YY,
    YAW,
    YAW_RATE,
    X,
    Y,
)
from fsai_sim.stack.slam.sighting import sighted
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Floats, Indices

FRAME_VARIABLES = 4
# In the order of `Calibration`. The mount's stated place follows them, and is not a variable.
MOUNT_YAW, LEVER, SKEW, OFFSET, SCALE, TURN_SCALE, BIAS, SLIP, MOUNT_X, MOUNT_Y = range(10)
CALIBRATED = MOUNT_X
# The kinds of row. Each has a level of noise: as a multiple of the stated one for a sighting; for
# each root of a metre along a step, across it and in its turn; and in seconds for a stamp.
SIGHTING, ALONG, ACROSS, TURN, STAMP = range(5)
_WIDTH = 10  # the variables in a row
_LONGEST_STEP_M = 25.0  # frames further apart are tied by their cones alone
_AT_REST_MPS = 0.05  # a gyro at rest errs as little as at this speed, and so shows its bias
_STRAIGHT_STEP_M = 5.0  # beyond this, a step's error grows with its length and not with the root


class Rows(NamedTuple):
    variables: Indices  # (n, _WIDTH)
    slopes: Floats  # (n, _WIDTH)
    errors: Floats
    kinds: Indices


@inline
def _sighted(frame: Floats, sighting: Floats, calibration: Floats) -> tuple[float, ...]:
    detection = sighting[FORWARD], sighting[LEFT], sighting[BEARING]
    mount, known = (calibration[MOUNT_X], calibration[MOUNT_Y]), calibration
    errors = known[MOUNT_YAW], known[LEVER], known[SKEW], known[OFFSET], frame[JITTER]
    return sighted(detection, mount, errors, (frame[VX], frame[VY], frame[YAW_RATE]))


@kernel
def calibrated_points(frame: Floats, sightings: Floats, calibration: Floats) -> Floats:
    """A frame's detections, in `base_link` at its stamp."""
    points = np.empty((len(sightings), 2))
    for i in range(len(sightings)):
        points[i, 0], points[i, 1], _, _ = _sighted(frame, sightings[i], calibration)
    return points


@inline
def odometry_step(before: Floats, after: Floats, calibration: Floats) -> tuple[float, ...]:
    """The second pose as seen from the first; and the mean sideways acceleration between them."""
    turn, seconds = after[ODOM_YAW] - before[ODOM_YAW], after[TIME] - before[TIME]
    cornering = turn * (after[TRAVEL] - before[TRAVEL]) / (seconds * seconds + 1e-4)
    more = calibration[TURN_SCALE] * turn - calibration[BIAS] * (after[DRIFT_S] - before[DRIFT_S])
    angle = more / 2 - calibration[SLIP] * cornering - before[ODOM_YAW]
    cos, sin = math.cos(angle), math.sin(angle)
    dx = (1 + calibration[SCALE]) * (after[ODOM_X] - before[ODOM_X])
    dy = (1 + calibration[SCALE]) * (after[ODOM_Y] - before[ODOM_Y])
    return cos * dx - sin * dy, sin * dx + cos * dy, turn + more, cornering


@inline
def step_noise(before: Floats, after: Floats) -> tuple[float, float]:
    """What the levels of noise are multiplied by: of a step's length, and of its turn."""
    metres, seconds = after[TRAVEL] - before[TRAVEL], after[TIME] - before[TIME]
    growth = 1 + metres / _STRAIGHT_STEP_M
    return math.sqrt((metres + 0.05) * growth), math.sqrt(
        (metres + _AT_REST_MPS * seconds + 0.01) * growth
    )


@kernel
def linearise(
    frames: Floats,
    cones: Floats,
    calibration: Floats,
    sightings: Floats,
    seen: Indices,
    noise: Floats,
    robust_at: float,
) -> Rows:
    """`seen` has each sighting's frame and cone. An error of `robust_at` sigmas counts half."""
    count = 2 * len(sightings) + FRAME_VARIABLES * len(frames)
    shape = count, _WIDTH
    rows = Rows(
        np.zeros(shape, np.intp), np.zeros(shape), np.zeros(count), np.zeros(count, np.intp)
    )
    first_cone = FRAME_VARIABLES * len(frames)
    shared = first_cone + 2 * len(cones)
    for i in range(len(sightings)):
        frame, cone = seen[i, 0], seen[i, 1]
        for row in range(2 * i, 2 * i + 2):
            for k in range(4):
                rows.variables[row, k] = FRAME_VARIABLES * frame + k
                rows.variables[row, 6 + k] = shared + k
            rows.variables[row, 4] = first_cone + 2 * cone
            rows.variables[row, 5] = first_cone + 2 * cone + 1
        _sighting(rows, 2 * i, frames[frame], cones[cone], sightings[i], calibration, noise)
        _soften(rows, 2 * i, 2, robust_at)
    for frame in range(len(frames)):
        row = 2 * len(sightings) + FRAME_VARIABLES * frame
        rows.variables[row, 0], rows.kinds[row] = FRAME_VARIABLES * frame + JITTER, STAMP
        rows.slopes[row, 0] = 1 / noise[STAMP]
        rows.errors[row] = frames[frame, JITTER] / noise[STAMP]
        _soften(rows, row, 1, robust_at)
        if frame and frames[frame, TRAVEL] - frames[frame - 1, TRAVEL] < _LONGEST_STEP_M:
            for axis in range(3):
                rows.kinds[row + 1 + axis] = ALONG + axis
                for k in range(6):
                    variable = FRAME_VARIABLES * (frame - 1 + k // 3) + k % 3
                    rows.variables[row + 1 + axis, k] = variable
                for k in range(4):
                    rows.variables[row + 1 + axis, 6 + k] = shared + SCALE + k
            _step(rows, row + 1, frames[frame - 1], frames[frame], calibration, noise)
            for axis in range(3):
                _soften(rows, row + 1 + axis, 1, robust_at)
    return rows


@inline
def _sighting(
    rows: Rows,
    row: int,
    frame: Floats,
    cone: Floats,
    sighting: Floats,
    calibration: Floats,
    noise: Floats,
) -> None:
    x, y, forward, left = _sighted(frame, sighting, calibration)
    cos, sin = math.cos(frame[YAW]), math.sin(frame[YAW])
    dx, dy = cone[0] - frame[X], cone[1] - frame[Y]
    map_x, map_y = cos * dx + sin * dy, cos * dy - sin * dx
    by_time_x, by_time_y = frame[VX] - frame[YAW_RATE] * y, frame[VY] + frame[YAW_RATE] * x
    skew_x, skew_y = by_time_x * sighting[BEARING], by_time_y * sighting[BEARING]
    of_x = cos, sin, -map_y, by_time_x, -cos, -sin, -left, 1.0, skew_x, by_time_x
    of_y = -sin, cos, map_x, by_time_y, sin, -cos, forward, 0.0, skew_y, by_time_y
    xx, yx = sighting[WHITEN_XX] / noise[SIGHTING], sighting[WHITEN_YX] / noise[SIGHTING]
    yy = sighting[WHITEN_YY] / noise[SIGHTING]
    for k in range(_WIDTH):
        rows.slopes[row, k], rows.slopes[row + 1, k] = xx * of_x[k], yx * of_x[k] + yy * of_y[k]
    rows.errors[row], rows.errors[row + 1] = xx * (x - map_x), yx * (x - map_x) + yy * (y - map_y)


@inline
def _step(
    rows: Rows, row: int, before: Floats, after: Floats, calibration: Floats, noise: Floats
) -> None:
    x, y, turn, cornering = odometry_step(before, after, calibration)
    cos, sin = math.cos(before[YAW]), math.sin(before[YAW])
    dx, dy = after[X] - before[X], after[Y] - before[Y]
    map_x, map_y = cos * dx + sin * dy, cos * dy - sin * dx
    turned, drift_s = after[ODOM_YAW] - before[ODOM_YAW], after[DRIFT_S] - before[DRIFT_S]
    half, half_s = turned / 2, drift_s / 2
    of_x = -cos, -sin, map_y, cos, sin, 0.0, -x, y * half, -y * half_s, -y * cornering
    of_y = sin, -cos, -map_x, -sin, cos, 0.0, -y, -x * half, x * half_s, x * cornering
    of_yaw = 0.0, 0.0, -1.0, 0.0, 0.0, 1.0, 0.0, -turned, drift_s, 0.0
    slopes, errors = (of_x, of_y, of_yaw), (map_x - x, map_y - y, after[YAW] - before[YAW] - turn)
    growth = step_noise(before, after)
    for axis in range(3):
        weight = 1 / (noise[ALONG + axis] * growth[axis // 2])
        rows.errors[row + axis] = weight * errors[axis]
        for k in range(_WIDTH):
            rows.slopes[row + axis, k] = weight * slopes[axis][k]


@inline
def _soften(rows: Rows, first: int, count: int, robust_at: float) -> None:
    squared = 0.0
    for row in range(first, first + count):
        squared += rows.errors[row] ** 2
    weight = 1 / math.sqrt(1 + squared / robust_at**2)
    for row in range(first, first + count):
        rows.errors[row] *= weight
        for k in range(_WIDTH):
            rows.slopes[row, k] *= weight


@kernel
def normal_equations(rows: Rows, columns: Indices, size: int) -> tuple[Floats, Floats]:
    """J'J and J'e, dense. `columns` has each variable's, and `size` for one that is fixed."""
    matrix, gradient = np.zeros((size + 1, size + 1)), np.zeros(size + 1)
    for row in range(len(rows.errors)):
        for k in range(_WIDTH):
            column, slope = columns[rows.variables[row, k]], rows.slopes[row, k]
            if column < size:
                gradient[column] += slope * rows.errors[row]
                for j in range(_WIDTH):
                    matrix[column, columns[rows.variables[row, j]]] += slope * rows.slopes[row, j]
    return matrix, gradient
