"""The sensors of `FsaiRace-v1`: a race's own cone detector, IMU and wheels, for many cars."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.frame_alignment import Capture
from fsai_sim.controllers.policy.local_map import LocalMaps, local_maps, take_in_frame
from fsai_sim.controllers.policy.motion_filter import Sample
from fsai_sim.controllers.policy.race_day_features import Sight, sight_of
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.kernels.courses import Courses, cone_groups, cones_near
from fsai_sim.learning.racing.kernels.episodes import Cars, Task
from fsai_sim.learning.racing.settings import RaceEnvSettings
from fsai_sim.sim.conditions import Conditions
from fsai_sim.sim.sensors.cones import sight_cones
from fsai_sim.sim.sensors.errors import draw_errors, frames_taken
from fsai_sim.sim.sensors.noise import measured_speed, measured_yaw_rate
from fsai_sim.sim.sensors.optics import Optics, optics_of, sensor_motion
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import inline, subkernel
from fsai_sim.support.geometry import Floats, Indices
from fsai_sim.support.kernel_random import noise_offset, pick, uniform
from fsai_sim.support.trigonometry import cos_and_sin
from fsai_sim.track.lane import SPACING_M
from fsai_sim.vehicle import rows

_MOST_IN_SIGHT, _DRAWS = 160, 1 << 14
_FRAMES, _FRAMES_APART = 1024, 157
_AHEAD_M = 2.0, 4.0, 7.0, 10.0, 13.0, 17.0, 21.0, 26.0, 32.0, 39.0, 47.0
_TRUE_VALUES, _FLAG_IN_SIGHT_M = 10, 100.0
TRUTH_FEATURES = _TRUE_VALUES + 2 * len(_AHEAD_M)


class Senses(NamedTuple):
    optics: Optics  # this and the next two follow from the errors that are drawn
    taken: NDArray[np.bool_]  # whether each frame is; each car reads on from its own place
    clutter_per_m: float
    false_per_frame: float
    accelerometer_noise: float
    frame_ticks: int
    delay_ticks: int
    sight: Sight
    maps: LocalMaps
    captures: Floats  # for each car and frame in flight: the true motion, then the reckoned
    random_draws: Floats  # this table and the next are shared by the cars
    noise: Floats
    near: Indices  # this and the next are scratch space, for cones and for cars
    chosen: Indices


def senses_of(
    settings: RaceEnvSettings, conditions: Conditions, cars: int, rng: np.random.Generator
) -> Senses:
    cones, draws = settings.sensors.cones, _DRAWS + 2 * _MOST_IN_SIGHT
    frame_ticks, delay_ticks = max(round(cones.schedule.period), 1), cones.schedule.delay
    in_flight = math.ceil((delay_ticks + to_ticks(settings.period_s)) / frame_ticks) + 1
    return Senses(
        *_drawn(settings, conditions, frame_ticks, rng),
        float(cones.false_per_frame),
        float(settings.sensors.motion.accelerometer_noise_mps2),
        frame_ticks,
        delay_ticks,
        sight_of(settings.interface, settings.vehicle),
        local_maps(cars, cones, settings.interface.scales_to_car),
        np.zeros((cars, in_flight, 11)),
        rng.random((draws, 3)),
        rng.standard_normal((draws, 2)),
        np.zeros(_MOST_IN_SIGHT, np.intp),
        np.zeros(cars, np.intp),
    )


def with_new_errors(
    senses: Senses, settings: RaceEnvSettings, conditions: Conditions, rng: np.random.Generator
) -> Senses:
    optics, taken, clutter_per_m = _drawn(settings, conditions, senses.frame_ticks, rng)
    return senses._replace(optics=optics, taken=taken, clutter_per_m=clutter_per_m)


def _drawn(
    settings: RaceEnvSettings, conditions: Conditions, frame_ticks: int, rng: np.random.Generator
) -> tuple[Optics, NDArray[np.bool_], float]:
    errors = draw_errors(conditions.sensor_errors, settings.sensors.errors, rng)
    optics = optics_of(settings.sensors.cones, conditions.sensing.occlusion, errors)
    return optics, frames_taken(frame_ticks, errors, _FRAMES, rng), errors.clutter_per_100_m / 100


@inline
def is_taken(senses: Senses, i: int, frame: int) -> bool:
    return bool(senses.taken[(frame + i * _FRAMES_APART) % _FRAMES])


@inline
def measure_motion(task: Task, senses: Senses, cars: Cars, i: int) -> Sample:
    state, noise, car, limits = cars.plant.state, cars.noise, cars.records[i], cars.plant.limits
    yaw_rate, steer = state[rows.YAW_RATE, i], state[rows.STEER, i]
    at = noise_offset(cars.rng_states, i)
    wheels = cars.plant.model.wheel_speeds(
        state[rows.VX, i], state[rows.VY, i], yaw_rate, steer, state[rows.ROWS :, i]
    )
    wheel_noise = task.speed_noise * (state[rows.VX, i] != 0.0)
    return Sample(
        state[rows.AX, i] + senses.accelerometer_noise * noise[at],
        state[rows.AY, i] + senses.accelerometer_noise * noise[at + 1],
        measured_yaw_rate(yaw_rate, car.gyro_bias, task.gyro_noise, noise[at + 2]),
        measured_speed((wheels[0] + wheels[1]) / 2, car.speed_scale, wheel_noise, noise[at + 3]),
        measured_speed((wheels[2] + wheels[3]) / 2, car.speed_scale, wheel_noise, noise[at + 4]),
        (steer - limits.steer_offset) / limits.steer_gain,
        car.steer_request,
    )


@inline
def capture_frame(senses: Senses, state: Floats, i: int, slot: int) -> None:
    car = senses.maps.motion[i]
    x, y, yaw = state[rows.X, i], state[rows.Y, i], state[rows.YAW, i]
    vx, vy, yaw_rate = state[rows.VX, i], state[rows.VY, i], state[rows.YAW_RATE, i]
    poses = x, y, yaw, vx, vy, yaw_rate, car.x, car.y, car.yaw + car.mount_yaw, car.u, car.yaw_rate
    for column in range(len(poses)):
        senses.captures[i, slot, column] = poses[column]


@subkernel
def deliver_frame(senses: Senses, courses: Courses, cars: Cars, i: int, slot: int) -> None:
    optics, near = senses.optics, senses.near
    x, y, yaw, vx, vy, yaw_rate, own_x, own_y, own_yaw, own_u, own_rate = senses.captures[i, slot]
    jitter = senses.noise[pick(cars.rng_states, i, _DRAWS), 0] if optics.stamp_jitter else 0.0
    sensor = sensor_motion(optics, (x, y, yaw, vx, vy, yaw_rate), jitter)
    x, y, yaw = sensor[:3]
    track, count, (cos, sin) = cars.records[i].track, 0, cos_and_sin(yaw)
    behind = -optics.reach * (optics.half_view > math.pi / 2)
    groups, first = cone_groups(courses, track), courses.clutter_from[track]
    wanted = round(senses.clutter_per_m * courses.laps[track, 1])
    clutter = range(first, min(first + wanted, courses.clutter_from[track + 1]))
    for group in range(groups.start, groups.stop + 1):  # the clutter is one group more
        is_cones = group < groups.stop
        for cone in cones_near(courses, track, group, x, y, optics.reach) if is_cones else clutter:
            dx, dy = courses.positions[cone, 0] - x, courses.positions[cone, 1] - y
            is_in_view = (dx * dx + dy * dy < optics.reach**2) & (cos * dx + sin * dy > behind)
            near[count], count = cone, min(count + is_in_view, _MOST_IN_SIGHT - 1)
    total, chance = count, uniform(cars.rng_states, i, 0.0, 1.0)
    while chance > math.exp(-senses.false_per_frame) and total < 2 * _MOST_IN_SIGHT:  # Poisson
        total, chance = total + 1, chance * uniform(cars.rng_states, i, 0.0, 1.0)
    at = pick(cars.rng_states, i, _DRAWS)
    cones = courses.positions, courses.colours, courses.radii, courses.fallen
    draws = senses.random_draws[at : at + total], senses.noise[at : at + total]
    seen, colours = sight_cones(optics, sensor, *cones, near[:count], *draws)
    for row in range(len(seen)):
        cos, sin = cos_and_sin(seen[row, 1])
        ahead, left = seen[row, 0] * cos, seen[row, 0] * sin
        seen[row, 0], seen[row, 1] = optics.mount_x + ahead, optics.mount_y + left
    reckoned = Capture(own_x, own_y, own_yaw, own_u, own_rate)
    take_in_frame(senses.sight.told, senses.maps, i, reckoned, seen, colours)


@inline
def observe_truth(courses: Courses, cars: Cars, i: int, features: Features) -> None:
    """For the critic alone: the true motion, the actual car, the flag and the centre line ahead."""
    state, car, limits = cars.plant.state, cars.records[i], cars.plant.limits
    first, length = courses.laps[car.track, 0], courses.laps[car.track, 1]
    features[0], features[1], features[2] = state[rows.VX, i], state[rows.VY, i], car.gap
    features[3], features[4] = state[rows.GRIP_SCALE, i], state[rows.MASS_SCALE, i]
    features[5], features[6], features[7] = limits.steer_offset, limits.steer_gain, limits.steer_lag
    features[8] = min(car.laps * length - car.progress, _FLAG_IN_SIGHT_M)
    features[9] = car.stalled_s
    cos, sin = cos_and_sin(state[rows.YAW, i])
    for index in range(len(_AHEAD_M)):
        station, at = car.station + _AHEAD_M[index], _TRUE_VALUES + 2 * index
        point = int((station - length * math.floor((station - first) / length)) / SPACING_M)
        dx = courses.route.points[point, 0] - state[rows.X, i]
        dy = courses.route.points[point, 1] - state[rows.Y, i]
        features[at], features[at + 1] = cos * dx + sin * dy, cos * dy - sin * dx
