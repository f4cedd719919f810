"""One decision of many cars in `FsaiRace-v1`: a lap clear of the cones, and the stop after it."""

import math
from typing import NamedTuple

import numpy as np

from fsai_sim.controllers.policy.interface import Features
from fsai_sim.learning.courses import Courses
from fsai_sim.learning.race_day_sensing import (
    Senses,
    capture_frame,
    deliver_frame,
    integrate_odometry,
    sense,
)
from fsai_sim.learning.race_kernel import (
    ANY_TRACK,
    FAR_M,
    GOES_ON,
    Cars,
    Outcome,
    Task,
    advance_progress,
    decide,
    gap_to_cones,
    place,
)
from fsai_sim.sensors.rays import RAY_SCRATCH
from fsai_sim.support.compiling import inline, kernel
from fsai_sim.support.geometry import Indices
from fsai_sim.support.kernel_random import pick, uniform
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import edge_contact, is_stuck
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import advance

_STOPPED_MPS, _STOP_WITHIN_M, _STOP_WITHIN_S = 0.4, 27.0, 8.0
_RETRY_FROM_M = 25.0
# By chance it would never stop. So after the flag each m/s lost earns, and a light brake costs.
_SLOWING, _LEAST_BRAKE = 2.0, 0.25


class Judging(NamedTuple):
    clearance: float  # from a cone's base, within which passing costs
    stop_reward: float
    retry_share: float  # of the failures, after which the car starts again just before the place


@kernel
def step_cars(
    task: Task,
    courses: Courses,
    tracks: int,
    cars: Cars,
    actions: Features,
    out: Outcome,
    senses: Senses,
    judging: Judging,
    near: Indices,
    start_on: Indices,
) -> None:
    """With a track for each car in `start_on`, it starts them there, and does not step."""
    plant, records, is_reset = cars.plant, cars.records, len(start_on) > 0
    scratch, ranges = np.empty(RAY_SCRATCH), np.empty(task.rays)
    slots = senses.captures.shape[1]
    if not is_reset:
        decide(task, cars, actions, out)
    for tick in range(0 if is_reset else task.ticks):
        for i in range(len(records)):
            if tick == records[i].command_lag:
                plant.commands[0, i], plant.commands[1, i] = (
                    records[i].steer_request,
                    records[i].pedal,
                )
                plant.commands[2, i] = -records[i].pedal
            if tick == task.ticks - max(records[i].ray_lag, 1):
                _aim_rays(senses, cars, i)
        advance(plant)
        now = plant.tick[0]
        for i in range(len(records)):
            integrate_odometry(senses, cars, i)
            if now % senses.frame_ticks == 0:
                capture_frame(senses, plant.state, i, now // senses.frame_ticks % slots)
    # A frame that came during the step is taken in now, as a controller would.
    since = plant.tick[0] - senses.delay_ticks
    is_due, slot = since % senses.frame_ticks < task.ticks, since // senses.frame_ticks % slots

    for i in range(len(records)):
        car, frames = records[i], int(is_due)
        if not is_reset:
            _judge(task, judging, courses, cars, i, out)
        has_ended = task.restarts and (out.terminated[i] or out.truncated[i])
        track = start_on[i] if is_reset else ANY_TRACK if has_ended else GOES_ON
        for phase in range(int(is_reset), 1 + (track != GOES_ON)):  # one copy of the sensing
            if phase:
                for column in range(out.observations.shape[1]):
                    out.final_observations[i, column] = out.observations[i, column]
                out.episodes[i] = car.reward_sum, car.seconds, car.progress, car.touched_m
                retries = track == ANY_TRACK and not out.successes[i]
                track = pick(cars.rng_states, i, tracks) if track == ANY_TRACK else track
                retries &= uniform(cars.rng_states, i, 0.0, 1.0) < judging.retry_share
                station = car.station - _RETRY_FROM_M if retries else math.nan
                place(task, courses, car.track if retries else track, station, cars, i)
                frames = _start_senses(senses, cars, i)
            for _ in range(frames):
                deliver_frame(senses, courses, cars, i, slot, near)
            sense(task, senses, courses, cars, i, scratch, ranges, out.observations[i])


@inline
def _aim_rays(senses: Senses, cars: Cars, i: int) -> None:
    car, state = cars.records[i], cars.plant.state
    car.sensed_x, car.sensed_y, car.sensed_yaw = senses.odometry[i]
    if senses.true_lane_rays:
        car.sensed_x, car.sensed_y = state[rows.X, i], state[rows.Y, i]
        car.sensed_yaw = state[rows.YAW, i]


@inline
def _start_senses(senses: Senses, cars: Cars, i: int) -> int:
    """Returns how many frames the car has seen while it waited."""
    car = cars.records[i]
    car.flag, car.flag_m, car.flag_s, car.gap = 0, 0.0, 0.0, FAR_M
    senses.counts[i, 0] = senses.counts[i, 1] = 0
    for axis in range(3):
        senses.odometry[i, axis] = 0.0
    for column in range(senses.memory.shape[1]):
        senses.memory[i, column] = 0.0
    for slot in range(senses.captures.shape[1]):
        capture_frame(senses, cars.plant.state, i, slot)
    _aim_rays(senses, cars, i)
    return 1 + pick(cars.rng_states, i, 3)


@inline
def _judge(
    task: Task, judging: Judging, courses: Courses, cars: Cars, i: int, out: Outcome
) -> None:
    car, state = cars.records[i], cars.plant.state
    pose, gain = advance_progress(task, courses, state, car, i)
    window = courses.windows[int(car.station / SPACING_M)]
    beside = range(window[0], window[1])
    off = edge_contact(task.outline, 0.0, task.wheelbase, pose, courses.edges, beside)[1]
    speed = math.hypot(state[rows.VX, i], state[rows.VY, i])
    car.gap = gap_to_cones(task, courses, car.track, pose)
    closeness = min(max(1 - car.gap / judging.clearance, 0.0), 1.0) if judging.clearance else 0.0
    car.touched_m += speed * task.period * (car.gap <= 0)
    out.rewards[i] -= task.touching_cost * closeness * closeness * speed * task.period
    failed, stopped = (off or car.gap <= 0) and car.ends_at_edge != 0, False
    if car.flag:
        stopped = speed < _STOPPED_MPS and not failed
        failed |= (
            car.progress > car.flag_m + _STOP_WITHIN_M or car.seconds > car.flag_s + _STOP_WITHIN_S
        )
        out.rewards[i] += judging.stop_reward * stopped - _SLOWING * state[rows.AX, i] * task.period
        out.rewards[i] -= max(car.pedal + _LEAST_BRAKE, 0.0)
    else:
        failed |= is_stuck(car.stalled_s, task.stuck_s)
        out.rewards[i] += gain
        car.flag = car.progress >= car.laps * courses.laps[car.track, 1]
        car.flag_m, car.flag_s = car.progress, car.seconds
    out.rewards[i] -= task.crash_cost * failed
    out.terminated[i], out.truncated[i] = failed or stopped, False
    out.successes[i] = stopped and not failed
    car.reward_sum += out.rewards[i]
