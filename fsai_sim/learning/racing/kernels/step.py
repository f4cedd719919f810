"""One decision of many cars in `FsaiRace-v0`: actuators, dynamics, reward, reset and sensors."""

from typing import Any

import numpy as np

from fsai_sim.controllers.policy.interface import Motion, observe
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.kernels import episodes
from fsai_sim.learning.racing.kernels.courses import Courses
from fsai_sim.learning.racing.kernels.episodes import GOES_ON, Cars, Outcome, Task
from fsai_sim.learning.racing.kernels.ray_vectors import cast_many_rays
from fsai_sim.sim.sensors.noise import measured_range, measured_speed, measured_yaw_rate
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import noise_offset
from fsai_sim.support.outline import Outline, touches_segment
from fsai_sim.support.prefetch import prefetch
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import Placement, edge_contact, is_stuck
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import advance

_TOGETHER = 16


@inline
def step_cars(
    task: Task,
    courses: Courses,
    cars: Cars,
    actions: Features,
    out: Outcome,
    edges: Floats,
    tracks: int,
    start_on: Indices,
) -> None:
    """With `start_on` it starts cars, and does not step. `edges` are the courses', flattened."""
    if not len(start_on):
        episodes.decide(task, cars, actions, out)
        _drive(task, courses, cars)
        _judge_all(task, courses, edges, cars, out)
    for i in range(len(cars.records)):
        track = episodes.track_to_start(task, out, start_on, i)
        if track != GOES_ON:
            episodes.next_episode(task, courses, cars, out, tracks, track, i)
            _sense(task, courses, cars, out.observations, i)


@subkernel
def _drive(task: Task, courses: Courses, cars: Cars) -> None:
    """Each car has its own delays. The ticks work on rows, since records do not vectorise."""
    records, state, commands = cars.records, cars.plant.state, cars.plant.commands
    lags, steers, pedals = np.empty(len(records)), np.empty(len(records)), np.empty(len(records))
    poses = np.empty((task.max_ray_lag + 1, rows.YAW + 1, len(records)))  # by ticks ago
    for i in range(len(records)):
        car = records[i]
        lags[i], steers[i], pedals[i] = car.command_lag, car.steer_request, car.pedal
        prefetch(courses.windows, int(car.station / SPACING_M))  # and stops LLVM's slow gathers
    for tick in range(task.ticks + 1):
        if task.min_ray_lag <= task.ticks - tick <= task.max_ray_lag:
            for row in range(rows.YAW + 1):
                for i in range(len(records)):
                    poses[task.ticks - tick, row, i] = state[row, i]
        if tick <= task.max_command_lag:
            _take_due(lags, tick, steers, commands[0])
            _take_due(lags, tick, pedals, commands[1])
            for i in range(len(records)):
                commands[2, i] = -commands[1, i]
        if tick < task.ticks:
            advance(cars.plant)
    for i in range(len(records)):
        car, pose = records[i], poses[records[i].ray_lag]
        car.sensed_x, car.sensed_y = pose[rows.X, i], pose[rows.Y, i]
        car.sensed_yaw = pose[rows.YAW, i]


@inline
def _take_due(lags: Floats, tick: int, requests: Floats, commands: Floats) -> None:
    for i in range(len(lags)):
        request, held = requests[i], commands[i]
        commands[i] = request if lags[i] == tick else held


@inline
def _judge_all(task: Task, courses: Courses, edges: Floats, cars: Cars, out: Outcome) -> None:
    """In short loops over a few cars, so that the next cars' parts of the track load meanwhile."""
    records, state = cars.records, cars.plant.state
    for first in range(0, len(records), _TOGETHER):
        some = range(first, min(first + _TOGETHER, len(records)))
        for i in range(some.stop, min(some.stop + _TOGETHER, len(records))):
            point = int(records[i].station / SPACING_M)
            prefetch(courses.route.points, point - 1)
            prefetch(courses.route.points, point + 3)
            prefetch(courses.windows, point + 1)
        for i in some:
            episodes.advance_progress(task, courses, state, records[i], i)
        for i in some:
            behind = courses.windows[int(records[i].station / SPACING_M), 0]
            for edge in range(0, 16, 2):
                prefetch(courses.edges, behind + edge)
        for i in some:
            _judge(task, courses, edges, state, records[i], i, out)
        for i in some:
            _sense(task, courses, cars, out.observations, i)


@inline
def _may_touch(task: Task, pose: Placement, edges: Floats, near: range) -> bool:
    """`edge_contact`'s first test with no branch, on whole vectors of the flat `edges`."""
    (x, y, cos, sin), body, margin = pose, task.outline, task.touching_within + 1e-9
    padded = Outline(body.nose + margin, body.tail + margin, body.half_width + margin)
    own, touches = edges[4 * near.start :], 0
    for edge in range(min((len(near) + 7) & -8, len(own) // 4)):
        x1, y1, x2, y2 = own[4 * edge], own[4 * edge + 1], own[4 * edge + 2], own[4 * edge + 3]
        touches += touches_segment(padded, cos, sin, x1 - x, y1 - y, x2 - x, y2 - y)
    return touches > 0


@inline
def _judge(
    task: Task, courses: Courses, edges: Floats, state: Floats, car: Any, i: int, out: Outcome
) -> None:
    pose = state[rows.X, i], state[rows.Y, i], *cos_and_sin(state[rows.YAW, i])
    point, length = int(car.station / SPACING_M), car.laps * courses.laps[car.track, 1]
    near = range(courses.windows[point, 0], courses.windows[point, 1])
    touching = off = False
    if _may_touch(task, pose, edges, near):
        touching, off = edge_contact(
            task.outline, task.touching_within, task.wheelbase, pose, courses.edges, near
        )
    scraped = abs(state[rows.VX, i]) * task.period if touching else 0.0
    crashed = (off and car.ends_at_edge != 0) or is_stuck(car.stalled_s, task.stuck_s)
    out.rewards[i] += (
        car.gain - task.touching_cost * scraped - (task.crash_cost if crashed else 0.0)
    )
    car.touched_m += scraped
    episodes.record_step(car, out, i, crashed, False, car.progress >= length)


@inline
def _sense(task: Task, courses: Courses, cars: Cars, observations: Features, i: int) -> None:
    state, noise, windows = cars.plant.state, cars.noise, courses.windows
    car, ranges = cars.records[i], cars.ranges
    cos, sin = cos_and_sin(car.sensed_yaw)
    x, y = car.sensed_x + cos * task.mount, car.sensed_y + sin * task.mount
    point = int(car.station / SPACING_M)
    first, last = windows[point, 0], windows[point, 2]
    at = noise_offset(cars.rng_states, i)
    for ahead in range(0, 32, 8):
        prefetch(noise, at + ahead)
    cast_many_rays((x, y, cos, sin), cars.fan, courses.edges, first, last, task.reach, ranges)
    for ray in range(task.rays):
        ranges[ray] = measured_range(ranges[ray], task.ray_noise, noise[np.uintp(at + 3 + ray)])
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
    observe(ranges[: task.rays], task.reach, motion, observations[i])
