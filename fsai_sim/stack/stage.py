"""One stage as the stack runs it: timed, kept from harming the others, and named if it fails."""

from collections.abc import Callable
from copy import deepcopy
from time import perf_counter
from typing import Any

from fsai_sim.inputs.briefing import Briefing
from fsai_sim.inputs.copies import own_copy
from fsai_sim.stack import answers
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import STAGES
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.plugins import USER_FAULTS, describe
from fsai_sim.track.cones import Cones

_CHECKS: dict[str, Callable[[object], Any]] = {
    "detector": answers.checked_detections,
    "slam": answers.checked_estimate,
    "planner": answers.checked_trajectory,
    "tracker": answers.checked_command,
}


class StageError(Exception):
    """`kind` is detector, slam, planner or tracker, or controller for one that is not a stack."""

    cause: BaseException | None

    def __init__(self, kind: str, name: str, cause: BaseException) -> None:
        super().__init__(f"the {kind} {name} failed: {describe(cause)}")
        self.kind, self.cause = kind, cause

    def __reduce__(self) -> Any:
        """For a process pool. The cause is in the text, and need not pickle."""
        return BaseException.__new__, (type(self), *self.args), {"kind": self.kind, "cause": None}


class NoLaneError(StageError):
    """Nothing failed, but the race ends in the same way: the stack has stopped, and gives up."""

    def __init__(self, why: str) -> None:
        Exception.__init__(self, f"the stack stopped because it saw no lane: {why}")
        self.kind, self.cause = "no_lane", None


class Stage:
    """A bundled one. A test holds these to the checks of a team's, which costs a race no time."""

    def __init__(self, kind: str, briefing: Briefing, outside: Any = None) -> None:
        self.kind, self.name = kind, "node" if outside else getattr(briefing.stages, kind)
        self._seconds, self._steps = 0.0, 0
        self.last_step_s: float | None = None
        self.caller: Callable[..., Any] | None = None  # makes the next step, which is not timed
        try:
            self.instance = outside or STAGES[kind].find(self.name)()
            self.instance.reset(briefing)
        except USER_FAULTS as error:
            raise StageError(kind, self.name, error) from error

    @property
    def step_ms(self) -> float | None:
        return 1000 * self._seconds / self._steps if self._steps else None

    def step(self, *inputs: Any) -> Any:
        """None keeps the last answer, but a tracker must give one."""
        began = perf_counter()
        try:
            if caller := self.caller:
                self.caller = None
                return caller(self.instance, *inputs)
            answer = self.instance.step(*inputs)
        except USER_FAULTS as error:
            raise StageError(self.kind, self.name, error) from error
        self.last_step_s = perf_counter() - began
        self._seconds += self.last_step_s
        self._steps += 1
        return answer

    def shown(self, attribute: str) -> Any:
        """One of the optional attributes that are for display."""
        try:
            return getattr(self.instance, attribute, None)
        except USER_FAULTS as error:
            raise StageError(self.kind, self.name, error) from error


class _CheckedStage(Stage):
    """A team's. It gets copies, and its answers are checked."""

    def step(self, *inputs: Any) -> Any:
        answer = super().step(own_copy(inputs[0]), *map(_own_estimate, inputs[1:2]), *inputs[2:])
        if answer is None and self.kind != "tracker":
            return None
        try:
            answer = _CHECKS[self.kind](answer)
            if self.kind == "detector" and not 0 <= answer.tick <= to_ticks(inputs[0].time_s):
                raise ValueError(f"tick: {answer.tick} is not a time of capture, in 10 ms ticks")
        except USER_FAULTS as error:
            raise StageError(self.kind, self.name, error) from error
        return answer


def start_stage(kind: str, briefing: Briefing, outside: Any = None) -> Stage:
    """`outside` stands in for a team's own node."""
    if not outside and getattr(briefing.stages, kind) in STAGES[kind].built_in:
        return Stage(kind, briefing)
    return _CheckedStage(kind, deepcopy(briefing), outside)


def _own_estimate(estimate: Estimate) -> Estimate:
    odometry, cones, *optional, vehicle, is_lost, tentative = estimate
    copies: list[Any] = [None if each is None else each.copy() for each in optional]
    own, tentative = _own_cones(cones), None if tentative is None else _own_cones(tentative)
    return Estimate(odometry, own, copies[0], copies[1], vehicle, is_lost, tentative)


def _own_cones(cones: Cones) -> Cones:
    return Cones(cones.positions.copy(), cones.colours.copy())
