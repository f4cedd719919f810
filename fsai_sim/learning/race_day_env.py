"""`FsaiRace-v1`: racing under a race's conditions, from detected cones, and stopping at the flag."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from fsai_sim.controllers.policy.interface import Features
from fsai_sim.learning.race_day_kernel import Judging, step_cars
from fsai_sim.learning.race_day_sensing import (
    TRUTH_FEATURES,
    Senses,
    scratch_for_frames,
    sense_arrays,
)
from fsai_sim.learning.race_env import RaceEnv, RaceVectorEnv
from fsai_sim.learning.race_kernel import Cars, Outcome
from fsai_sim.learning.race_settings import RaceEnvSettings, race_env_settings
from fsai_sim.race.conditions import Conditions
from fsai_sim.sensors.cones import optics_of
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Indices
from fsai_sim.vehicle.blocks import BLOCK
from fsai_sim.vehicle.fleet import plant_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.spread import draw_vehicle

_REDRAW_STEPS = 1500
_NO_TRACKS = np.zeros(0, np.intp)


class _Group:
    """Cars that share one actual vehicle, but for the grip and mass that each episode draws."""

    def __init__(
        self, env: "RaceDayVectorEnv", conditions: Conditions, cars: Cars, *arrays: Any
    ) -> None:
        settings, self._rng = env.settings, np.random.default_rng(cars.rng_states[0])
        self._told = replace(settings.vehicle, model=conditions.model or settings.vehicle.model)
        self._conditions, spread = conditions, conditions.spread
        self.cars = cars._replace(plant=plant_of(self._drawn(), len(cars.records)))
        self._arrays, self._courses = arrays, env.courses
        self._task = env.task._replace(
            grip_spread=max(spread.grip, settings.variation.grip),
            mass_spread=max(spread.mass, settings.variation.mass),
        )
        costs, senses = settings.costs, _senses_of(settings, conditions, cars, self._rng)
        judging = Judging(costs.clearance_m, costs.stop_reward, settings.variation.retry_share)
        self._more = senses, judging, scratch_for_frames()
        example = self._task, self._courses, 0, self.cars, *arrays, *self._more, _NO_TRACKS
        self._step = compiled_for(step_cars, *example)
        self._steps = int(self._rng.integers(_REDRAW_STEPS))

    def step(self, tracks: int, start_on: Indices = _NO_TRACKS) -> None:
        self._steps += 1
        if self._steps % _REDRAW_STEPS == 0:  # or a policy would learn these few cars by heart
            drawn = plant_of(self._drawn(), 1)
            plant = self.cars.plant._replace(model=drawn.model, limits=drawn.limits)
            self.cars = self.cars._replace(plant=plant)
        given = self._task, self._courses, tracks, self.cars, *self._arrays, *self._more
        self._step(*given, start_on)

    def _drawn(self) -> Vehicle:
        spread = replace(self._conditions.spread, grip=0.0, mass=0.0)
        return draw_vehicle(self._told, spread, self._conditions.actual, self._rng)


def _senses_of(
    settings: RaceEnvSettings, conditions: Conditions, cars: Cars, rng: np.random.Generator
) -> Senses:
    cones, sensing = settings.sensors.cones, conditions.sensing
    frame_ticks, delay_ticks = max(round(cones.schedule.period), 1), cones.schedule.delay
    in_flight = math.ceil((delay_ticks + 100 * settings.period_s) / frame_ticks) + 1
    return Senses(
        optics_of(cones, sensing.occlusion),
        float(cones.false_per_frame),
        float(settings.sensors.motion.accelerometer_noise_mps2),
        frame_ticks,
        delay_ticks,
        sensing.true_side_slip,
        sensing.true_lane_rays,
        *sense_arrays(len(cars.records), in_flight, rng),
    )


class RaceDayVectorEnv(RaceVectorEnv):
    """Groups of cars take the `conditions` in turn."""

    @staticmethod
    def settings_from(given: Mapping[str, Any]) -> RaceEnvSettings:
        return race_env_settings({"version": 1, **given})

    @property
    def truth_features(self) -> int:
        return TRUTH_FEATURES if self.settings.truth_for_critic else 0

    def _split(self, threads: int) -> list[slice]:
        groups = max(math.ceil(self.num_envs / BLOCK), len(self.settings.conditions))
        bounds = np.linspace(0, self.num_envs, min(groups, self.num_envs) + 1).astype(int)
        return [slice(*bounds[n : n + 2].tolist()) for n in range(len(bounds) - 1)]

    def _start(
        self, number: int, cars: Cars, tracks: Indices, actions: Features, out: Outcome
    ) -> tuple[Cars, Callable[[int], None]]:
        conditions = self.settings.conditions
        group = _Group(self, conditions[number % len(conditions)], cars, actions, out)
        group.step(self._tracks, tracks)
        return group.cars, group.step


class RaceDayEnv(RaceEnv):
    vector_env = RaceDayVectorEnv
