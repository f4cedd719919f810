"""A training run: rounds of PPO, a curriculum, evaluations, curves and checkpoints."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from fsai_sim.learning.training.city_task import CityTask
from fsai_sim.learning.training.export import onnx_bytes
from fsai_sim.learning.training.folder import Standing, TrainingFolder
from fsai_sim.learning.training.ppo import Ppo
from fsai_sim.learning.training.race_task import RaceTask
from fsai_sim.learning.training.settings import TrainingSettings, load_training
from fsai_sim.learning.training.warm_start import start_from
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import to_tree
from fsai_sim.support.startup import core_count

_WINDOW = 1000  # episodes, for the curves and the curriculum
_STEPS_A_FAMILY = 1200  # of each car, after which a family's cars are drawn again
_MIN_RATE = 0.02  # of the learning rate


def make_task(settings: TrainingSettings) -> CityTask | RaceTask:
    """Its `is_success` moves the curriculum on, and the policy with the best `score` is kept."""
    if settings.task == "city":
        return CityTask(settings.env, settings.cars)
    return RaceTask(settings.env, settings.cars, settings.threads or core_count())


class Training:
    def __init__(self, settings: TrainingSettings, folder: TrainingFolder, resume: bool) -> None:
        self._settings, self._folder = settings, folder
        saved = folder.read_checkpoint() if resume else None
        self._task = make_task(settings)
        self.ppo = Ppo(
            self._task.env, settings.ppo, settings.seed, settings.threads or core_count()
        )
        self.standing = folder.restore(self.ppo, saved) if saved else Standing()
        if not saved and settings.start_from and isinstance(self._task, RaceTask):
            start_from(settings.start_from, self.ppo, self._task.interface)
        if saved:
            if load_training(settings.task, folder.config, []).env != settings.env:
                folder.set_policy_aside()  # scores in another environment do not compare
            self.standing.best_score = folder.best_score()
        folder.claim(force=True)
        if not resume:
            folder.clear()
        folder.write_config(settings)
        self._recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self._enter_stage(self.standing.stage)
        self.ppo.restart(settings.seed + self.standing.steps)
        self._clock_zero = time.monotonic() - self.standing.seconds  # compiling does not count

    @property
    def done(self) -> float:
        """The share of the run, by steps or by time."""
        minutes, standing = self._settings.minutes, self.standing
        by_time = standing.seconds / (60 * minutes) if minutes else 0.0
        return min(max(standing.steps / self._settings.steps, by_time), 1.0)

    def run(self, on_round: Callable[[], bool]) -> None:
        """`on_round` says whether to stop early. A checkpoint ends the run, even on an error."""
        began_at = self.standing.steps
        try:
            self._run(on_round)
        finally:
            if self.standing.steps > began_at:
                self._save()

    def _run(self, on_round: Callable[[], bool]) -> None:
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
                    self._save()
                    saved_at = time.monotonic()
                if on_round():
                    break

    def _save(self) -> None:
        if all(weights.isfinite().all() for weights in self.ppo.model.state_dict().values()):
            policy = self._exported({"steps": self.standing.steps})
            self._folder.save(self.ppo, self.standing, policy)
        else:
            raise InputError(
                "the network's weights are no longer finite, so the last checkpoint is left as it "
                "was; scale the reward or the observation down, or lower ppo.learning_rate"
            )

    def _exported(self, figures: dict[str, float]) -> bytes:
        record = {"settings": to_tree(self._settings), **figures}
        return onnx_bytes(self.ppo.model, self._task.interface, record)

    def _round(self) -> dict[str, float]:
        standing = self.standing
        episodes, losses = self.ppo.improve(max(1 - self.done, _MIN_RATE), standing.steps)
        standing.steps += self.ppo.steps_a_round
        rounds = math.ceil(_STEPS_A_FAMILY / self._settings.ppo.horizon)
        draws_cars = isinstance(self._task, RaceTask) and self._task.draws_cars
        if draws_cars and standing.steps // self.ppo.steps_a_round % rounds == 0:
            self.ppo.restart(self._settings.seed + standing.steps)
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
            self._save()  # first, so that a folder with a policy can always be resumed
            self._folder.store(self._folder.policy, self._exported(standing.curve[-1]))
        return tested
