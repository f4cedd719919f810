"""`FsaiRace-v0`, as a vector environment and as a single one."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fsai_sim.controllers.policy.interface import ACTIONS, Features
from fsai_sim.learning.courses import load_courses
from fsai_sim.learning.race_kernel import CAR, Cars, Outcome, Task, reset_cars, step_cars
from fsai_sim.learning.race_settings import RaceEnvSettings, race_env_settings
from fsai_sim.learning.rendering import draw_race
from fsai_sim.sensors.rays import fan_of
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Indices, Pose
from fsai_sim.support.kernel_random import new_rng_states, noise_table
from fsai_sim.support.startup import core_count
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.vehicle.fleet import plant_of
from fsai_sim.vehicle.outline import outline_of

EPISODE_FIELDS = "return", "seconds", "progress_m", "touching_m"
_MIN_CARS_A_THREAD = 256
_MAX_FEATURE = 100.0


class RaceVectorEnv(VectorEnv[Any, Any, Any]):
    """An episode is one lap. A car that ends one starts the next within the same step."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": ["rgb_array"],
        "render_fps": 25,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        threads: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = chosen = self.settings_from(settings)
        self.num_envs, self.render_mode = num_envs, render_mode
        features = chosen.interface.features + self.truth_features
        self.single_observation_space = Box(-_MAX_FEATURE, _MAX_FEATURE, (features,), np.float32)
        self.single_action_space = Box(-1, 1, (ACTIONS,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self.task = _task_of(chosen)
        self.courses = load_courses(chosen.tracks, chosen.vehicle, chosen.sensors.rays.range_m)
        self._tracks = len(self.courses.laps)
        self._actions = np.zeros((num_envs, ACTIONS), np.float32)
        self._out = Outcome(
            np.zeros((num_envs, features), np.float32),
            np.zeros(num_envs),
            np.zeros(num_envs, bool),
            np.zeros(num_envs, bool),
            np.zeros((num_envs, features), np.float32),
            np.zeros((num_envs, len(EPISODE_FIELDS))),
            np.zeros(num_envs, bool),
        )
        threads = max(min(threads or core_count(), num_envs // _MIN_CARS_A_THREAD), 1)
        self._threads, self._parts = threads, self._split(threads)
        self._pool = ThreadPoolExecutor(threads)
        self._shards: list[tuple[Cars, Callable[[int], None]]] = []

    @staticmethod
    def settings_from(given: Mapping[str, Any]) -> RaceEnvSettings:
        if given.get("version"):
            raise InputError("version: FsaiRace-v1 is an environment of its own")
        return race_env_settings(given)

    @property
    def truth_features(self) -> int:
        """How many features, at the observation's end, are for a critic alone."""
        return 0

    def limit_tracks(self, sets: int) -> None:
        """For a curriculum: later episodes are on the first so many sets of tracks."""
        self._tracks = sum(chosen.count for chosen in self.settings.tracks[: max(sets, 1)])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        """Cars are dealt to the tracks in turn, from a random one."""
        super().reset(seed=seed)
        stream = int(self.np_random.integers(2**62))
        angles = np.radians(self.settings.sensors.rays.angles_deg)
        rng_states, noise = (
            new_rng_states(stream, self.num_envs),
            noise_table(stream, len(angles) + 3 + 3 * self.settings.version),
        )
        tracks = (stream + np.arange(self.num_envs)) % self._tracks
        self._shards = []
        for number, part in enumerate(self._parts):
            count = part.stop - part.start
            plant = plant_of(self.settings.vehicle, count)
            cars = Cars(plant, np.zeros(count, CAR), rng_states[part], noise, fan_of(angles))
            out = Outcome._make(array[part] for array in self._out)
            self._shards.append(self._start(number, cars, tracks[part], self._actions[part], out))
        return self._out.observations.copy(), {}

    def step(self, actions: Any) -> tuple[Features, Any, Any, Any, dict[str, Any]]:
        if not self._shards:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if np.shape(actions) != self._actions.shape or not np.isfinite(actions).all():
            raise InputError(f"actions must be finite, and of shape {self._actions.shape}")
        self._actions[:] = actions
        others = [self._pool.submit(self._step_some, n) for n in range(1, self._threads)]
        self._step_some(0)
        for other in others:
            other.result()
        out, infos = self._out, {}
        ended = out.terminated | out.truncated
        if ended.any():
            infos = {"final_obs": out.final_observations.copy(), "is_success": out.successes.copy()}
            infos |= dict(zip(EPISODE_FIELDS, out.episodes.T.copy(), strict=True))
            infos |= {f"_{key}": ended for key in infos}
        flags = out.terminated.copy(), out.truncated.copy()
        return out.observations.copy(), out.rewards.copy(), *flags, infos

    def pose_of(self, index: int) -> Pose:
        cars, i = self._find(index)
        return Pose(*cars.plant.state[:3, i].tolist())

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self._draw(index) for index in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._pool.shutdown()

    def _split(self, threads: int) -> list[slice]:
        bounds = [self.num_envs * part // threads for part in range(threads + 1)]
        return [slice(*pair) for pair in pairwise(bounds)]

    def _start(
        self, number: int, cars: Cars, tracks: Indices, actions: Features, out: Outcome
    ) -> tuple[Cars, Callable[[int], None]]:
        """Resets one part of the cars. Returns them, and what steps them on so many tracks."""
        reset_cars(self.task, self.courses, tracks, cars, out.observations)
        step = compiled_for(step_cars, self.task, self.courses, 0, cars, actions, out)
        return cars, lambda count: step(self.task, self.courses, count, cars, actions, out)

    def _step_some(self, thread: int) -> None:
        count = len(self._shards)
        for _, step in self._shards[
            count * thread // self._threads : count * (thread + 1) // self._threads
        ]:
            step(self._tracks)

    def _find(self, index: int) -> tuple[Cars, int]:
        shard = next(n for n, part in enumerate(self._parts) if index < part.stop)
        return self._shards[shard][0], index - self._parts[shard].start

    def _draw(self, index: int) -> NDArray[np.uint8]:
        cars, i = self._find(index)
        courses, rays = self.courses, self.settings.sensors.rays
        first, length = courses.laps[cars.records[i]["track"]] / courses.route.spacing
        edges = courses.edges[
            courses.windows[int(first), 0] : courses.windows[int(first + length), 1]
        ]
        ranges = self._out.observations[index, : len(rays.angles_deg)].astype(float) ** 2
        return draw_race(self.pose_of(index), self.task.outline, edges, rays, ranges)


class RaceEnv(gymnasium.Env[Any, Any]):
    """A vector environment of one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012
    vector_env = RaceVectorEnv

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self._cars = self.vector_env(1, render_mode=render_mode, **settings)
        self.observation_space = self._cars.single_observation_space
        self.action_space = self._cars.single_action_space
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        super().reset(seed=seed)
        return self._cars.reset(seed=int(self.np_random.integers(2**62)))[0][0], {}

    def step(self, action: Any) -> tuple[Features, float, bool, bool, dict[str, Any]]:
        seen, rewards, terminated, truncated, infos = self._cars.step(np.asarray(action)[None])
        info = {key: infos[key][0].item() for key in (*EPISODE_FIELDS, "is_success") if infos}
        observation = infos.get("final_obs", seen)[0]
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def render(self) -> Any:
        return self.render_mode and self._cars.render()[0]

    def close(self) -> None:
        self._cars.close()


def _task_of(settings: RaceEnvSettings) -> Task:
    vehicle, varied, costs = settings.vehicle, settings.variation, settings.costs
    rays, motion = settings.sensors.rays, settings.sensors.motion
    return Task(
        ticks=to_ticks(settings.period_s),
        rays=len(rays.angles_deg),
        period=settings.period_s,
        steer_step=vehicle.steering.rate_rad_per_s * settings.period_s,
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
        crash_cost=costs.crash,
        touching_cost=costs.touching_per_m,
        touching_within=CONE_RADIUS_M + costs.clearance_m,
        steering_cost=costs.steering,
        pedal_cost=costs.pedal_change,
    )
