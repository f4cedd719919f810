"""Training to race: each set of tracks is a stage, and the test is a lap of unseen ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsai_sim.learning.racing.env import RaceVectorEnv
from fsai_sim.learning.racing.race_day_env import RaceDayVectorEnv
from fsai_sim.learning.racing.settings import TrackSet, race_env_settings
from fsai_sim.support.settings import Tree, merge, to_tree
from fsai_sim.track.lane_rules import TRAINING_STUCK_S
from fsai_sim.track.sources import is_generated

_UNSEEN_SEEDS = 2**40
_UNSEEN_TRACKS = 50  # of each set, at most
_FAMILY_TEST_CARS = 1024  # 16 groups, each with a car of its own
_NOMINAL = {"grip": 0, "mass": 0, "command_delay_s": 0, "ray_delay_s": 0, "start_anywhere": False}


class RaceTask:
    def __init__(self, settings: Tree, cars: int, threads: int) -> None:
        chosen = race_env_settings(settings, "env")
        kind = RaceDayVectorEnv if chosen.version else RaceVectorEnv
        settings = merge(settings, {"step_info": False})  # the trainer's curves are of episodes
        self.env = kind(cars, threads, **settings)
        self.interface, self.stages = self.env.interface, len(chosen.tracks)
        self.draws_cars = chosen.family is not None  # at each reset
        self._has_own_reward = chosen.reward is not None
        unseen = [unseen_tracks(each) for each in chosen.tracks]
        # Or the test of a car that stands still might never end.
        rules = {"variation": _NOMINAL, "stuck_s": min(chosen.stuck_s, TRAINING_STUCK_S)}
        test = merge(settings, {"tracks": unseen, **rules})
        count = sum(each["count"] for each in unseen)
        self._test = kind(max(count, _FAMILY_TEST_CARS * self.draws_cars), 1, **test)

    def enter_stage(self, stage: int) -> None:
        self.env.limit_tracks(stage + 1)

    def evaluate(self, actor: Callable[[Any], Any]) -> dict[str, float]:
        observations, _ = self._test.reset(seed=0)
        keys = "is_success", "touching_m", "return", "progress_m", "seconds"
        laps = np.full((len(keys), self._test.num_envs), np.nan)
        while (running := np.isnan(laps[0])).any():
            observations, _, terminated, truncated, infos = self._test.step(actor(observations))
            if (ended := running & (terminated | truncated)).any():
                laps[:, ended] = [infos[key][ended] for key in keys]
        finished, touching, returns, progress, seconds = laps
        pace = finished.mean() * returns.sum() / seconds.sum()
        return {
            "finished": float(finished.mean()),
            "untouched": float(np.mean(finished * (touching == 0))),
            "speed_mps": float(progress.sum() / seconds.sum()),
            # A user's reward may be negative, or paid by the second: only its sum is sure to rank.
            "score": float(returns.mean() if self._has_own_reward else pace),
        }


def unseen_tracks(trained: TrackSet) -> Tree:
    """Other seeds of the same generator. For a file, those of `competition` stand in."""
    if not is_generated(trained.track):
        trained = TrackSet("competition")
    generator, is_one_track, _ = trained.track.partition(":")
    count = TrackSet().count if is_one_track else min(trained.count, _UNSEEN_TRACKS)
    first_seed = (trained.first_seed + _UNSEEN_SEEDS) % 2**62
    return to_tree(trained) | {"track": generator, "first_seed": first_seed, "count": count}
