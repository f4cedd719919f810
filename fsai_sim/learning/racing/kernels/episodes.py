"""What both environments' steps share: the cars' records, actions, progress and episodes."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.interface import act
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.kernels.courses import Courses, cone_groups, cones_near
from fsai_sim.sim.sensors.noise import gyro_bias, wheel_scale
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import RngStates, noise_offset, pick, uniform
from fsai_sim.support.outline import Outline
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import Placement, locate_ahead, note_progress
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import Plant, place_car

FAR_M = 1.0  # gaps to cones are measured up to this
GOES_ON, ANY_TRACK = -1, -2  # in place of the track on which a car is to start
_START_OFFSET_M, _START_ANGLE_RAD, _START_SPEED_MPS = 0.35, 0.08, 5.0
_RETRY_FROM_M = 25.0

CAR = np.dtype(
    [
        *((name, np.int64) for name in ("track", "command_lag", "ray_lag", "flag", "ends_at_edge")),
        *((name, float) for name in ("station", "progress", "gain", "milestone", "stalled_s")),
        *((name, float) for name in ("steer_request", "pedal", "speed_scale", "gyro_bias", "laps")),
        *((name, float) for name in ("sensed_x", "sensed_y", "sensed_yaw", "seconds")),
        *((name, float) for name in ("touched_m", "reward_sum", "gap", "flag_m", "flag_s")),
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
    retry_share: float  # of the failures, after which the car starts again just before the place
    crash_cost: float
    touching_cost: float
    touching_within: float
    steering_cost: float
    pedal_cost: float
    stuck_s: float
    restarts: bool  # whether a car whose episode ends starts another within the kernel


class Cars(NamedTuple):
    plant: Plant
    records: NDArray[Any]  # of CAR
    rng_states: RngStates
    noise: Floats
    fan: Floats
    ranges: Floats  # scratch space, as long as the fan
    starts: Floats  # x, y, yaw, station and speed, where the user has chosen them; or else NaN


class Outcome(NamedTuple):
    """The last three describe the episode that ended, for the cars whose episode did."""

    observations: Features
    rewards: Floats
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: Features
    final_records: NDArray[Any]  # of CAR
    successes: NDArray[np.bool_]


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
def advance_progress(task: Task, courses: Courses, state: Floats, car: Any, i: int) -> Placement:
    """Notes the metres gained along the lane, and returns the car's pose."""
    cos, sin = cos_and_sin(state[rows.YAW, i])
    pose = state[rows.X, i], state[rows.Y, i], cos, sin
    station, _ = locate_ahead(courses.route, pose, task.wheelbase, car.station)
    first, length = courses.laps[car.track, 0], courses.laps[car.track, 1]
    car.gain = station - car.station
    car.station = station - length * math.floor((station - first) / length)
    car.progress += car.gain
    car.seconds += task.period
    car.milestone, car.stalled_s = note_progress(
        car.progress, car.milestone, car.stalled_s + task.period
    )
    return pose


@inline
def gap_to_cones(task: Task, courses: Courses, track: int, pose: Placement) -> float:
    """From the body to the nearest cone's base, which the rules count as a hit at zero."""
    (x, y, cos, sin), body, gap = pose, task.outline, FAR_M
    reach = body.nose + body.half_width + FAR_M
    for group in cone_groups(courses, track):
        for cone in cones_near(courses, track, group, x, y, reach):
            dx, dy = courses.positions[cone, 0] - x, courses.positions[cone, 1] - y
            along, across = cos * dx + sin * dy, cos * dy - sin * dx
            along = max(along - body.nose, -body.tail - along, 0.0)
            across = max(abs(across) - body.half_width, 0.0)
            gap = min(gap, math.sqrt(along * along + across * across) - courses.radii[cone])
    return gap


@inline
def record_step(car: Any, out: Outcome, i: int, failed: bool, stopped: bool, lapped: bool) -> None:
    """Adds the reward to the episode's total. A failure or a stop terminates; the laps truncate."""
    car.reward_sum += out.rewards[i]
    out.terminated[i], out.truncated[i] = failed or stopped, lapped and not failed
    out.successes[i] = (stopped or lapped) and not failed


@inline
def track_to_start(task: Task, out: Outcome, start_on: Indices, i: int) -> int:
    """As `start_on` says in a reset. In a step it is empty, and the cars that have ended start."""
    if len(start_on):
        return int(start_on[i])
    return ANY_TRACK if task.restarts and (out.terminated[i] or out.truncated[i]) else GOES_ON


@inline
def next_episode(
    task: Task, courses: Courses, cars: Cars, out: Outcome, tracks: int, track: int, i: int
) -> None:
    """Keeps the end of the last episode, and starts one. `ANY_TRACK` is of the first `tracks`."""
    car, before = cars.records[i], math.nan
    out.final_records[i] = car
    for column in range(out.observations.shape[1]):
        out.final_observations[i, column] = out.observations[i, column]
    may_retry = track == ANY_TRACK and not out.successes[i]
    track = pick(cars.rng_states, i, tracks) if track == ANY_TRACK else track
    if task.retry_share and uniform(cars.rng_states, i, 0.0, 1.0) < task.retry_share and may_retry:
        track, before = car.track, car.station - _RETRY_FROM_M
    _place(task, courses, track, before, cars, i)


@inline
def _place(task: Task, courses: Courses, track: int, before: float, cars: Cars, i: int) -> None:
    """Starts an episode, at the last easy place before a station unless that is NaN."""
    car, rng_states, state = cars.records[i], cars.rng_states, cars.plant.state
    start, speed = courses.starts[track], 0.0
    x, y, yaw, station = start[0], start[1], start[2], start[3]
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
    start = cars.starts[i]
    if not math.isnan(start[0]):
        x, y, yaw, station = start[0], start[1], start[2], start[3]
    if not math.isnan(start[4]):
        speed = start[4]
    start[0] = start[4] = math.nan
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
    car.sensed_x, car.sensed_y, car.sensed_yaw = x, y, yaw
    car.flag, car.flag_m, car.flag_s, car.gap = 0, 0.0, 0.0, FAR_M
