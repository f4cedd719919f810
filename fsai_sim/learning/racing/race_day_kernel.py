"""One decision of many cars in `FsaiRace-v1`: a lap clear of the cones, and the stop after it."""

import math
from typing import NamedTuple

from fsai_sim.controllers.policy.motion_filter import follow_motion, start_motion
from fsai_sim.controllers.policy.race_day_features import Requests, observe_map
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.courses import Courses
from fsai_sim.learning.racing.kernel import (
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
from fsai_sim.learning.racing.race_day_sensing import (
    TRUTH_FEATURES,
    Senses,
    capture_frame,
    deliver_frame,
    measure_motion,
    tell_truth,
)
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline, kernel, subkernel
from fsai_sim.support.geometry import Indices
from fsai_sim.support.kernel_random import pick, uniform
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import edge_contact, is_stuck
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import advance

_STOPPED_MPS, _STOP_WITHIN_M, _STOP_WITHIN_S = 0.4, 27.0, 8.0
_RETRY_FROM_M = 25.0
_SAMPLE_TICKS = 2  # of the IMU and the wheels, as at a race's usual control rate
_STUCK_CRASHES = 2.5  # or it would stop before a tight corner, to put the cost off
# By chance it would never stop. So after the flag each m/s lost earns, and a light brake costs.
_SLOWING, _LEAST_BRAKE = 2.0, 0.25


class Judging(NamedTuple):
    clearance: float  # from a cone's base, within which passing costs
    stop_reward: float
    retry_share: float  # of the failures, after which the car starts again just before the place
    tells_truth: bool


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
    start_on: Indices,
) -> None:
    """With a track for each car in `start_on`, it starts them there, and does not step."""
    records, is_reset = cars.records, len(start_on) > 0
    if not is_reset:
        decide(task, cars, actions, out)
        _drive(task, cars, senses)
    # A frame that came during the step is taken in now, as the controller would.
    since, slots = cars.plant.tick[0] - senses.delay_ticks, senses.captures.shape[1]
    is_due, slot = since % senses.frame_ticks < task.ticks, since // senses.frame_ticks % slots

    for i in range(len(records)):
        car, frames, seen = records[i], int(is_due), out.observations[i]
        if not is_reset:
            _judge(task, judging, courses, cars, i, out)
        has_ended = task.restarts and (out.terminated[i] or out.truncated[i])
        track = start_on[i] if is_reset else ANY_TRACK if has_ended else GOES_ON
        for phase in range(int(is_reset), 1 + (track != GOES_ON)):  # one copy of the sensing
            if phase:
                for column in range(len(seen)):
                    out.final_observations[i, column] = seen[column]
                totals = car.reward_sum, car.seconds, car.progress, car.touched_m
                for column in range(len(totals)):
                    out.episodes[i, column] = totals[column]
                retries = track == ANY_TRACK and not out.successes[i]
                track = pick(cars.rng_states, i, tracks) if track == ANY_TRACK else track
                retries &= uniform(cars.rng_states, i, 0.0, 1.0) < judging.retry_share
                station = car.station - _RETRY_FROM_M if retries else math.nan
                place(task, courses, car.track if retries else track, station, cars, i)
                _start_senses(task, senses, cars, i)
            for _ in range(max(frames, phase)):
                deliver_frame(senses, courses, cars, i, slot)
            asked = Requests(car.steer_request, car.pedal, float(car.flag))
            observe_map(senses.sight, senses.maps, i, asked, seen)
            if judging.tells_truth:
                tell_truth(courses, cars, i, seen[-TRUTH_FEATURES:])


@subkernel
def _drive(task: Task, cars: Cars, senses: Senses) -> None:
    plant, waited = cars.plant, 0
    for tick in range(task.ticks):
        for i in range(len(cars.records)):
            car = cars.records[i]
            if tick == car.command_lag:
                plant.commands[0, i], plant.commands[1, i] = car.steer_request, car.pedal
                plant.commands[2, i] = -car.pedal
        advance(plant)
        frame, since_frame = divmod(plant.tick[0], senses.frame_ticks)
        waited += 1
        if waited == _SAMPLE_TICKS or not since_frame or tick == task.ticks - 1:
            for i in range(len(cars.records)):
                now = measure_motion(task, senses, cars, i)
                follow_motion(senses.sight.told, senses.maps.motion[i], now, waited * TICK_S)
                if not since_frame:
                    capture_frame(senses, plant.state, i, frame % senses.captures.shape[1])
            waited = 0


@inline
def _start_senses(task: Task, senses: Senses, cars: Cars, i: int) -> None:
    car = cars.records[i]
    car.flag, car.flag_m, car.flag_s, car.gap = 0, 0.0, 0.0, FAR_M
    start_motion(senses.sight.told, senses.maps.motion[i], measure_motion(task, senses, cars, i))
    for column in range(senses.maps.counts.shape[1]):
        senses.maps.counts[i, column] = 0
    for slot in range(senses.captures.shape[1]):
        capture_frame(senses, cars.plant.state, i, slot)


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
    elif is_stuck(car.stalled_s, task.stuck_s):
        failed = True
        out.rewards[i] -= (_STUCK_CRASHES - 1.0) * task.crash_cost
    else:
        out.rewards[i] += gain
        car.flag = car.progress >= car.laps * courses.laps[car.track, 1]
        car.flag_m, car.flag_s = car.progress, car.seconds
    out.rewards[i] -= task.crash_cost * failed
    out.terminated[i], out.truncated[i] = failed or stopped, False
    out.successes[i] = stopped and not failed
    car.reward_sum += out.rewards[i]
