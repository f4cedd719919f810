"""Aligns a frame of cones with those remembered, and calibrates the detector as it does so.

A Kalman filter holds the errors of the position, the velocity, the mount's yaw, the sweep's skew
and this frame's stamp. The rear tyres tell the mount's yaw from a slide: they slip little unloaded.
"""

import math
from typing import Any, NamedTuple

from fsai_sim.controllers.policy.motion_filter import ERRORS, ToldCar, side_slip
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import angle_of, cos_and_sin
from fsai_sim.track.cone_edges import SIGHTINGS, UNSEEN, X, Y

BEARING = UNSEEN + 1  # a further column of the cones' table: the mean over its sightings
LEAST_WEIGHT = 0.25  # of a new sighting
_X, _Y, _VX, _VY, _MOUNT, _SKEW, _STAMP = range(ERRORS)
# Each is one standard deviation: at the start, and then for each root of a second.
_FIRST = 0.0, 0.0, 0.1, 0.1, 0.025, 0.02, 0.012
_MAP_DRIFT_M, _FORWARD_MPS, _SIDEWAYS_MPS, _CALIBRATION_DRIFT = 0.02, 0.2, 0.07, 5e-4
_MATCH_M, _MATCH_WITHIN_M, _MOST_DEVIATIONS = 1.0, 15.0, 3.5


class Detector(NamedTuple):
    """As it is stated."""

    mount_x: float
    range_noise: float
    bearing_noise: float


class Capture(NamedTuple):
    """The dead reckoning at a frame's stamp. The yaw is the detector's."""

    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float


@inline
def start_alignment(car: Any) -> None:
    for row in range(ERRORS):
        for column in range(ERRORS):
            car.covariance[row, column] = _FIRST[row] ** 2 if row == column else 0.0


@inline
def mount_doubt(car: Any) -> float:
    """From 1 at the start, towards 0."""
    return math.sqrt(max(car.covariance[_MOUNT, _MOUNT], 0.0)) / _FIRST[_MOUNT]


@inline
def align_frame(
    told: ToldCar, detector: Detector, car: Any, table: Floats, at: Capture, positions: Floats
) -> None:
    """Corrects the car, and moves `positions` to where they were at the frame's stamp."""
    _predict(car, at)
    _weigh_side_slip(told, car)
    cos, sin = cos_and_sin(at.yaw)
    x, y = at.x + car.shift_x, at.y + car.shift_y
    for cone in range(len(positions)):
        ahead, left, bearing = _unskewed(detector, car, at, positions[cone, 0], positions[cone, 1])
        seen_x, seen_y = x + cos * ahead - sin * left, y + sin * ahead + cos * left
        row = _nearest(table, seen_x, seen_y)
        if row < 0:
            continue
        known, squared = table[row], ahead * ahead + left * left
        swept = bearing - known[BEARING] if known[SIGHTINGS] > 1 else 0.0
        weight = max(1.0 / (known[SIGHTINGS] + 1), LEAST_WEIGHT)
        known[BEARING] = bearing - (1 - weight) * swept
        if squared < _MATCH_WITHIN_M**2:
            noise = 0.03**2 + detector.range_noise**2 + detector.bearing_noise**2 * squared
            variance = noise * (1 + 2 * weight)
            forward, sideways = at.speed - at.yaw_rate * left, at.yaw_rate * ahead
            vx, vy = cos * forward - sin * sideways, sin * forward + cos * sideways
            _update(car, (1.0, 0.0, 0.0, 0.0, 0.0, vx * swept, vx), known[X] - seen_x, variance)
            _update(car, (0.0, 1.0, 0.0, 0.0, 0.0, vy * swept, vy), known[Y] - seen_y, variance)
    _correct(car)
    for cone in range(len(positions)):
        ahead, left, _ = _unskewed(detector, car, at, positions[cone, 0], positions[cone, 1])
        positions[cone, 0], positions[cone, 1] = ahead, left


@inline
def _unskewed(
    detector: Detector, car: Any, at: Capture, ahead: float, left: float
) -> tuple[float, float, float]:
    """The cone's place at the stamp, and its bearing."""
    bearing = angle_of(ahead - detector.mount_x, left)
    late, left = car.late_s + car.skew * bearing, left - car.mount_yaw * detector.mount_x
    return (
        ahead + late * (at.speed - at.yaw_rate * left),
        left + late * at.yaw_rate * ahead,
        bearing,
    )


@inline
def _nearest(table: Floats, x: float, y: float) -> int:
    least, match = _MATCH_M**2, -1
    for row in range(len(table)):
        gap = (table[row, X] - x) ** 2 + (table[row, Y] - y) ** 2
        if gap < least:
            least, match = gap, row
    return match


@inline
def _predict(car: Any, at: Capture) -> None:
    """A mount that is turned turns the whole way since the last frame."""
    covariance, dt = car.covariance, car.since_frame_s
    by_x, by_y = at.y - car.frame_y, car.frame_x - at.x
    car.frame_x, car.frame_y, car.since_frame_s, car.late_s = at.x, at.y, 0.0, 0.0
    for k in range(ERRORS):
        covariance[_X, k] += dt * covariance[_VX, k] + by_x * covariance[_MOUNT, k]
        covariance[_Y, k] += dt * covariance[_VY, k] + by_y * covariance[_MOUNT, k]
    for k in range(ERRORS):
        covariance[k, _X] += dt * covariance[k, _VX] + by_x * covariance[k, _MOUNT]
        covariance[k, _Y] += dt * covariance[k, _VY] + by_y * covariance[k, _MOUNT]
    for k in range(ERRORS):
        car.errors[k] = covariance[k, _STAMP] = covariance[_STAMP, k] = 0.0
    covariance[_STAMP, _STAMP] = _FIRST[_STAMP] ** 2
    (cos, sin), more = cos_and_sin(at.yaw), dt * (_FORWARD_MPS**2 - _SIDEWAYS_MPS**2)
    for k in range(2):
        covariance[_X + k, _X + k] += dt * _MAP_DRIFT_M**2
        covariance[_VX + k, _VX + k] += dt * _SIDEWAYS_MPS**2 + more * (sin if k else cos) ** 2
        covariance[_VX + k, _VY - k] += more * cos * sin
        covariance[_MOUNT + k, _MOUNT + k] += dt * _CALIBRATION_DRIFT**2


@inline
def _weigh_side_slip(told: ToldCar, car: Any) -> None:
    """The tyres' linear law, which is trusted less the harder they work."""
    cos, sin = cos_and_sin(car.yaw)
    slip, used = -car.ay / told.cornering, (car.ax**2 + car.ay**2) / told.grip**2
    doubt = 0.005 + 0.5 * abs(slip) + 0.03 * used + 0.005 * abs(car.yaw_acceleration)
    slopes, error = (0.0, 0.0, -sin, cos, 0.0, 0.0, 0.0), slip * car.u - side_slip(told, car)
    _update(car, slopes, error, (0.03 + doubt * abs(car.u)) ** 2)


@inline
def _update(car: Any, slopes: tuple[float, ...], error: float, variance: float) -> None:
    covariance, shared = car.covariance, car.scratch
    for row in range(ERRORS):
        total = 0.0
        for column in range(ERRORS):
            total += covariance[row, column] * slopes[column]
        shared[row] = total
        variance += total * slopes[row]
        error -= slopes[row] * car.errors[row]
    # An outlier counts for less, but never for nothing: it may be the filter that is wrong.
    share = 1 / max(variance, (error / _MOST_DEVIATIONS) ** 4 / variance)
    for row in range(ERRORS):
        car.errors[row] += shared[row] * share * error
        for column in range(ERRORS):
            covariance[row, column] -= shared[row] * shared[column] * share


@inline
def _correct(car: Any) -> None:
    """The map keeps the detector's heading, so a new yaw of the mount turns the car in it."""
    errors, (cos, sin) = car.errors, cos_and_sin(car.yaw)
    car.shift_x, car.shift_y = car.shift_x + errors[_X], car.shift_y + errors[_Y]
    car.u += cos * errors[_VX] + sin * errors[_VY]
    car.v += cos * errors[_VY] - sin * errors[_VX]
    car.mount_yaw, car.yaw = car.mount_yaw + errors[_MOUNT], car.yaw - errors[_MOUNT]
    car.skew, car.late_s = car.skew + errors[_SKEW], errors[_STAMP]
