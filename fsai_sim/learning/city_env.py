"""The city for PettingZoo, and as a vector environment in which every car is one row."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete, Tuple
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pettingzoo import ParallelEnv

from fsai_sim.inputs.readings import Features
from fsai_sim.learning.vector_infos import final_step, masked
from fsai_sim.sim.city.cars import ARRIVED
from fsai_sim.sim.city.generator import TownSettings, load_layout
from fsai_sim.sim.city.settings import FORWARD, IDLE, REVERSE, WorldSettings, world_settings
from fsai_sim.sim.city.trips import EPISODE_FIELDS, Verdict
from fsai_sim.sim.city.world import Town, World
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import validate

_MAX_FEATURE = 1000.0


def _spaces(settings: WorldSettings) -> tuple[Box, Any]:
    seen = Box(-_MAX_FEATURE, _MAX_FEATURE, (settings.sensor.features,), np.float32)
    return seen, Tuple([Box(-1, 1, (1,), np.float32), Discrete(REVERSE + 1)])


def _play(world: World, steering: Any, choices: Any) -> Verdict:
    count, steering, choices = len(world.cars), np.ravel(steering), np.ravel(choices)
    known = (choices == FORWARD) | (choices == IDLE) | (choices == REVERSE)
    valid = np.isfinite(steering).all() and known.all()
    if not valid or not len(steering) == len(choices) == count:
        raise InputError("each car's action is a finite steering value and a choice of 0, 1 or 2")
    world.act(steering, choices)
    world.roll(world.ticks)
    verdict = world.judge()
    world.sense(world.everyone)
    return verdict


class CityVectorEnv(VectorEnv[Any, Any, Any]):
    """A car whose episode ends starts the next within the same step."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.SAME_STEP
    }

    def __init__(
        self, settings: WorldSettings, towns: Sequence[Town], safety_filter: bool = False
    ) -> None:
        self.world = World(settings, towns, safety_filter)
        self.num_envs = len(self.world.everyone)
        self.single_observation_space, self.single_action_space = _spaces(settings)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def move_to(self, towns: Sequence[Town]) -> None:
        """For a curriculum. They must hold as many cars as before."""
        self.world = World(self.world.settings, towns, self.world.filter is not None)
        self.reset()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, dict[str, Any]]:
        if options:
            raise InputError(f"options: the city takes none, but got {', '.join(options)}")
        super().reset(seed=seed)
        return self.world.reset(int(self.np_random.integers(2**62))).copy(), {}

    def step(self, actions: Any) -> tuple[Features, Any, Any, Any, dict[str, Any]]:
        if not hasattr(self.world, "cars"):
            raise ResetNeeded("call reset() before step()")
        rewards, terminated, truncated, trips, episodes = _play(self.world, *actions)
        verdict = rewards.copy(), terminated.copy(), truncated.copy()
        success = {"is_success": trips[:, 0] == ARRIVED}
        infos = masked(success, trips[:, 0] != 0)  # of a trip, and an episode may have several
        if (ended := terminated | truncated).any():
            totals = dict(zip(EPISODE_FIELDS, episodes.T.copy(), strict=True))
            infos |= masked(totals, ended)
            infos |= final_step(self.world.features.copy(), totals | success, ended)
        return self.world.sense(self.world.renew()).copy(), *verdict, infos


class CityEnv(ParallelEnv):  # type: ignore[misc]
    """A car leaves the road when its episode ends."""

    metadata: ClassVar[dict[str, Any]] = {"name": "fsai_city_v0", "render_modes": []}

    def __init__(
        self,
        cars: int = 20,
        layout: str = "random:0",
        town: Any = None,
        safety_filter: bool = False,
        **settings: Any,
    ) -> None:
        if cars < 1:
            raise InputError("cars: there must be at least one")
        chosen = world_settings(settings)
        roads = load_layout(layout, 0, cars, validate(town or {}, TownSettings, "town"))
        self.world, self.render_mode = World(chosen, [Town(roads, cars)], safety_filter), None
        self.possible_agents = [f"car_{number}" for number in range(cars)]
        self.agents: list[str] = []
        self._numbers = {agent: number for number, agent in enumerate(self.possible_agents)}
        self._spaces = {agent: _spaces(chosen) for agent in self.possible_agents}
        self._rng = np_random()[0]

    def observation_space(self, agent: str) -> Box:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Any:
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        self._rng = self._rng if seed is None else np_random(seed)[0]
        self.agents = list(self.possible_agents)
        features = self.world.reset(int(self._rng.integers(2**62))).copy()
        return self._by_agent(features), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        if not self.agents:
            raise ResetNeeded("no car is on the road: call reset()")
        steering, choices = np.zeros((2, len(self.possible_agents)))
        for agent in self.agents:
            if agent not in actions:
                raise InputError(f"there is no action for {agent}")
            steer, choices[self._numbers[agent]] = actions[agent]
            steering[self._numbers[agent]] = np.ravel(steer)[0]
        rewards, terminated, truncated, _, episodes = _play(self.world, steering, choices)
        ended = terminated | truncated
        infos = [
            dict(zip(EPISODE_FIELDS, totals.tolist(), strict=True)) if over else {}
            for totals, over in zip(episodes, ended, strict=True)
        ]
        flags = rewards.tolist(), terminated.tolist(), truncated.tolist()
        answer: Any = tuple(map(self._by_agent, (self.world.features.copy(), *flags, infos)))
        self.world.remove(ended)
        self.agents = [agent for agent in self.agents if not ended[self._numbers[agent]]]
        return answer

    def _by_agent(self, values: Any) -> dict[str, Any]:
        return {agent: values[self._numbers[agent]] for agent in self.agents}
