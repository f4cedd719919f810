"""One decision of many cars in `FsaiRace-v1`: a lap clear of the cones, and the stop after it."""

import math
from typing import NamedTuple

from fsai_sim.controllers.policy.car_scaling import scaled_pedal
from fsai_sim.controllers.policy.local_map import prefetch_map
from fsai_sim.controllers.policy.motion_filter import follow_motion, start_motion
from fsai_sim.controllers.policy.race_day_features import Requests, observe_plan, observe_scene
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.kernels import episodes
from fsai_sim.learning.racing.kernels.courses import Courses
from fsai_sim.learning.racing.kernels.episodes import GOES_ON, Cars, Outcome, Task
from fsai_sim.learning.racing.kernels.race_day_sensing import (
    TRUTH_FEATURES,
    Senses,
    capture_frame,
    deliver_frame,
    is_taken,
    measure_motion,
    observe_truth,
)
from fsai_sim.support.clock import TICK_S
from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Indices
from fsai_sim.track.lane import SPACING_M
from fsai_sim.track.lane_rules import edge_contact, is_stuck
from fsai_sim.vehicle import rows
from fsai_sim.vehicle.fleet import advance

_STOPPED_MPS, _STOP_WITHIN_M, _STOP_WITHIN_S = 0.4, 27.0, 8.0
_TOGETHER = 16  # cars whose maps fit in the cache
_SAMPLE_TICKS = 2  # of the IMU and the wheels, as at a race's usual control rate
_STUCK_CRASHES = 2.5  # or it would stop before a tight corner, to put the cost off
# By chance it would never stop. So after the flag each m/s lost earns, and a light brake costs.
_SLOWING, _LEAST_BRAKE = 2.0, 0.25


class Judging(NamedTuple):
    clearance: float  # from a cone's base, within which passing costs
    stop_reward: float
    truth_for_critic: bool


@inline
def step_cars(
    task: Task,
    courses: Courses,
    cars: Cars,
    actions: Features,
    out: Outcome,
    senses: Senses,
    judging: Judging,
    tracks: int,
    start_on: Indices,
) -> None:
    """With a track for each car in `start_on`, it starts them there, and does not step."""
    chosen = senses.chosen
    if not len(start_on):
        episodes.decide(task, cars, actions, out)
        _drive(task, cars, senses)
        for i in range(len(chosen)):
            _judge(task, judging, courses, cars, i, out)
    # A frame that came during the step is taken in now, as the controller would.
    since, slots = cars.plant.tick[0] - senses.delay_ticks, senses.captures.shape[1]
    is_due, frame = since % senses.frame_ticks < task.ticks, since // senses.frame_ticks
    # First every car senses, and then those that start. A loop, so that it compiles once.
    for starts in range(min(len(start_on), 1), 2):
        count = 0
        for i in range(len(chosen)):
            track = episodes.track_to_start(task, out, start_on, i)
            if starts and track != GOES_ON:
                episodes.next_episode(task, courses, cars, out, tracks, track, i)
                _start_senses(task, senses, cars, i)
            chosen[count] = i
            count += not starts or track != GOES_ON
        # Each stage takes several cars in turn: the code of all stages overflows the cache.
        for first in range(0, count, _TOGETHER):
            some = chosen[first : min(first + _TOGETHER, count)]
            for i in some:
                prefetch_map(senses.maps, min(i + 1, len(chosen) - 1))
                if starts or (is_due and is_taken(senses, i, frame)):
                    deliver_frame(senses, courses, cars, i, frame % slots)
            for i in some:
                car, seen = cars.records[i], out.observations[i]
                asked = Requests(car.steer_request, car.pedal, float(car.flag))
                observe_scene(senses.sight, senses.maps, i, asked, seen)
                if judging.truth_for_critic:
                    observe_truth(courses, cars, i, seen[-TRUTH_FEATURES:])
            for i in some:
                observe_plan(senses.sight, senses.maps, i, out.observations[i])


@inline
def _drive(task: Task, cars: Cars, senses: Senses) -> None:
    plant, waited = cars.plant, 0
    for tick in range(task.ticks):
        for i in range(len(cars.records)):
            car = cars.records[i]
            if tick == car.command_lag:
                pedal = scaled_pedal(senses.sight.scaling, car.pedal, senses.maps.motion[i].u)
                plant.commands[0, i], plant.commands[1, i] = car.steer_request, pedal
                plant.commands[2, i] = -pedal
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
    pose = episodes.advance_progress(task, courses, state, car, i)
    window = courses.windows[int(car.station / SPACING_M)]
    beside = range(window[0], window[1])
    off = edge_contact(task.outline, 0.0, task.wheelbase, pose, courses.edges, beside)[1]
    speed = math.hypot(state[rows.VX, i], state[rows.VY, i])
    car.gap = episodes.gap_to_cones(task, courses, car.track, pose)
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
        out.rewards[i] += car.gain
        car.flag = car.progress >= car.laps * courses.laps[car.track, 1]
        car.flag_m, car.flag_s = car.progress, car.seconds
    out.rewards[i] -= task.crash_cost * failed
    episodes.record_step(car, out, i, failed, stopped, False)
