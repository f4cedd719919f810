"""The cars of a racing environment: their arrays, and the kernels that step them on threads."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.car_scaling import steer_rate_of
from fsai_sim.controllers.policy.interface import ACTIONS
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.kernels.courses import load_courses
from fsai_sim.learning.racing.kernels.episodes import CAR, Cars, Outcome, Task
from fsai_sim.learning.racing.kernels.step import step_cars
from fsai_sim.learning.racing.rendering import draw_race
from fsai_sim.learning.racing.settings import RaceEnvSettings
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats, Indices, Pose
from fsai_sim.support.kernel_random import new_rng_states, noise_table
from fsai_sim.support.startup import core_count
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.ray_casting import fan_of
from fsai_sim.vehicle.blocks import BLOCK
from fsai_sim.vehicle.fleet import plant_of
from fsai_sim.vehicle.parameters import outline_of

# Some cars, and their kernel, which takes the number of tracks in use and `start_on`.
Shard = tuple[Cars, Callable[[int, Indices], None]]

NO_STARTS = np.zeros(0, np.intp)
_MIN_CARS_A_THREAD = 256
_MOST_CARS_A_SHARD = 704  # which stay in a core's cache; rows 4 KB apart would evict each other


class RaceBatch:
    def __init__(
        self, settings: RaceEnvSettings, count: int, threads: int | None, restarts: bool
    ) -> None:
        self.settings, self.count, self.task = settings, count, task_of(settings, restarts)
        self.courses = load_courses(
            settings.tracks, settings.vehicle, self.task.reach, settings.most_clutter_per_100_m
        )
        self.tracks = len(self.courses.laps)  # how many are in use
        self.records: NDArray[Any] = np.zeros(count, CAR)
        self.starts = np.full((count, 5), np.nan)
        self.rng_states = np.zeros(count, np.uint64)
        self.actions = np.zeros((count, ACTIONS), np.float32)
        features = settings.interface.features + self.truth_features
        self.out = Outcome(
            np.zeros((count, features), np.float32),
            np.zeros(count),
            np.zeros(count, bool),
            np.zeros(count, bool),
            np.zeros((count, features), np.float32),
            np.zeros(count, CAR),
            np.zeros(count, bool),
        )
        self._threads = max(min(threads or core_count(), count // _MIN_CARS_A_THREAD), 1)
        self._parts, self._pool = self._split(), ThreadPoolExecutor(self._threads)
        self._shards: list[Shard] = []
        self._kernels: dict[int, Any] = {}

    @property
    def truth_features(self) -> int:
        """How many features, at the observation's end, are for a critic alone."""
        return 0

    @property
    def states(self) -> list[Floats]:
        return [cars.plant.state for cars, _ in self._shards]

    def renew(self, stream: int) -> None:
        """New cars, whose every draw follows from `stream`. They have yet to `start`."""
        angles = np.radians(self.settings.sensors.rays.angles_deg)
        noise = noise_table(stream, len(angles) + 3 + 3 * bool(self.settings.version))
        self.rng_states[:], self.records[:] = new_rng_states(stream, self.count), 0
        self._shards, fan = [], fan_of(angles)
        for number, part in enumerate(self._parts):
            own = self.records[part], self.rng_states[part]
            plant = plant_of(self.settings.vehicle, part.stop - part.start)
            cars = Cars(plant, *own, noise, fan, np.empty(fan.shape[1]), self.starts[part])
            out = Outcome._make(array[part] for array in self.out)
            self._shards.append(self._shard(number, cars, self.actions[part], out))

    def start(self, start_on: Indices) -> None:
        """For each car a track, or `ANY_TRACK`, or `GOES_ON`."""
        for (_, run), part in zip(self._shards, self._parts, strict=True):
            run(self.tracks, start_on[part])

    def step(self) -> None:
        if len(self._shards) == 1:
            self._shards[0][1](self.tracks, NO_STARTS)
            return
        others = [self._pool.submit(self._step_some, n) for n in range(1, self._threads)]
        self._step_some(0)
        for other in others:
            other.result()

    def pose_of(self, index: int) -> Pose:
        shard = next(n for n, part in enumerate(self._parts) if index < part.stop)
        return Pose(*self.states[shard][:3, index - self._parts[shard].start].tolist())

    def draw(self, index: int) -> NDArray[np.uint8]:
        courses, rays = self.courses, self.settings.sensors.rays
        first, length = courses.laps[self.records[index]["track"]] / courses.route.spacing
        edges = courses.edges[
            courses.windows[int(first), 0] : courses.windows[int(first + length), 1]
        ]
        ranges = self.out.observations[index, : len(rays.angles_deg)].astype(float) ** 2
        return draw_race(self.pose_of(index), self.task.outline, edges, rays, ranges)

    def close(self) -> None:
        self._pool.shutdown()

    def bind(self, shard: int, step: Any, *given: Any) -> Callable[[int, Indices], None]:
        """The kernel with its first arguments. Finding their types costs more than a reset."""
        if shard not in self._kernels:
            self._kernels[shard] = compiled_for(step, *given, 0, NO_STARTS)
        return partial(self._kernels[shard], *given)

    def _split(self) -> list[slice]:
        shards = self._threads * math.ceil(self.count / self._threads / _MOST_CARS_A_SHARD)
        firsts = [self.count * part // shards // BLOCK * BLOCK for part in range(shards)]
        return [slice(*pair) for pair in pairwise([*firsts, self.count])]

    def _shard(self, number: int, cars: Cars, actions: Features, out: Outcome) -> Shard:
        given = self.task, self.courses, cars, actions, out, self.courses.edges.reshape(-1)
        return cars, self.bind(number, step_cars, *given)

    def _step_some(self, thread: int) -> None:
        first, last = (len(self._shards) * n // self._threads for n in (thread, thread + 1))
        for _, run in self._shards[first:last]:
            run(self.tracks, NO_STARTS)


def task_of(settings: RaceEnvSettings, restarts: bool) -> Task:
    vehicle, varied, costs = settings.vehicle, settings.variation, settings.costs
    rays, motion = settings.sensors.rays, settings.sensors.motion
    scales = settings.interface.scales_to_car
    steer_rate = steer_rate_of(vehicle) if scales else vehicle.steering.rate_rad_per_s
    return Task(
        ticks=to_ticks(settings.period_s),
        rays=len(rays.angles_deg),
        period=settings.period_s,
        steer_step=steer_rate * settings.period_s,
        outline=outline_of(vehicle.body),
        wheelbase=vehicle.wheelbase_m,
        mount=rays.mount_x_m,
        reach=rays.range_m,
        ray_noise=rays.noise_m,
        speed_noise=motion.wheel_noise_mps,
        speed_scale_error=motion.wheel_scale_error,
        gyro_noise=motion.gyro_noise_rad_per_s,
        gyro_bias=motion.gyro_bias_rad_per_s,
        grip_spread=varied.grip,
        mass_spread=varied.mass,
        max_command_lag=to_ticks(varied.command_delay_s),
        min_ray_lag=max(to_ticks(rays.delay_s - varied.ray_delay_s), 0),
        max_ray_lag=to_ticks(rays.delay_s + varied.ray_delay_s),
        start_anywhere=varied.start_anywhere,
        retry_share=varied.retry_share * bool(settings.version),
        crash_cost=costs.crash,
        touching_cost=costs.touching_per_m,
        touching_within=CONE_RADIUS_M + costs.clearance_m,
        steering_cost=costs.steering,
        pedal_cost=costs.pedal_change,
        stuck_s=math.nextafter(settings.stuck_s, math.inf),
        restarts=restarts,
    )
