"""Applies a user's own termination, reward and observation to a batch of cars, in that order."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fsai_sim.controllers.policy.interface import RaceInterface
from fsai_sim.controllers.policy.own_function import OBSERVABLE, OwnCallable, OwnFunction
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.batch import RaceBatch
from fsai_sim.learning.racing.info import Describer
from fsai_sim.learning.racing.settings import OWN_FUNCTIONS, RaceEnvSettings
from fsai_sim.learning.vector_infos import Infos
from fsai_sim.support.geometry import Floats


class RaceFunctions:
    def __init__(self, settings: RaceEnvSettings, callables: Mapping[str, OwnCallable]) -> None:
        given = {key: callables.get(key, getattr(settings, key)) for key in OWN_FUNCTIONS}
        own = {key: OwnFunction(key, each) for key, each in given.items() if each is not None}
        self._reward, self._termination, self._observation = map(own.get, OWN_FUNCTIONS)
        self._tells = bool(own) if settings.step_info is None else settings.step_info
        self.is_needed = bool(own) or self._tells
        self._built_in = settings.interface.features
        self._width: int | None = None

    def attach(self, batch: RaceBatch) -> RaceInterface:
        """Gives what a policy sees, for which an observation function is tried once."""
        self._batch, self._describer = batch, Describer(batch.task, batch.courses, batch.records)
        if not self._observation:
            return batch.settings.interface
        batch.renew(0)
        batch.start(np.zeros(batch.count, np.intp))
        self._width = self.observe().shape[1] - batch.truth_features
        return batch.settings.interface.with_own_observation(self._observation.name, self._width)

    def reset_info(self) -> Infos:
        return self._describe() | {"gain_m": np.zeros(self._batch.count)} if self._tells else {}

    def observe(self, info: Infos | None = None) -> Features:
        seen = self._batch.out.observations
        if not self._observation:
            return seen.copy()
        info = info or self._describe()
        given = {key: info[key].copy() for key in OBSERVABLE}
        given["observation"] = seen[:, : self._built_in].copy()
        return np.hstack([self._observation.rows(given, self._width), seen[:, self._built_in :]])

    def judge(self, before: Floats, started: NDArray[np.bool_]) -> tuple[Features, Infos]:
        """Amends the step's outcome, but for cars that it `started`. `before` is the progress."""
        batch, out, info = self._batch, self._batch.out, self._describe()
        info["gain_m"] = info["progress_m"] - before
        if self._termination:
            out.terminated[self._termination.values(self._with_step(info), bool) & ~started] = True
        if self._reward:
            rewards = self._reward.values(self._with_step(info)) * ~started
            batch.records["reward_sum"] += rewards - out.rewards
            out.rewards[:], info["return"] = rewards, batch.records["reward_sum"].copy()
        return self.observe(info), info if self._tells else {}

    def _describe(self) -> Infos:
        return self._describer.describe(self._batch.states)

    def _with_step(self, info: Infos) -> Infos:
        """Copies, which a function may change."""
        out = self._batch.out
        step: Infos = {
            "observation": out.observations[:, : self._built_in],
            "action": self._batch.actions,
            "reward": out.rewards,
            "terminated": out.terminated,
            "truncated": out.truncated,
            "is_success": out.successes,
        }
        return {key: array.copy() for key, array in (info | step).items()}
