"""Where a car, and those that it tracks, will be until they have braked to rest.

A forecast has a row a step: x, y, cos and sin of the body's centre, in the car's present frame.
The model is a kinematic bicycle, and its inputs are slices of the policy's.
"""

import math
from typing import NamedTuple

from fsai_sim.inputs.readings import Features
from fsai_sim.sim.city.settings import (
    AT_REST_MPS,
    BASIC_INPUTS,
    INPUTS_A_POINT,
    MOTION_INPUTS,
    POINT_M,
    UNIT_M,
    WorldSettings,
)
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.parameters import GRAVITY

_STEP_S, _MAX_STEPS = 0.1, 100
_HELD_M = 1.5  # the steering is taken to hold for so far, and then to follow the route
_ROLLING_MPS = 0.3  # below it, the yaw rate says little of the steering
_Pose = tuple[float, float, float, float]  # of the rear axle: x, y, cos, sin


class Handling(NamedTuple):
    step_s: float
    acting: int  # steps, until the next decision
    steps: int
    gain: float  # of speed in a step, under power
    loss: float  # under the brakes
    drag: float  # when idle
    top_speed: float
    lock: float
    steer_step: float
    wheelbase: float
    centre: float
    half_length: float
    half_width: float


def handling_of(settings: WorldSettings) -> Handling:
    car, acting = settings.vehicle, math.ceil(settings.period_s / _STEP_S)
    drag, grip = car.rolling_resistance * GRAVITY, car.tyre.D * GRAVITY
    push = car.drive.axle_torque_nm * car.drive.axle_count / (car.wheel_radius_m * car.mass_kg)
    loss = _STEP_S * min(car.brakes.deceleration_mps2 + drag, grip)
    top_speed = car.drive.max_rpm / car.rpm_per_mps
    return Handling(
        step_s=_STEP_S,
        acting=acting,
        steps=min(acting + math.ceil(top_speed / loss), _MAX_STEPS),
        gain=_STEP_S * min(push - drag, grip),
        loss=loss,
        drag=_STEP_S * drag,
        top_speed=top_speed,
        lock=car.max_steer_rad,
        steer_step=_STEP_S * car.steering.rate_rad_per_s,
        wheelbase=float(car.wheelbase_m),
        centre=car.body.length_m / 2 - car.body.tail_m,
        half_length=car.body.length_m / 2,
        half_width=car.body.width_m / 2,
    )


@inline
def forecast_own(car: Handling, own: Features, steering: float, drive: int, out: Floats) -> None:
    """`own` runs from the basic inputs to the route's. `drive` is 1, 0 or -1."""
    speed, steered, yaw_rate = own[1] * 1.0, own[BASIC_INPUTS + 2], own[BASIC_INPUTS + 3]
    rolls, brakes = abs(speed) > _ROLLING_MPS, drive * speed < -AT_REST_MPS
    angle = math.atan(car.wheelbase * yaw_rate / speed) if rolls else steered * car.lock
    pose, gone = (-car.centre, 0.0, 1.0, 0.0), 0.0
    for step in range(car.steps):
        if brakes or step >= car.acting:
            after = _slowed(speed, car.loss)
        else:
            powered = min(speed + drive * car.gain, car.top_speed)
            after = powered if drive else _slowed(speed, car.drag)
        travel, speed = 0.5 * (speed + after) * car.step_s, after
        if travel:
            gone += travel
            wanted = _pursuit(car, own, pose, gone) if gone > _HELD_M else steering * car.lock
            angle += min(max(wanted - angle, -car.steer_step), car.steer_step)
            pose = _moved(pose, travel, math.tan(angle) / car.wheelbase)
        _record(car, pose, out[step])


@inline
def forecast_other(car: Handling, other: Features, hurries: bool, out: Floats) -> None:
    """It keeps its curvature. One that is backing goes on until its next decision."""
    cos, sin, speed = other[3] * 1.0, other[4] * 1.0, other[5] * UNIT_M
    pose = other[1] * UNIT_M - car.centre * cos, other[2] * UNIT_M - car.centre * sin, cos, sin
    curvature = other[6] / speed if abs(speed) > _ROLLING_MPS else 0.0
    for step in range(car.steps):
        after = _slowed(speed, car.loss)
        if step < car.acting:
            after = min(speed + car.gain, car.top_speed) if hurries else min(after, speed)
        pose, speed = _moved(pose, 0.5 * (speed + after) * car.step_s, curvature), after
        _record(car, pose, out[step])


@inline
def _slowed(speed: float, by: float) -> float:
    return math.copysign(max(abs(speed) - by, 0.0), speed)


@inline
def _pursuit(car: Handling, own: Features, pose: _Pose, gone: float) -> float:
    """The steering towards the route one point ahead, at the car's present distance from it."""
    route, (x, y, cos, sin) = own[BASIC_INPUTS + MOTION_INPUTS :], pose
    count = len(route) // INPUTS_A_POINT
    at = min(int(gone / POINT_M), count - 2)
    share, aside = gone / POINT_M - at, own[2] / POINT_M
    dx, dy = route[at + 1] - route[at], route[count + at + 1] - route[count + at]
    x, y = route[at] + share * dx - aside * dy - x, route[count + at] + share * dy + aside * dx - y
    return math.atan(2 * car.wheelbase * (cos * y - sin * x) / (x * x + y * y))


@inline
def _moved(pose: _Pose, travel: float, curvature: float) -> _Pose:
    (x, y, cos, sin), turn = pose, travel * curvature
    x, y = x + travel * (cos - 0.5 * turn * sin), y + travel * (sin + 0.5 * turn * cos)
    kept = 1 - 0.5 * turn * turn
    return x, y, cos * kept - sin * turn, sin * kept + cos * turn


@inline
def _record(car: Handling, pose: _Pose, row: Floats) -> None:
    x, y, cos, sin = pose
    row[0], row[1], row[2], row[3] = x + car.centre * cos, y + car.centre * sin, cos, sin
