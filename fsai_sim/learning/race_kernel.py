"""One decision of many racing cars: actuators, dynamics, reward, reset and sensors."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.interface import Features, Motion, act, observe
from fsai_sim.learning.courses import Courses
from fsai_sim.sensors.noise import (
    gyro_bias,
    measured_range,
    measured_speed,
    measured_yaw_rate,
    wheel_scale,
)
from fsai_sim.sensors.rays import RAY_SCRATCH, cast_rays
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Floats
from fsai_sim.support.kernel_random import RngStates, noise_offset, pick, uniform
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import (
    TRAINING_STUCK_S,
    Placement,
    edge_contact,
    is_stuck,
    locate_ahead,
    note_progress,
)
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Plant, advance, place_car
from fsai_sim.vehicle.outline import Outline
from fsai_sim.vehicle.trigonometry import cos_and_sin

_START_OFFSET_M, _START_ANGLE_RAD, _START_SPEED_MPS = 0.35, 0.08, 5.0

CAR = np.dtype(
    [
        *((name, np.int64) for name in ("track", "command_lag", "ray_lag", "flag")),
        *((name, np.float64) for name in ("station", "progress", "milestone", "stalled_s")),
        *((name, np.float64) for name in ("steer_request", "pedal", "speed_scale", "gyro_bias")),
        *((name, np.float64) for name in ("sensed_x", "sensed_y", "sensed_yaw", "seconds")),
        *((name, np.float64) for name in ("touched_m", "reward_sum", "gap", "flag_m", "flag_s")),
    ]
)


class Task(NamedTuple):
    ticks: int
    rays: int
    period: float
    steer_step: float
    outline: Outline
    wheelbase: float
    mount: float
    reach: float
    ray_noise: float
    speed_noise: float
    speed_scale_error: float
    gyro_noise: float
    gyro_bias: float
    grip_spread: float
    mass_spread: float
    max_command_lag: int
    min_ray_lag: int
    max_ray_lag: int
    start_anywhere: bool
    crash_cost: float
    touching_cost: float
    touching_within: float
    steering_cost: float
    pedal_cost: float


class Cars(NamedTuple):
    plant: Plant
    records: NDArray[Any]  # of CAR
    rng_states: RngStates
    noise: Floats
    fan: Floats


class Outcome(NamedTuple):
    """The last three describe the episode that ended, for the cars whose episode did."""

    observations: Features
    rewards: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: Features
    episodes: Floats  # return, seconds, progress, metres touching
    successes: NDArray[np.bool_]


@kernel
def step_cars(
    task: Task, courses: Courses, tracks: int, cars: Cars, actions: Features, out: Outcome
) -> None:
    """A car whose episode ends starts another, on one of the first `tracks`."""
    plant, records = cars.plant, cars.records
    state, commands = plant.state, plant.commands
    decide(task, cars, actions, out)
    for tick in range(task.ticks + 1):
        for i in range(len(records)):
            car = records[i]
            if tick == car.command_lag:
                commands[0, i], commands[1, i] = car.steer_request, car.pedal
                commands[2, i] = -car.pedal
            if tick == task.ticks - car.ray_lag:
                _capture(car, state, i)
        if tick < task.ticks:
            advance(plant)

    for i in range(len(records)):
        _judge(task, courses, state, records[i], i, out)
    _sense(task, courses, cars, out.observations, 0, len(records))
    for i in range(len(records)):
        if out.terminated[i] or out.truncated[i]:
            car = records[i]
            out.final_observations[i] = out.observations[i]
            out.episodes[i] = car.reward_sum, car.seconds, car.progress, car.touched_m
            place(task, courses, pick(cars.rng_states, i, tracks), math.nan, cars, i)
            _sense(task, courses, cars, out.observations, i, i + 1)


@kernel
def reset_cars(
    task: Task, courses: Courses, tracks: NDArray[np.int64], cars: Cars, observations: Features
) -> None:
    for i in range(len(tracks)):
        place(task, courses, tracks[i], math.nan, cars, i)
    _sense(task, courses, cars, observations, 0, len(tracks))


@inline
def decide(task: Task, cars: Cars, actions: Features, out: Outcome) -> None:
    """From the actions to each car's requests. The rewards start with what the actions cost."""
    for i in range(len(cars.records)):
        car = cars.records[i]
        turn, before = min(max(actions[i, 0], -1.0), 1.0), car.pedal
        car.steer_request, car.pedal = act(
            car.steer_request, turn, actions[i, 1], task.steer_step, cars.plant.limits.max_steer
        )
        out.rewards[i] = -task.steering_cost * turn**2 - task.pedal_cost * (car.pedal - before) ** 2


@inline
def _capture(car: Any, state: Floats, i: int) -> None:
    car.sensed_x, car.sensed_y = state[rows.X, i], state[rows.Y, i]
    car.sensed_yaw = state[rows.YAW, i]


@inline
def advance_progress(
    task: Task, courses: Courses, state: Floats, car: Any, i: int
) -> tuple[Placement, float]:
    """The car's pose, and the metres that it has gained along the lane."""
    cos, sin = cos_and_sin(state[rows.YAW, i])
    pose = state[rows.X, i], state[rows.Y, i], cos, sin
    station, _ = locate_ahead(courses.route, pose, task.wheelbase, car.station)
    gain, first, length = (
        station - car.station,
        courses.laps[car.track, 0],
        courses.laps[car.track, 1],
    )
    car.station = station - length * math.floor((station - first) / length)
    car.progress += gain
    car.seconds += task.period
    car.milestone, car.stalled_s = note_progress(
        car.progress, car.milestone, car.stalled_s + task.period
    )
    return pose, gain


@inline
def _judge(task: Task, courses: Courses, state: Floats, car: Any, i: int, out: Outcome) -> None:
    pose, gain = advance_progress(task, courses, state, car, i)
    point, length = int(car.station / SPACING_M), courses.laps[car.track, 1]
    near = range(courses.windows[point, 0], courses.windows[point, 1])
    touching, off = edge_contact(
        task.outline, task.touching_within, task.wheelbase, pose, courses.edges, near
    )
    scraped = abs(state[rows.VX, i]) * task.period if touching else 0.0
    crashed = off or is_stuck(car.stalled_s, TRAINING_STUCK_S)
    out.rewards[i] += gain - task.touching_cost * scraped - (task.crash_cost if crashed else 0.0)
    out.terminated[i], out.truncated[i] = crashed, not crashed and car.progress >= length
    out.successes[i] = out.truncated[i]
    car.touched_m += scraped
    car.reward_sum += out.rewards[i]


@subkernel
def _sense(
    task: Task, courses: Courses, cars: Cars, observations: Features, first: int, last: int
) -> None:
    state, noise, windows = cars.plant.state, cars.noise, courses.windows
    rays = observations.shape[1] - len(Motion(0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
    scratch, ranges = np.empty(RAY_SCRATCH), np.empty(rays)
    for i in range(first, last):
        car = cars.records[i]
        cos, sin = cos_and_sin(car.sensed_yaw)
        x, y = car.sensed_x + cos * task.mount, car.sensed_y + sin * task.mount
        point = int(car.station / SPACING_M)
        in_sight = range(windows[point, 0], windows[point, 2])
        cast_rays(
            x, y, car.sensed_yaw, cars.fan, courses.edges, in_sight, task.reach, scratch, ranges
        )
        at = noise_offset(cars.rng_states, i)
        for ray in range(rays):
            ranges[ray] = measured_range(ranges[ray], task.ray_noise, noise[at + 3 + ray])
        vy, yaw_rate, steer = state[rows.VY, i], state[rows.YAW_RATE, i], state[rows.STEER, i]
        wheels = cars.plant.model.wheel_speeds(
            state[rows.VX, i], vy, yaw_rate, steer, state[rows.ROWS :, i]
        )
        # Noisier than a race's odometry, which averages two wheels' errors and is exact at rest.
        speed = (wheels[2] + wheels[3]) / 2
        motion = Motion(
            measured_speed(speed, car.speed_scale, task.speed_noise, noise[at]),
            measured_speed(vy, car.speed_scale, task.speed_noise, noise[at + 1]),
            measured_yaw_rate(yaw_rate, car.gyro_bias, task.gyro_noise, noise[at + 2]),
            steer,
            car.steer_request,
            car.pedal,
        )
        observe(ranges, task.reach, motion, observations[i])


@subkernel
def place(task: Task, courses: Courses, track: int, before: float, cars: Cars, i: int) -> None:
    """Starts an episode, at the last easy place before a station unless that is NaN."""
    car, rng_states, state = cars.records[i], cars.rng_states, cars.plant.state
    x, y, yaw, station = courses.starts[track]
    speed = 0.0
    for row in range(3):
        cars.plant.commands[row, i] = 0.0
    if task.start_anywhere:
        choices = courses.gentle[courses.gentle_from[track] : courses.gentle_from[track + 1]]
        point, points = choices[pick(rng_states, i, len(choices))], courses.route.points
        if before == before:
            point = choices[-1]
            for choice in choices:
                point = choice if choice * SPACING_M < before else point
        yaw = math.atan2(
            points[point + 3, 1] - points[point, 1], points[point + 3, 0] - points[point, 0]
        )
        offset = uniform(rng_states, i, -_START_OFFSET_M, _START_OFFSET_M)
        x, y = points[point, 0] - offset * math.sin(yaw), points[point, 1] + offset * math.cos(yaw)
        yaw += uniform(rng_states, i, -_START_ANGLE_RAD, _START_ANGLE_RAD)
        station = point * SPACING_M
        speed = max(uniform(rng_states, i, -_START_SPEED_MPS, _START_SPEED_MPS), 0.0)
    place_car(cars.plant, i, x, y, yaw, speed)
    state[rows.GRIP_SCALE, i] = 1.0 + uniform(rng_states, i, -task.grip_spread, task.grip_spread)
    state[rows.MASS_SCALE, i] = 1.0 + uniform(rng_states, i, -task.mass_spread, task.mass_spread)

    pose = x, y, math.cos(yaw), math.sin(yaw)
    car.track, car.station = track, locate_ahead(courses.route, pose, task.wheelbase, station)[0]
    car.progress = car.milestone = car.stalled_s = car.seconds = 0.0
    car.steer_request = car.pedal = car.touched_m = car.reward_sum = 0.0
    car.command_lag = pick(rng_states, i, task.max_command_lag + 1)
    car.ray_lag = task.min_ray_lag + pick(rng_states, i, task.max_ray_lag - task.min_ray_lag + 1)
    at = noise_offset(rng_states, i)
    car.speed_scale = wheel_scale(task.speed_scale_error, cars.noise[at])
    car.gyro_bias = gyro_bias(task.gyro_bias, cars.noise[at + 1])
    _capture(car, state, i)
