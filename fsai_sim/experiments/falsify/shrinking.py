"""From a race that fails to the fewest and mildest causes with which it still does."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fsai_sim.experiments.falsify.requirement import Finding
from fsai_sim.experiments.falsify.space import Cause, Dial, Space
from fsai_sim.experiments.tune.parameters import Point
from fsai_sim.experiments.tune.trials import Trial
from fsai_sim.support.errors import InputError

_HALVINGS = 7


class Limit(NamedTuple):
    cause: Cause
    label: str
    fails: Any
    survives: Any  # None, unless the same race passed with that value
    is_mildest: bool


class Shrinker:
    def __init__(
        self, space: Space, finding_at: Callable[[Point], Finding | None], trial: Trial
    ) -> None:
        """`point` is the failed trial's, and then each simpler one that fails too."""
        self._space, self._finding_at, self.point = space, finding_at, trial.point
        # A stack that is not repeatable may pass, if a search that goes on has to race it again.
        self.finding = finding_at(trial.point) or Finding("once", str(trial.failure))

    @property
    def causes(self) -> list[Cause]:
        return self._space.causes(self.point)

    def remove_causes(self) -> "Shrinker":
        """Until no one more can go."""
        causes = self.causes
        alone = ([other for other in causes if other is not each] for each in causes)
        for removed in causes, *alone:
            if self._adopt(self._space.without(self.point, removed)):
                break
        while any(self._adopt(self._space.without(self.point, [each])) for each in self.causes):
            pass
        return self

    def find_limits(self) -> list[Limit]:
        """Bisects each range in turn, between its mild end and the value that fails."""
        dials = [(cause, dial) for cause in self.causes for dial in cause.dials]
        milder = [self._bisect(dial) for _, dial in dials]
        limits = []
        for (cause, dial), position in zip(dials, milder, strict=True):
            value, survives = dial.value(self.point[dial.key]), None
            with suppress(InputError):  # again, as the other ranges have changed since
                if not self._finding_at(self.point | {dial.key: position}):
                    survives = dial.value(position)
            limits.append(
                Limit(cause, dial.label, value, survives, value == dial.value(dial.mildest))
            )
        return limits

    def _bisect(self, dial: Dial) -> float:
        """Returns the harshest position at which it did not fail."""
        mild = dial.mildest
        if not self._adopt(self.point | {dial.key: mild}):
            for _ in range(_HALVINGS):
                middle = (mild + self.point[dial.key]) / 2
                if not self._adopt(self.point | {dial.key: middle}):
                    mild = middle
        return mild

    def _adopt(self, point: Point) -> bool:
        """If it fails too. An error must stay the same error, or one bug would hide another."""
        try:
            finding = self._finding_at(point)
        except InputError:
            return False
        if not finding or (
            (finding.is_error or self.finding.is_error) and finding.kind != self.finding.kind
        ):
            return False
        self.point, self.finding = point, finding
        return True
