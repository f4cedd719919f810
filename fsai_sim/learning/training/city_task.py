"""Training to cross a city: each stage is a mix of towns, and the test is on unseen ones."""

import itertools
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np

from fsai_sim.learning.city_env import CityVectorEnv
from fsai_sim.sim.city.generator import TownSettings, load_layout
from fsai_sim.sim.city.settings import world_settings
from fsai_sim.sim.city.tally import Tally
from fsai_sim.sim.city.world import Town
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, Tree, to_tree, validate, within

_TRAINING_SEEDS, _UNSEEN_SEEDS = 2**40, 2**41  # far from those that people run
_TEST_TOWNS, _TEST_CARS, _TEST_S = 12, 20, 150.0


class Place(Settings, frozen=True):
    layout: str
    cars: Annotated[int, within(1, 10_000)]
    town: TownSettings = TownSettings()


_Stage = Annotated[list[Place], msgspec.Meta(min_length=1)]
_Stages = Annotated[list[_Stage], msgspec.Meta(min_length=1)]


class CityTask:
    def __init__(self, settings: Tree, cars: int) -> None:
        given = dict(settings)
        stages: list[list[Place]] = validate(given.pop("stages", None), _Stages, "env.stages")
        filtered = validate(given.pop("safety_filter", False), bool, "env.safety_filter")
        chosen = world_settings(given, "env")
        self._towns = [_towns_of(stage, cars) for stage in stages]
        self.env = CityVectorEnv(chosen, self._towns[0], filtered)
        self.interface, self.stages = chosen.interface, len(stages)
        # Under the rules of `fsai city`, whatever those of the training are.
        rules = world_settings(
            {key: to_tree(chosen)[key] for key in ("vehicle", "period_s", "sensor")}
        )
        unseen = [load_layout("random", _UNSEEN_SEEDS + n, _TEST_CARS) for n in range(_TEST_TOWNS)]
        self._test = CityVectorEnv(rules, [Town(layout, _TEST_CARS) for layout in unseen], filtered)

    def enter_stage(self, stage: int) -> None:
        self.env.move_to(self._towns[stage])

    def evaluate(self, actor: Callable[[Any], Any]) -> dict[str, float]:
        world, tally = self._test.world, Tally(self._test.world.settings.vehicle)
        observations, _ = self._test.reset(seed=0)
        for _ in range(round(_TEST_S / world.settings.period_s)):
            observations = self._test.step(actor(observations))[0]
            tally.add(world.verdict.trips)
        ended = max(tally.ended, 1)
        shares = {key: count / ended for key, count in tally.counts.items()}
        pace = tally.metres / max(tally.seconds, 1.0)
        score = shares["trips"] + 0.02 * float(np.log1p(pace))
        return {"completed": shares.pop("trips"), **shares, "speed_mps": pace, "score": score}


def _towns_of(stage: list[Place], cars: int) -> list[Town]:
    """Its places in turn, until every car has one."""
    towns, fixed = [], {p: load_layout(p.layout, 0, p.cars, p.town) for p in stage}
    for number, place in enumerate(itertools.cycle(stage)):
        layout = fixed[place]
        if place.layout == "random":
            layout = load_layout("random", _TRAINING_SEEDS + number, place.cars, place.town)
        towns.append(Town(layout, min(place.cars, cars)))
        if (cars := cars - place.cars) <= 0:
            return towns
    raise InputError("env.stages: a stage needs a place")
