"""`FsaiRace-v0`, as a vector environment and as a single one."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fsai_sim.controllers.policy.interface import ACTIONS
from fsai_sim.inputs.readings import Features
from fsai_sim.learning.racing.batch import RaceBatch
from fsai_sim.learning.racing.functions import RaceFunctions
from fsai_sim.learning.racing.info import totals_of
from fsai_sim.learning.racing.kernels.episodes import ANY_TRACK, GOES_ON
from fsai_sim.learning.racing.options import checked_options, chosen_starts
from fsai_sim.learning.racing.settings import OWN_FUNCTIONS, RaceEnvSettings, race_env_settings
from fsai_sim.learning.vector_infos import Infos, final_step, masked
from fsai_sim.support.errors import InputError, unknown_name
from fsai_sim.support.geometry import Pose
from fsai_sim.support.kernel_random import new_rng_states
from fsai_sim.support.settings import without

_MAX_FEATURE = 100.0
_Step = tuple[Features, Any, Any, Any, Infos]
_OneStep = tuple[Features, float, bool, bool, Infos]


class RaceVectorEnv(VectorEnv[Any, Any, Any]):
    """By default an episode is one lap, and the next starts within the step that ends it."""

    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 25,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }
    batch_class = RaceBatch

    def __init__(
        self,
        num_envs: int = 1,
        threads: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **settings: Any,
    ) -> None:
        callables = {key: settings[key] for key in OWN_FUNCTIONS if callable(settings.get(key))}
        self.settings = chosen = self.settings_from(without(settings, *callables))
        self.num_envs, self.render_mode, self._mode = num_envs, render_mode, _mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        own = RaceFunctions(chosen, callables)
        self._own = own if own.is_needed else None
        in_kernel = self._mode == AutoresetMode.SAME_STEP and not self._own
        self._batch = batch = self.batch_class(chosen, num_envs, threads, in_kernel)
        self._ended: NDArray[np.bool_] | None = None  # cars that wait to start; None before a reset
        self.interface = self._own.attach(batch) if self._own else chosen.interface
        self.truth_features = batch.truth_features

        bound = np.inf if self.interface.own_observation else _MAX_FEATURE
        features = self.interface.features + self.truth_features
        self.single_observation_space = Box(-bound, bound, (features,), np.float32)
        self.single_action_space = Box(-1, 1, (ACTIONS,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @staticmethod
    def settings_from(given: Mapping[str, Any]) -> RaceEnvSettings:
        if given.get("version"):
            raise InputError("version: FsaiRace-v1 and -v2 are environments of their own")
        return race_env_settings(given)

    def limit_tracks(self, sets: int) -> None:
        """For a curriculum: later episodes are on the first so many sets of tracks."""
        self._batch.tracks = sum(chosen.count for chosen in self.settings.tracks[: max(sets, 1)])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, Infos]:
        """Cars are dealt to the tracks in turn, from a random one."""
        batch, count = self._batch, self.num_envs
        given = checked_options(options or {}, count, len(batch.courses.laps))
        chosen = given.get("reset_mask", np.ones(count)) > 0
        super().reset(seed=seed)
        stream = int(self.np_random.integers(2**62))
        tracks = given.get("track", (stream + np.arange(count)) % batch.tracks).astype(np.intp)
        starts = chosen_starts(given, batch.courses, tracks, batch.task.wheelbase)
        if chosen.all():
            batch.renew(stream)
            self._ended = ~chosen
        elif self._ended is None:
            raise gymnasium.error.ResetNeeded("reset all the cars before some of them")
        else:
            batch.rng_states[chosen] = new_rng_states(stream, count)[chosen]
            self._ended = self._ended & ~chosen
        batch.starts[chosen] = starts[chosen]
        for field, key in ("laps", "laps"), ("ends_at_edge", "end_at_edge"):
            values = given.get(key, np.full(count, getattr(self.settings, key)))
            batch.records[field][chosen] = values[chosen]
        batch.start(np.where(chosen, tracks, GOES_ON))
        return self._observe(), masked(self._own.reset_info() if self._own else {}, chosen)

    def step(self, actions: Any) -> _Step:
        batch, out = self._batch, self._batch.out
        if self._ended is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if np.shape(actions) != batch.actions.shape or not np.isfinite(actions).all():
            raise InputError(f"actions must be finite, and of shape {batch.actions.shape}")
        batch.actions[:] = actions
        if not batch.task.restarts:
            return self._step_and_judge(self._ended)
        batch.step()
        infos = {}
        if (ended := out.terminated | out.truncated).any():
            last = self._final_info()
            infos = masked(last, ended) | final_step(out.final_observations.copy(), last, ended)
        flags = out.terminated.copy(), out.truncated.copy()
        return out.observations.copy(), out.rewards.copy(), *flags, infos

    def step_one(self, action: Any) -> _OneStep:
        """`step` for a single car. In the usual case it avoids numpy's calls, which cost most."""
        batch, out, action = self._batch, self._batch.out, np.asarray(action)
        is_usual = batch.task.restarts and self._ended is not None and action.shape == (ACTIONS,)
        if not (is_usual and math.isfinite(sum(action.tolist()))):
            seen, rewards, terminated, truncated, infos = self.step(action[None])
            verdict = rewards.item(), terminated.item(), truncated.item()
            return infos.get("final_obs", seen)[0], *verdict, _of_first_car(infos)
        batch.actions[0] = action
        batch.step()
        verdict = out.rewards.item(), out.terminated.item(), out.truncated.item()
        if verdict[1] or verdict[2]:
            return out.final_observations[0].copy(), *verdict, _of_first_car(self._final_info())
        return out.observations[0].copy(), *verdict, {}

    def pose_of(self, index: int) -> Pose:
        return self._batch.pose_of(index)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self._batch.draw(index) for index in range(self.num_envs))

    def close_extras(self, **_: Any) -> None:
        self._batch.close()

    def _step_and_judge(self, waiting: NDArray[np.bool_]) -> _Step:
        """The kernel leaves an ended episode as it is, for a user's functions or a later start."""
        batch, out, own = self._batch, self._batch.out, self._own
        if self._mode == AutoresetMode.DISABLED and waiting.any():
            raise gymnasium.error.ResetNeeded("reset the cars that ended, with options' reset_mask")
        before, succeeded = batch.records["progress"].copy(), out.successes.copy()
        batch.step()
        if waiting.any():
            out.successes[waiting] = succeeded[waiting]  # a failure may be tried again
            batch.start(np.where(waiting, ANY_TRACK, GOES_ON))
            for array in (before, out.rewards, out.terminated, out.truncated, out.successes):
                array[waiting] = 0
        seen, info = own.judge(before, waiting) if own else (out.observations.copy(), {})
        verdict = out.rewards.copy(), out.terminated.copy(), out.truncated.copy()
        infos, ended = masked(info, np.ones_like(waiting)), out.terminated | out.truncated
        if ended.any():
            last = totals_of(batch.records) | info | {"is_success": out.successes.copy()}
            infos = masked(last, ended) | infos
            if self._mode == AutoresetMode.SAME_STEP:
                infos |= final_step(seen, last, ended)
                batch.start(np.where(ended, ANY_TRACK, GOES_ON))
                seen = self._observe()
        self._ended = ended & (self._mode != AutoresetMode.SAME_STEP)
        return seen, *verdict, infos

    def _final_info(self) -> Infos:
        out = self._batch.out
        return totals_of(out.final_records) | {"is_success": out.successes.copy()}

    def _observe(self) -> Features:
        return self._own.observe() if self._own else self._batch.out.observations.copy()


class RaceEnv(gymnasium.Env[Any, Any]):
    """A vector environment of one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012
    vector_env = RaceVectorEnv

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if "autoreset_mode" in settings:
            raise InputError("autoreset_mode is for a vector environment")
        self._cars = self.vector_env(1, render_mode=render_mode, **settings)
        self.observation_space = self._cars.single_observation_space
        self.action_space = self._cars.single_action_space
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Features, Infos]:
        super().reset(seed=seed)
        seen, infos = self._cars.reset(seed=int(self.np_random.integers(2**62)), options=options)
        return seen[0], _of_first_car(infos)

    def step(self, action: Any) -> _OneStep:
        return self._cars.step_one(action)

    def render(self) -> Any:
        return self.render_mode and self._cars.render()[0]

    def close(self) -> None:
        self._cars.close()


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(given)
    except ValueError:
        raise unknown_name("autoreset_mode", given, [m.value for m in AutoresetMode]) from None


def _of_first_car(infos: Infos) -> Infos:
    return {k: v[0].item() for k, v in infos.items() if not k.startswith(("_", "final_"))}
