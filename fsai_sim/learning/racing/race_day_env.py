"""`FsaiRace-v1` and `-v2`: racing under a race's conditions, from detected cones, to a stop."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.batch import RaceBatch, Shard, task_of
from fsai_sim.learning.racing.env import RaceEnv, RaceVectorEnv
from fsai_sim.learning.racing.kernels.episodes import Cars, Outcome
from fsai_sim.learning.racing.kernels.race_day_sensing import (
    TRUTH_FEATURES,
    senses_of,
    with_new_errors,
)
from fsai_sim.learning.racing.kernels.race_day_step import Judging, step_cars
from fsai_sim.learning.racing.settings import RaceEnvSettings, race_env_settings
from fsai_sim.support.geometry import Indices
from fsai_sim.vehicle.blocks import BLOCK
from fsai_sim.vehicle.fleet import plant_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.spread import draw_vehicle

_REDRAW_STEPS = 1500


class _Group:
    """Cars that share one actual vehicle and its sensors' errors, but for their grip and mass."""

    def __init__(self, batch: RaceBatch, number: int, cars: Cars, *arrays: Any) -> None:
        settings, self._rng = batch.settings, np.random.default_rng(cars.rng_states[0])
        if (family := settings.family) and self._rng.random() < family.share:
            settings = replace(settings, vehicle=family.draw(settings.vehicle, self._rng))
        conditions = settings.conditions[number % len(settings.conditions)]
        self._told = replace(settings.vehicle, model=conditions.model or settings.vehicle.model)
        self._conditions, spread = conditions, conditions.spread
        self.cars = cars._replace(plant=plant_of(self._drawn(), len(cars.records)))
        task = task_of(settings, batch.task.restarts)._replace(
            grip_spread=max(spread.grip, settings.variation.grip),
            mass_spread=max(spread.mass, settings.variation.mass),
        )
        self._settings, self._arrays = settings, arrays
        self._senses = senses_of(settings, conditions, len(cars.records), self._rng)
        costs = settings.costs
        self._judging = Judging(costs.clearance_m, costs.stop_reward, settings.truth_for_critic)
        self._bind = partial(batch.bind, number, step_cars, task, batch.courses)
        self._step = self._bind(self.cars, *arrays, self._senses, self._judging)
        self._steps = 1 + int(self._rng.integers(_REDRAW_STEPS))

    def run(self, tracks: int, start_on: Indices) -> None:
        is_step = not len(start_on)
        self._steps += is_step
        # Or a policy would learn these few cars by heart.
        if is_step and self._steps % _REDRAW_STEPS == 0:
            drawn = plant_of(self._drawn(), 1)
            plant = self.cars.plant._replace(model=drawn.model, limits=drawn.limits)
            self.cars = self.cars._replace(plant=plant)
            senses = with_new_errors(self._senses, self._settings, self._conditions, self._rng)
            self._step = self._bind(self.cars, *self._arrays, senses, self._judging)
        self._step(tracks, start_on)

    def _drawn(self) -> Vehicle:
        spread = replace(self._conditions.spread, grip=0.0, mass=0.0)
        return draw_vehicle(self._told, spread, self._conditions.actual, self._rng)


class RaceDayBatch(RaceBatch):
    """Groups of cars take the `conditions` in turn."""

    @property
    def truth_features(self) -> int:
        return TRUTH_FEATURES if self.settings.truth_for_critic else 0

    def _split(self) -> list[slice]:
        groups = max(math.ceil(self.count / BLOCK), len(self.settings.conditions))
        bounds = np.linspace(0, self.count, min(groups, self.count) + 1).astype(int)
        return [slice(*bounds[n : n + 2].tolist()) for n in range(len(bounds) - 1)]

    def _shard(self, number: int, cars: Cars, actions: Features, out: Outcome) -> Shard:
        group = _Group(self, number, cars, actions, out)
        return group.cars, group.run


class RaceDayVectorEnv(RaceVectorEnv):
    batch_class = RaceDayBatch

    @staticmethod
    def settings_from(given: Mapping[str, Any]) -> RaceEnvSettings:
        return race_env_settings({"version": 1, **given})


class RaceDayEnv(RaceEnv):
    vector_env = RaceDayVectorEnv


class AnyCarVectorEnv(RaceDayVectorEnv):
    @staticmethod
    def settings_from(given: Mapping[str, Any]) -> RaceEnvSettings:
        return race_env_settings({"version": 2, **given})


class AnyCarEnv(RaceEnv):
    vector_env = AnyCarVectorEnv
