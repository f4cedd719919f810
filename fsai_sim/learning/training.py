"""A training run: rounds of PPO, a curriculum, evaluations, curves and checkpoints."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from fsai_sim.learning.city_task import CityTask
from fsai_sim.learning.export import onnx_bytes
from fsai_sim.learning.ppo import Ppo
from fsai_sim.learning.race_task import RaceTask
from fsai_sim.learning.task import Task
from fsai_sim.learning.training_folder import Standing, TrainingFolder
from fsai_sim.learning.training_settings import TrainingSettings, load_training
from fsai_sim.support.files import write_whole
from fsai_sim.support.settings import to_tree
from fsai_sim.support.startup import core_count

_WINDOW = 1000  # episodes, for the curves and the curriculum
_MIN_RATE = 0.02  # of the learning rate


def make_task(settings: TrainingSettings) -> Task:
    if settings.task == "city":
        return CityTask(settings.env, settings.cars)
    return RaceTask(settings.env, settings.cars, settings.threads or core_count())


class Training:
    def __init__(self, settings: TrainingSettings, folder: TrainingFolder, resume: bool) -> None:
        began = time.monotonic()
        self._settings, self._folder = settings, folder
        self._task = make_task(settings)
        self.ppo = Ppo(
            self._task.env, settings.ppo, settings.seed, settings.threads or core_count()
        )
        self.standing = folder.restore(self.ppo) if resume else Standing()
        if resume and load_training(settings.task, folder.config, []).env != settings.env:
            self.standing.best_score = -math.inf  # scores in another environment do not compare
        folder.claim(force=True)
        if not resume:
            folder.clear()
        folder.write_config(settings)
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._enter_stage(self.standing.stage)
        self.ppo.restart(settings.seed + self.standing.steps)
        self._clock_zero = began - self.standing.seconds

    @property
    def done(self) -> float:
        """The share of the run, by steps or by time."""
        minutes, standing = self._settings.minutes, self.standing
        by_time = standing.seconds / (60 * minutes) if minutes else 0.0
        return min(max(standing.steps / self._settings.steps, by_time), 1.0)

    def run(self, on_round: Callable[[], bool]) -> None:
        """`on_round` says whether to stop early. Either way, a checkpoint ends the run."""
        standing, saved_at = self.standing, time.monotonic()
        # The purge drops what a killed run logged after its last checkpoint.
        with SummaryWriter(
            self._folder.path, purge_step=standing.steps + 1, flush_secs=10
        ) as board:
            while self.done < 1:
                before = int(self.done * self._settings.evaluations)
                figures = self._round()
                if int(self.done * self._settings.evaluations) > before:
                    figures |= self._evaluate(figures)
                for name, value in figures.items():
                    board.add_scalar(name, value, standing.steps)
                if time.monotonic() - saved_at >= self._settings.checkpoint_s:
                    self._folder.save(self.ppo, standing)
                    saved_at = time.monotonic()
                if on_round():
                    break
        self._folder.save(self.ppo, standing)

    def _round(self) -> dict[str, float]:
        standing = self.standing
        episodes, losses = self.ppo.improve(max(1 - self.done, _MIN_RATE))
        standing.steps += self.ppo.steps_a_round
        standing.seconds = time.monotonic() - self._clock_zero
        for key, values in episodes.items():
            self._recent[key].extend(values)
        figures = {f"episode/{key}": float(np.mean(v)) for key, v in self._recent.items() if v}
        figures |= {f"ppo/{key}": value for key, value in losses.items()}
        successes = self._recent["is_success"]
        passed = len(successes) == _WINDOW and np.mean(successes) >= self._settings.advance_at
        if passed and standing.stage + 1 < self._task.stages:
            self._enter_stage(standing.stage + 1)
        return figures | {"stage": standing.stage + 1}

    def _enter_stage(self, stage: int) -> None:
        self.standing.stage = stage
        self._task.enter_stage(stage)
        self._recent["is_success"].clear()

    def _evaluate(self, figures: dict[str, float]) -> dict[str, float]:
        standing, scores = self.standing, self._task.evaluate(self.ppo.act)
        tested = {f"test/{key}": value for key, value in scores.items()}
        row = {"steps": standing.steps, "seconds": standing.seconds, **tested, **figures}
        standing.curve.append({key: round(value, 4) for key, value in row.items()})
        if scores["score"] >= standing.best_score:
            standing.best_score = scores["score"]
            record = {"settings": to_tree(self._settings), **standing.curve[-1]}
            policy = onnx_bytes(self.ppo.model, self._task.interface, record)
            write_whole(self._folder.policy, policy)
        return tested
