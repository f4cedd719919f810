"""The settings to try next. They follow from the seed, the trial's number and earlier trials."""

import random
from collections.abc import Sequence

import optuna

from fsai_sim.experiments.tune.parameters import Parameter, Point
from fsai_sim.experiments.tune.trials import Trial, best_of

_RANDOM_TRIALS = 8
_STEPS = 0.05, 0.1, 0.25  # standard deviations, as shares of a range
_CHANGED = 2.0  # further settings that a step changes, on average


class Proposals:
    """Optuna's Parzen estimator ranges widely, and every other trial is a step from the best.

    Alone, the estimator changes every setting at once, which seldom betters a good start.
    """

    def __init__(self, parameters: list[Parameter], seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._parameters, self._seed = parameters, seed
        self._space = {each.name: each.distribution for each in parameters}
        self._start = {
            each.name: each.start_position for each in parameters if each.start_position is not None
        }
        self._study, self._told = optuna.create_study(), 0

    def propose(self, number: int, known: Sequence[Trial]) -> Point:
        """`known` only ever grows."""
        self._tell(known)
        rng = random.Random(f"{self._seed} {number}")
        if number % 2 == 0:
            self._study.enqueue_trial(self._step_from(best_of(known).point or self._start, rng))
        self._study.sampler = optuna.samplers.TPESampler(
            n_startup_trials=_RANDOM_TRIALS, multivariate=True, seed=rng.getrandbits(32)
        )
        asked = self._study.ask(self._space)
        # It comes back through `_tell`, rounded, as the trials of a resumed search do.
        self._study.tell(asked, state=optuna.trial.TrialState.FAIL)
        return {each.name: each.nearest(asked.params[each.name]) for each in self._parameters}

    def importances(self, trials: Sequence[Trial]) -> dict[str, float]:
        """Shares that sum to 1. Empty, while there are too few trials to tell."""
        self._tell(trials)
        if len(trials) < _RANDOM_TRIALS or len({each.cost for each in trials}) == 1:
            return {}
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(
            target_quantile=0.25, evaluate_on_local=True
        )
        return optuna.importance.get_param_importances(self._study, evaluator=evaluator)

    def _tell(self, trials: Sequence[Trial]) -> None:
        for trial in trials[self._told :]:
            if len(point := trial.point or self._start) == len(self._space):
                self._study.add_trial(
                    optuna.trial.create_trial(
                        params=self._typed(point), distributions=self._space, value=trial.cost
                    )
                )
        self._told = len(trials)

    def _step_from(self, best: Point, rng: random.Random) -> Point:
        point, surely, size = dict(best), rng.choice(self._parameters), rng.choice(_STEPS)
        chance = min(_CHANGED / len(self._parameters), 0.5)
        for each in self._parameters:
            if each.name in best and (each is surely or rng.random() < chance):
                point[each.name] = _moved(each, best[each.name], rng.gauss(0, size), rng)
        return self._typed(point)

    def _typed(self, point: Point) -> Point:
        return {
            each.name: each.value(point[each.name]) if each.span else int(point[each.name])
            for each in self._parameters
            if each.name in point
        }


def _moved(parameter: Parameter, position: float, step: float, rng: random.Random) -> float:
    if parameter.span is None:
        return rng.choice([other for other in parameter.samples if other != position])
    share = abs(parameter.share(position) + step)  # reflected at each end
    moved = parameter.at(max(1 - abs(1 - share), 0))
    if moved == position and parameter.span.step:
        return parameter.nearest(position + rng.choice((-1, 1)) * parameter.span.step)
    return moved
