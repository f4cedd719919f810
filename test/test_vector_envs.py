"""Gymnasium's contract, for every vector environment in each of its autoreset modes."""

from copy import deepcopy
from functools import partial

import numpy as np
import own_functions
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList

from fsai_sim.learning.city_env import CityVectorEnv
from fsai_sim.learning.racing.env import RaceVectorEnv
from fsai_sim.learning.racing.race_day_env import RaceDayVectorEnv
from fsai_sim.sim.city.generator import load_layout
from fsai_sim.sim.city.settings import world_settings
from fsai_sim.sim.city.world import Town
from fsai_sim.support.errors import InputError

CARS, ONE = 6, [{"track": "competition:5", "count": 1}]


def city(preset):
    return CityVectorEnv(world_settings({"preset": preset}), [Town(load_layout("loop"), CARS)])


ENVS = {f"city-{preset}": partial(city, preset) for preset in ("default", "thesis")} | {
    f"{kind.__name__}-{mode.value}-{name}": partial(
        kind, CARS, tracks=ONE, autoreset_mode=mode, **settings
    )
    for kind in (RaceVectorEnv, RaceDayVectorEnv)
    for mode in AutoresetMode
    for name, settings in {"plain": {}, "own": {"observation": own_functions.on_the_lane}}.items()
}


def full_lock(env):
    """Flat out, so that episodes are short."""
    if isinstance(env, CityVectorEnv):
        return np.ones((CARS, 1), np.float32), np.zeros(CARS, np.int64)
    return np.ones((CARS, 2), np.float32)


@pytest.mark.parametrize("name", ENVS)
def test_the_contract_of_the_autoreset_mode(name):
    env = DictInfoToList(ENVS[name]())
    mode, actions = env.metadata["autoreset_mode"], full_lock(env.unwrapped)
    assert actions in env.action_space
    with pytest.raises(ResetNeeded):
        env.step(actions)
    env.reset(seed=0)
    returns, waiting, episodes, steps, copies = np.zeros(CARS), np.zeros(CARS, bool), 0, [], []
    for _ in range(150):
        seen, rewards, terminated, truncated, infos = step = env.step(actions)
        steps.append(step)
        copies.append(deepcopy(step))
        ended, returns = terminated | truncated, returns + rewards
        assert seen in env.observation_space
        assert (ended.dtype, ended.shape, rewards.shape) == (bool, (CARS,), (CARS,))
        assert not np.logical_or(rewards, ended)[waiting].any()
        for car, info in enumerate(infos):
            has_restarted = ended[car] and mode is AutoresetMode.SAME_STEP
            assert ("final_obs" in info, "final_info" in info) == (has_restarted, has_restarted)
            if has_restarted:
                assert info["final_obs"] in env.single_observation_space
                assert not np.array_equal(info["final_obs"], seen[car])
            if ended[car]:
                last = info["final_info"] if has_restarted else info
                assert last["return"] == pytest.approx(returns[car], rel=1e-4, abs=1e-4)
                assert not last["is_success"]
        returns[ended], episodes = 0, episodes + ended.sum()
        waiting = ended & (mode is AutoresetMode.NEXT_STEP)
        if mode is AutoresetMode.DISABLED and ended.any():
            after = env.reset(options={"reset_mask": ended})[0]
            assert (after != seen).any(axis=1).tolist() == ended.tolist()
    assert episodes >= CARS
    assert data_equivalence(steps, copies, exact=True)  # no later step wrote into an earlier one
    env.reset(seed=0)
    assert data_equivalence(env.step(actions), steps[0], exact=True)


def test_the_city_refuses_a_mask_that_it_would_ignore():
    with pytest.raises(InputError, match="reset_mask"):
        city("default").reset(options={"reset_mask": np.arange(CARS) == 0})
