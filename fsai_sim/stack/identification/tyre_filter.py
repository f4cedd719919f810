"""A Kalman filter over how the car differs from the told one.

State    logarithms of each axle's friction and slip stiffness, of the stiffness along the wheels,
         of the mass and of the wheels' speeds, each over the told value; the steering's gain and
         offset
Measure  each axle's sideways force, from the IMU, against Pacejka's at the estimated slip;
         the forward acceleration against the pedals, which friction caps;
         and against the wheels' slip, if they slip on a straight, which shows a wet track at launch
Slopes   central differences over one standard deviation, since a tyre's limit is a kink

Forces are in m/s², for each kilogram of the actual car.
"""

import math
from typing import Any

import numpy as np

from fsai_sim.stack.vehicle_limits import VehicleLimits, grip_under
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.vehicle.parameters import GRAVITY
from fsai_sim.vehicle.tyres import MIN_ROLLING_MPS, TyreCurve, share_per_sliding

GRIP, REAR_GRIP, STIFFNESS, REAR_STIFFNESS, ALONG, MASS, RIM_SCALE, GAIN, OFFSET = range(9)
UNKNOWNS = 9
_FRONT, _REAR, _BY_PEDALS, _BY_SLIP = range(4)
_STIFFNESS_RATIO = 1.3  # along a wheel, over across it
_MIN_SPEED_MPS, _MIN_CORNERING_MPS = 2.0, 3.5
_SLIPPING, _SPINNING = 0.04, 0.09  # slip ratios: more than the wheels' scale error; near the peak
_STRAIGHT = 0.3  # the sideways acceleration, over the forward one
_SAMPLE_S = 0.02  # the noises below are for one sample this long, and allow for a model's errors
_FORCE_NOISE, _SIDEWAYS_NOISE_MPS = 0.3, 0.04
_OUTLIER = 2.0  # standard deviations, past which an error counts only in proportion
_GRIP_DRIFT, _OTHER_DRIFT = 0.006**2, 0.0003**2  # a second

# `steer` is as the car's own sensor has it. `request`, `throttle` and `brake` are the last command,
# or NaN if it is not known. `pedal_change` is in m/s², lately: the car may not have answered yet.
_MEASURED = "time_s ax ay gyro steer vx vy yaw_rate request throttle brake"
_DERIVED = "dt yaw_acceleration pedal_change"
SAMPLE = np.dtype(
    [("rims", float, 4), *((name, float) for name in f"{_MEASURED} {_DERIVED}".split())]
)


@inline
def learn(
    car: VehicleLimits, now: Any, mean: Floats, covariance: Floats, outputs: Floats, rows: Floats
) -> bool:
    """Takes in one `SAMPLE`. Returns whether a wheel slips. The last two are working space."""
    if now.vx < _MIN_SPEED_MPS:
        return False
    before, tried, steps, slopes, links = rows[0], rows[1], rows[2], rows[3], rows[4]
    for i in range(UNKNOWNS):
        covariance[i, i] += _OTHER_DRIFT * now.dt
    for i in range(2):
        for j in range(2):
            covariance[i, j] += _GRIP_DRIFT * now.dt
    for i in range(UNKNOWNS):
        before[i], steps[i] = mean[i], math.sqrt(covariance[i, i])
        tried[i] = _as_factor(i, mean[i])
    for row in range(len(outputs)):  # each unknown a step up and a step down, and then none
        i = row // 2 % UNKNOWNS
        kept, step = tried[i], steps[i] * (row < 2 * UNKNOWNS) * (1 - 2 * (row % 2))
        tried[i] = _as_factor(i, mean[i] + step)
        _expect(car, now, tried, outputs[row])
        tried[i] = kept
    slip = outputs[2 * UNKNOWNS, 4]
    for output in range(4):
        measured, noise = _measured(car, now, output, slip)
        if not noise < math.inf:
            continue
        centre = outputs[2 * UNKNOWNS, output]
        error, variance = measured - centre, noise * noise
        for i in range(UNKNOWNS):
            above, below = outputs[2 * i, output], outputs[2 * i + 1, output]
            slopes[i] = (above - below) / (2 * steps[i])
            error -= slopes[i] * (mean[i] - before[i])
            bend = above + below - 2 * centre
            error, variance = error - bend / 2, variance + 2 * bend * bend
        variance *= _SAMPLE_S / now.dt
        spread = 0.0
        for i in range(UNKNOWNS):
            links[i] = 0.0
            for j in range(UNKNOWNS):
                links[i] += covariance[i, j] * slopes[j]
            spread += links[i] * slopes[i]
        variance = spread + variance * max(
            abs(error) / (_OUTLIER * math.sqrt(variance + spread)), 1
        )
        for i in range(UNKNOWNS):
            gain = links[i] / variance
            mean[i] += gain * error
            for j in range(UNKNOWNS):
                covariance[i, j] -= gain * links[j]
    return bool(slip > _SLIPPING)


@inline
def _as_factor(unknown: int, value: float) -> float:
    return math.exp(value) if unknown < GAIN else value


@inline
def _measured(car: VehicleLimits, now: Any, output: int, slip: float) -> tuple[float, float]:
    """The value and its noise, which is infinite where it says nothing."""
    chassis = car.chassis
    if output == _BY_PEDALS:
        is_known = now.throttle == now.throttle and slip < _SPINNING
        return now.ax, _FORCE_NOISE + 3 * now.pedal_change if is_known else math.inf
    if output == _BY_SLIP:
        is_telling = slip > _SLIPPING and abs(now.ay) < _STRAIGHT * abs(now.ax)
        return now.ax, 2 * _FORCE_NOISE + 2 / now.vx if is_telling else math.inf
    # A SLAM that reports no sideways speed at all has not estimated it.
    if now.vx < _MIN_CORNERING_MPS or now.vy == 0.0:
        return 0.0, math.inf
    turning = chassis.inertia / chassis.mass * now.yaw_acceleration
    front = (now.ay * chassis.to_rear + turning) / car.wheelbase
    slope = car.stiffness * chassis.rear_tyre.friction * GRAVITY / 2
    noise = _FORCE_NOISE + slope * _SIDEWAYS_NOISE_MPS / now.vx + 0.2 * abs(turning)
    noise += 0.3 * now.pedal_change
    return (front if output == _FRONT else now.ay - front), noise


@inline
def _expect(car: VehicleLimits, now: Any, own: Floats, out: Floats) -> None:
    """Fills the four measurements and the slip ratio. `own` has the unknowns as factors."""
    half_track, lever, shifted = car.half_track, car.half_track / car.wheelbase, 0.0
    chassis, per_mass = car.chassis, 1 / own[MASS]
    load = GRAVITY + chassis.downforce * now.vx**2 / chassis.mass * per_mass
    front = (load * chassis.to_rear - now.ax * chassis.height) / car.wheelbase
    front = min(max(front + chassis.aero_shift * (load - GRAVITY), 0.05 * load), 0.95 * load)
    moved = min(max(now.ay * chassis.height / (2 * half_track * load), -0.45), 0.45)
    drag = chassis.drag * now.vx**2 / chassis.mass * per_mass
    drive, braking = _pedals(car, now, drag)
    out[_BY_PEDALS], out[_BY_SLIP], out[4] = -drag, -drag, 0.0
    for axle in range(2):
        tyre: TyreCurve = chassis.rear_tyre if axle else chassis.tyre
        weight = load - front if axle else front
        cos, sin = (1.0, 0.0) if axle else cos_and_sin(own[GAIN] * now.steer + own[OFFSET])
        sideways = now.vy + (1 - axle) * car.wheelbase * now.yaw_rate
        static = GRAVITY * (chassis.to_front if axle else chassis.to_rear) / car.wheelbase
        limit = tyre.friction * own[GRIP + axle] * weight * grip_under(car, weight / static, moved)
        stiffer, ratio = own[STIFFNESS + axle], _STIFFNESS_RATIO * own[ALONG]
        sliding, along, across = cos * sideways - sin * now.vx, 0.0, 0.0
        for wheel in range(2):
            side = 2 * wheel - 1
            rolling = cos * (now.vx + side * half_track * now.yaw_rate) + sin * sideways
            spin = own[RIM_SCALE] * now.rims[2 * axle + wheel] - rolling
            rolling = max(rolling, MIN_ROLLING_MPS)
            slip = stiffer * math.sqrt((ratio * spin) ** 2 + sliding**2)
            damping = limit * (0.5 + side * moved) * stiffer
            damping *= share_per_sliding(tyre, slip, rolling)
            along, across = along + damping * ratio * spin, across - damping * sliding
            out[4] = max(out[4], spin / rolling * math.copysign(abs(now.ax) > 1.0, now.ax))
        driven = car.limits.rear_driven if axle else car.limits.front_driven
        braked = 1 - chassis.front_braking if axle else chassis.front_braking
        push = (drive * driven - braking * braked) * per_mass - chassis.rolling * weight
        granted = limit / max(math.sqrt(push * push + across * across), limit)
        out[_FRONT + axle] = granted * (sin * push + cos * across)
        shifted += 2 * moved * (car.transfer > 0) * sin * granted * across * lever
        out[_FRONT + axle] += shifted if axle else -shifted  # as the outer front wheel drags more
        out[_BY_PEDALS] += granted * (cos * push - sin * across)
        out[_BY_SLIP] += cos * along - sin * across


@inline
def _pedals(car: VehicleLimits, now: Any, drag: float) -> tuple[float, float]:
    """The drive on one axle, and the whole brake, for the told mass."""
    limits, caps = car.limits, car.torque_caps
    if now.throttle != now.throttle:
        push = now.ax + drag + car.chassis.rolling * GRAVITY
        return max(push, 0.0) / (limits.front_driven + limits.rear_driven), max(-push, 0.0)
    front, rear = (now.rims[0] + now.rims[1]) / 2, (now.rims[2] + now.rims[3]) / 2
    rate = max(front * limits.front_driven, rear * limits.rear_driven, 1e-6) / limits.wheel_radius
    torque = min(now.throttle * limits.axle_torque, limits.axle_power / rate)
    for row in range(len(caps)):
        torque = min(torque, caps[row, 1]) if rate > caps[row, 0] else torque
    return torque / (limits.wheel_radius * car.chassis.mass), now.brake * car.chassis.braking
