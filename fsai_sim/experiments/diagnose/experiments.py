"""The experiments on one failure. Each is raced once, and kept for the answer."""

import math
from collections.abc import Callable

from fsai_sim.experiments.diagnose.output_errors import errors_of, where_most_apart
from fsai_sim.experiments.diagnose.trial import Failure, StandIns, Trial, run_trial
from fsai_sim.race.diagnosis import Experiment, in_words
from fsai_sim.race.entry import Race
from fsai_sim.support.clock import TICK_S

_TAKEOVERS_S = 3.0, 8.0  # before the failure
_CLEARLY_WORSE_M = 0.15
_STOPPING_S = 1.0  # a car that stands is judged a little past its last progress


class Experiments:
    def __init__(
        self, race: Race, original: Trial, failure: Failure, announce: Callable[[str], None]
    ) -> None:
        self.race, self.failure = race, failure
        self._original, self._announce = original, announce
        times = [round(failure.time_s - before_s, 2) for before_s in _TAKEOVERS_S]
        self.takeovers_s = [*(time_s for time_s in times if time_s > original.go_s), 0.0]
        self.was_slippery = original.slippery_s >= times[0]
        self._trials: dict[tuple[str, float], Trial] = {}

    @property
    def done(self) -> tuple[Experiment, ...]:
        return tuple(
            Experiment(
                *key, trial.failure and f"{trial.failure.text} at {trial.failure.time_s:.1f} s"
            )
            for key, trial in self._trials.items()
        )

    def passes_with(self, quality: str, stand_ins: StandIns, from_s: float) -> bool:
        """`quality` is "sound" or "true"."""
        return not self._trial(_change(quality, stand_ins), self.race, stand_ins, from_s).failure

    def passes_in(self, change: str, race: Race) -> bool:
        return not self._trial(change, race, {}, 0.0).failure

    def worse_output(
        self, quality: str, kind: str, stand_ins: StandIns
    ) -> tuple[float, float] | None:
        """The stage's error before the failure and its stand-in's, if that is clearly smaller.

        The stand-in is given the very same inputs, so a fault further up is in both errors. Only a
        tracker has to drive to be judged.
        """
        stand_in, samples = {kind: stand_ins[kind]}, self._original.samples
        end_s = min(self.failure.time_s + _STOPPING_S, samples[-1].time_s if samples else 0)
        window = self.failure.time_s - _TAKEOVERS_S[0], end_s
        errors = errors_of(kind, self.race, samples, *window)
        if errors.max(initial=0) <= _CLEARLY_WORSE_M:
            return None
        if kind == "tracker":
            change = _change(quality, stand_in)
            trial = self._trial(change, self.race, stand_in, self.takeovers_s[0])
        else:
            self._announce(f"comparing the {in_words(kind)} with the truth")
            trial = run_trial(self.race, stand_in, self._original, math.inf, end_s + TICK_S)
        own, other = where_most_apart(errors, errors_of(kind, self.race, trial.samples, *window))
        return (own, other) if own > other + _CLEARLY_WORSE_M else None

    def _trial(self, change: str, race: Race, stand_ins: StandIns, from_s: float) -> Trial:
        if (change, from_s) not in self._trials:
            self._announce(f"racing {change} from {from_s:g} s")
            trial = run_trial(race, stand_ins, self._original, from_s)
            self._trials[change, from_s] = Trial(trial.failure, samples=trial.samples)
        return self._trials[change, from_s]


def _change(quality: str, stand_ins: StandIns) -> str:
    return f"with a {quality} {' and '.join(map(in_words, stand_ins))}"
