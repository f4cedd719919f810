"""The sensors of `FsaiRace-v1`: a race's own cone detector, cone memory and rays, for many cars."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.controllers.policy.interface import Features, Motion, observe
from fsai_sim.controllers.policy.race_day_features import (
    EXTRA_FEATURES,
    MEMORY,
    Extra,
    observe_extra,
    remember_motion,
)
from fsai_sim.learning.courses import Courses
from fsai_sim.learning.race_kernel import Cars, Task
from fsai_sim.sensors.cone_edges import UNSEEN, join_cones, remember_cones
from fsai_sim.sensors.cones import Optics, sight_cones
from fsai_sim.sensors.noise import measured_range, measured_speed, measured_yaw_rate
from fsai_sim.sensors.rays import cast_rays
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import noise_offset, pick, uniform
from fsai_sim.track.lane import SPACING_M
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.trigonometry import cos_and_sin, wrap

_MOST_CONES, _MOST_IN_SIGHT, _DRAWS = 80, 160, 1 << 14
_AHEAD_M = 2.0, 5.0, 8.0, 12.0, 16.0, 21.0, 27.0, 34.0
TRUTH_FEATURES = 8 + 2 * len(_AHEAD_M)
_MOTION = len(Motion._fields)


class Senses(NamedTuple):
    """Each car's odometry and memories. The first index of each array is the car."""

    optics: Optics
    false_per_frame: float
    accelerometer_noise: float
    frame_ticks: int
    delay_ticks: int
    true_side_slip: bool
    true_lane_rays: bool
    odometry: Floats  # x, y, yaw
    captures: Floats  # for each frame in flight: the true pose, then the odometry's
    tables: Floats
    edges: Floats
    counts: Indices  # of cones and of edges
    memory: Floats
    luck: Floats  # shared tables of draws
    noise: Floats


def sense_arrays(cars: int, frames_in_flight: int, rng: np.random.Generator) -> tuple[Any, ...]:
    draws = _DRAWS + 2 * _MOST_IN_SIGHT
    return (
        np.zeros((cars, 3)),
        np.zeros((cars, frames_in_flight, 6)),
        np.zeros((cars, _MOST_CONES, UNSEEN + 1)),
        np.zeros((cars, 2 * _MOST_CONES, 4)),
        np.zeros((cars, 2), np.intp),
        np.zeros((cars, MEMORY)),
        rng.random((draws, 3)),
        rng.standard_normal((draws, 2)),
    )


@inline
def integrate_odometry(senses: Senses, cars: Cars, i: int) -> None:
    """One tick. The white noise of a race's odometry is too small to count here."""
    state, car = cars.plant.state, cars.records[i]
    front, rear = _axle_speeds(cars, i)
    turn = (state[rows.YAW_RATE, i] + car.gyro_bias * (front + rear != 0.0)) * TICK_S
    forward = car.speed_scale * rear * TICK_S
    left = car.speed_scale * state[rows.VY, i] * TICK_S * senses.true_side_slip
    cos, sin = cos_and_sin(senses.odometry[i, 2] + turn / 2)
    senses.odometry[i, 0] += cos * forward - sin * left
    senses.odometry[i, 1] += sin * forward + cos * left
    senses.odometry[i, 2] = wrap(senses.odometry[i, 2] + turn)


@inline
def capture_frame(senses: Senses, state: Floats, i: int, slot: int) -> None:
    for axis in range(3):
        senses.captures[i, slot, axis] = state[rows.X + axis, i]
        senses.captures[i, slot, 3 + axis] = senses.odometry[i, axis]


@subkernel
def deliver_frame(
    senses: Senses, courses: Courses, cars: Cars, i: int, slot: int, near: Indices
) -> None:
    optics, (x, y, yaw, odom_x, odom_y, odom_yaw) = senses.optics, senses.captures[i, slot]
    track, count, (cos, sin) = cars.records[i].track, 0, cos_and_sin(yaw)
    behind = -optics.reach * (optics.half_view > math.pi / 2)
    for cone in range(courses.cones_from[track], courses.cones_from[track + 1]):
        dx, dy = courses.positions[cone, 0] - x, courses.positions[cone, 1] - y
        if dx * dx + dy * dy < optics.reach**2 and cos * dx + sin * dy > behind:
            near[count] = cone
            count = min(count + 1, _MOST_IN_SIGHT - 1)
    total, chance = count, uniform(cars.rng_states, i, 0.0, 1.0)
    while chance > math.exp(-senses.false_per_frame) and total < 2 * _MOST_IN_SIGHT:  # Poisson
        total, chance = total + 1, chance * uniform(cars.rng_states, i, 0.0, 1.0)
    at = pick(cars.rng_states, i, _DRAWS)
    cones = courses.positions, courses.colours, courses.radii, courses.fallen
    draws = senses.luck[at : at + total], senses.noise[at : at + total]
    seen, colours = sight_cones(optics, x, y, yaw, *cones, near[:count], *draws)
    for row in range(len(seen)):
        cos, sin = cos_and_sin(seen[row, 1])
        seen[row, 0], seen[row, 1] = seen[row, 0] * cos, seen[row, 0] * sin
    table, counts = senses.tables[i], senses.counts[i]
    counts[0] = remember_cones(table, counts[0], (odom_x, odom_y, odom_yaw), seen, colours)
    if not senses.true_lane_rays:
        counts[1] = join_cones(table, counts[0], odom_x, odom_y, odom_yaw, senses.edges[i])


@inline
def sense(
    task: Task,
    senses: Senses,
    courses: Courses,
    cars: Cars,
    i: int,
    scratch: Floats,
    ranges: Floats,
    features: Features,
) -> None:
    state, noise, car = cars.plant.state, cars.noise, cars.records[i]
    cos, sin = cos_and_sin(car.sensed_yaw)
    x, y = car.sensed_x + cos * task.mount, car.sensed_y + sin * task.mount
    edges, in_sight = senses.edges[i], range(senses.counts[i, 1])
    if senses.true_lane_rays:
        window = courses.windows[int(car.station / SPACING_M)]
        edges, in_sight = courses.edges, range(window[0], window[2])
    cast_rays(x, y, car.sensed_yaw, cars.fan, edges, in_sight, task.reach, scratch, ranges)
    at = noise_offset(cars.rng_states, i)
    for ray in range(len(ranges)):
        ranges[ray] = measured_range(ranges[ray], task.ray_noise, noise[at + 6 + ray])
    front, rear = _axle_speeds(cars, i)
    shake = task.speed_noise * (front + rear != 0.0)
    vy = measured_speed(state[rows.VY, i], car.speed_scale, shake, noise[at + 1])
    limits = cars.plant.limits
    motion = Motion(
        measured_speed(rear, car.speed_scale, shake, noise[at]),
        vy if senses.true_side_slip else 0.0,
        measured_yaw_rate(state[rows.YAW_RATE, i], car.gyro_bias, task.gyro_noise, noise[at + 2]),
        (state[rows.STEER, i] - limits.steer_offset) / limits.steer_gain,
        car.steer_request,
        car.pedal,
    )
    observe(ranges, task.reach, motion, features)
    extra = Extra(
        state[rows.AX, i] + senses.accelerometer_noise * noise[at + 3],
        state[rows.AY, i] + senses.accelerometer_noise * noise[at + 4],
        measured_speed(front, car.speed_scale, shake, noise[at + 5]),
        float(car.flag),
    )
    remember_motion(senses.memory[i], motion, extra, task.wheelbase, task.period)
    pose = senses.odometry[i, 0], senses.odometry[i, 1], *cos_and_sin(senses.odometry[i, 2])
    rest = features[len(ranges) + _MOTION :]
    observe_extra(extra, senses.memory[i], senses.tables[i], senses.counts[i, 0], pose, rest)
    if len(rest) > EXTRA_FEATURES:
        _tell_truth(courses, cars, i, rest[EXTRA_FEATURES:])


@inline
def _axle_speeds(cars: Cars, i: int) -> tuple[float, float]:
    state = cars.plant.state
    motion = state[rows.VX, i], state[rows.VY, i], state[rows.YAW_RATE, i], state[rows.STEER, i]
    wheels = cars.plant.model.wheel_speeds(*motion, state[rows.ROWS :, i])
    return (wheels[0] + wheels[1]) / 2, (wheels[2] + wheels[3]) / 2


@inline
def _tell_truth(courses: Courses, cars: Cars, i: int, features: Features) -> None:
    """For the critic alone: the true motion, the actual car, and the centre line ahead."""
    state, car, limits = cars.plant.state, cars.records[i], cars.plant.limits
    features[0], features[1], features[2] = state[rows.VX, i], state[rows.VY, i], car.gap
    features[3], features[4] = state[rows.GRIP_SCALE, i], state[rows.MASS_SCALE, i]
    features[5], features[6], features[7] = limits.steer_offset, limits.steer_gain, limits.steer_lag
    cos, sin = cos_and_sin(state[rows.YAW, i])
    first, length = courses.laps[car.track, 0], courses.laps[car.track, 1]
    for index in range(len(_AHEAD_M)):
        point = int((first + (car.station - first + _AHEAD_M[index]) % length) / SPACING_M)
        dx = courses.route.points[point, 0] - state[rows.X, i]
        dy = courses.route.points[point, 1] - state[rows.Y, i]
        features[8 + 2 * index], features[9 + 2 * index] = cos * dx + sin * dy, cos * dy - sin * dx


def scratch_for_frames() -> Indices:
    return np.zeros(_MOST_IN_SIGHT, np.intp)
