"""Training to race: each set of tracks is a stage, and the test is a lap of unseen ones."""

import numpy as np

from fsai_sim.learning.race_day_env import RaceDayVectorEnv
from fsai_sim.learning.race_env import RaceVectorEnv
from fsai_sim.learning.race_settings import race_env_settings
from fsai_sim.learning.task import Actor
from fsai_sim.support.settings import Tree, merge, to_tree

_UNSEEN_SEEDS = 2**40
_UNSEEN_TRACKS = 50  # of each set, at most
_NOMINAL = {"grip": 0, "mass": 0, "command_delay_s": 0, "ray_delay_s": 0, "start_anywhere": False}


class RaceTask:
    def __init__(self, settings: Tree, cars: int, threads: int) -> None:
        chosen = race_env_settings(settings, "env")
        kind = RaceDayVectorEnv if chosen.version else RaceVectorEnv
        self.env = kind(cars, threads, **settings)
        self.interface, self.stages = chosen.interface, len(chosen.tracks)
        unseen = [
            to_tree(each)
            | {
                "first_seed": each.first_seed + _UNSEEN_SEEDS,
                "count": min(each.count, _UNSEEN_TRACKS),
            }
            for each in chosen.tracks
        ]
        test = merge(settings, {"tracks": unseen, "variation": _NOMINAL})
        self._test = kind(sum(each["count"] for each in unseen), 1, **test)

    def enter_stage(self, stage: int) -> None:
        self.env.limit_tracks(stage + 1)

    def evaluate(self, actor: Actor) -> dict[str, float]:
        observations, _ = self._test.reset(seed=0)
        keys = "is_success", "touching_m", "return", "progress_m", "seconds"
        laps = np.full((len(keys), self._test.num_envs), np.nan)
        while (running := np.isnan(laps[0])).any():
            observations, _, terminated, truncated, infos = self._test.step(actor(observations))
            if (ended := running & (terminated | truncated)).any():
                laps[:, ended] = [infos[key][ended] for key in keys]
        finished, touching, returns, progress, seconds = laps
        return {
            "finished": float(finished.mean()),
            "untouched": float(np.mean(finished * (touching == 0))),
            "speed_mps": float(progress.sum() / seconds.sum()),
            "score": float(finished.mean() * returns.sum() / seconds.sum()),
        }
