"""The car's motion and parameters, as a policy that sees cones knows them in training and races.

The IMU carries the velocity on, the wheels correct it weakly, and each frame of cones corrects it
and the position. Running least squares then say how this car differs from the told one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.trigonometry import cos_and_sin, wrap
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
from fsai_sim.vehicle.tyres import TyreCurve, curve_of, share_of_peak

# Each fit is a slope, kept as the running means of x y and of x².
GRIP, STEER_GAIN, STEER_OFFSET, STEER_LAG, WHEEL_SLIP = range(5)
_PRIORS = 0.3, 5e-4, 0.05, 2e-3, 0.5  # added to the mean of x², which pulls a slope to zero
_FIT_S, _MIN_FIT_MPS, _SURE_MPS = 8.0, 4.0, 10.0
_WHEELS_PER_S, _NO_SLIDE_PER_S = 0.2, 0.05
_POSITION_GAIN, _VELOCITY_PER_S = 0.7, 0.7  # of a frame's error
_STANDING_MPS, MIN_SLIP_MPS = 1.0, 3.0
ERRORS = 7  # the states of frame_alignment.py

MOTION = np.dtype(
    [
        *((name, float) for name in ("x", "y", "yaw")),  # of the rear axle, by dead reckoning
        *((name, float) for name in ("shift_x", "shift_y")),  # from there to where the cones say
        *((name, float) for name in ("u", "v")),  # of the centre of gravity
        *((name, float) for name in ("ax", "ay", "yaw_rate", "yaw_acceleration", "steer")),
        *((name, float) for name in ("front_speed", "rear_speed")),
        ("products", float, len(_PRIORS)),
        ("squares", float, len(_PRIORS)),
        # The rest is for frame_alignment.py.
        *((name, float) for name in ("mount_yaw", "skew", "late_s")),
        *((name, float) for name in ("since_frame_s", "frame_x", "frame_y")),
        *((name, float, ERRORS) for name in ("errors", "scratch")),
        ("covariance", float, (ERRORS, ERRORS)),
    ]
)


class ToldCar(NamedTuple):
    wheelbase: float
    to_rear: float
    rear_tyre: TyreCurve
    grip: float
    cornering: float  # m/s² for a radian of the rear tyres' slip


class Sample(NamedTuple):
    ax: float
    ay: float
    yaw_rate: float
    front_speed: float
    rear_speed: float
    steer: float
    steer_request: float


def told_car(vehicle: Vehicle) -> ToldCar:
    tyre = vehicle.axle_tyres[1]
    limits = vehicle.grip_mps2, GRAVITY * tyre.B * tyre.C * tyre.D
    return ToldCar(vehicle.wheelbase_m, vehicle.cog_to_rear_m, curve_of(tyre), *limits)


@inline
def start_motion(told: ToldCar, car: Any, now: Sample) -> None:
    car.x = car.y = car.yaw = car.shift_x = car.shift_y = car.yaw_acceleration = 0.0
    car.mount_yaw = car.skew = car.since_frame_s = car.frame_x = car.frame_y = 0.0
    car.u, car.v = now.rear_speed, told.to_rear * now.yaw_rate
    for fit in range(len(_PRIORS)):
        car.products[fit] = car.squares[fit] = 0.0
    _hold(car, now)


@inline
def follow_motion(told: ToldCar, car: Any, now: Sample, dt: float) -> None:
    rate, u, v = (car.yaw_rate + now.yaw_rate) / 2, car.u, car.v
    ax, ay = (car.ax + now.ax) / 2, (car.ay + now.ay) / 2
    mid_u, mid_v = u + dt / 2 * (ax + rate * v), v + dt / 2 * (ay - rate * u)
    car.u = u + dt * (ax + rate * mid_v + _WHEELS_PER_S * _trusted(now.rear_speed - u))
    car.v = v + dt * (ay - rate * mid_u + _NO_SLIDE_PER_S * (told.to_rear * rate - v))
    if now.front_speed == 0.0 and now.rear_speed == 0.0 and u < _STANDING_MPS:
        car.u = car.v = mid_u = mid_v = rate = 0.0
    cos, sin = cos_and_sin(car.yaw + rate * dt / 2)
    forward, left = mid_u * dt, (mid_v - told.to_rear * rate) * dt
    car.x, car.y = car.x + cos * forward - sin * left, car.y + sin * forward + cos * left
    car.yaw, car.yaw_acceleration = wrap(car.yaw + rate * dt), (now.yaw_rate - car.yaw_rate) / dt
    car.since_frame_s += dt
    if car.u > _MIN_FIT_MPS:
        _fit_car(told, car, now, dt)
    _hold(car, now)


@inline
def correct_motion(car: Any, error_x: float, error_y: float) -> None:
    """The error is how far the remembered cones are from where a new frame puts them."""
    car.shift_x += _POSITION_GAIN * error_x
    car.shift_y += _POSITION_GAIN * error_y
    cos, sin = cos_and_sin(car.yaw)
    car.u += _VELOCITY_PER_S * (cos * error_x + sin * error_y)
    car.v += _VELOCITY_PER_S * (cos * error_y - sin * error_x)


@inline
def slope(car: Any, fit: int) -> float:
    return float(car.products[fit] / (car.squares[fit] + _PRIORS[fit]))


@inline
def side_slip(told: ToldCar, car: Any) -> float:
    """The rear axle's sideways speed."""
    return float(car.v - told.to_rear * car.yaw_rate)


@inline
def _trusted(difference: float) -> float:
    """A wheel that spins or locks says no more than one that slips a little."""
    return min(max(difference, -0.5), 0.5)


@inline
def _fit_car(told: ToldCar, car: Any, now: Sample, dt: float) -> None:
    share, tyre = dt / _FIT_S, told.rear_tyre
    expected = -GRAVITY * tyre.friction * share_of_peak(tyre, side_slip(told, car), car.u)
    steady = share / (1.0 + 0.25 * now.ax**2 + car.yaw_acceleration**2)
    _fit(car, GRIP, now.ay, now.ay - expected, steady * min(car.u / _SURE_MPS, 1.0) ** 2)
    unanswered = math.atan(told.wheelbase * now.yaw_rate / car.u) - now.steer
    _fit(car, STEER_GAIN, now.steer, unanswered - slope(car, STEER_OFFSET), steady)
    _fit(car, STEER_OFFSET, 1.0, unanswered - slope(car, STEER_GAIN) * now.steer, steady)
    _fit(car, STEER_LAG, (now.steer - car.steer) / dt, now.steer_request - now.steer, share)
    _fit(car, WHEEL_SLIP, now.ax, min(max(now.rear_speed / car.u - 1.0, -0.1), 0.1), share)


@inline
def _fit(car: Any, fit: int, x: float, y: float, share: float) -> None:
    car.products[fit] += share * (x * y - car.products[fit])
    car.squares[fit] += share * (x * x - car.squares[fit])


@inline
def _hold(car: Any, now: Sample) -> None:
    car.ax, car.ay, car.yaw_rate, car.steer = now.ax, now.ay, now.yaw_rate, now.steer
    car.front_speed, car.rear_speed = now.front_speed, now.rear_speed
