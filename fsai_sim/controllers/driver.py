"""Runs a controller behind its detector, and checks what each answers."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from fsai_sim.controllers.protocol import Explanation, Plan, Survey
from fsai_sim.controllers.registry import find_controller, is_stack_own, makes_requests
from fsai_sim.controllers.shadow import Shadow
from fsai_sim.inputs.briefing import STEPPED_MISSIONS, Briefing, Observation, StageNames
from fsai_sim.inputs.copies import own_copy
from fsai_sim.inputs.readings import DetectedCones
from fsai_sim.stack.answers import checked_command
from fsai_sim.stack.assembly import Stack
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import SIMULATED
from fsai_sim.stack.stage import NoLaneError, Stage, StageError, start_stage
from fsai_sim.stack.tracking.allocator import TorqueAllocator
from fsai_sim.stack.tuning import declared_tuning
from fsai_sim.support.geometry import Pose
from fsai_sim.support.plugins import USER_FAULTS, is_bundled
from fsai_sim.support.settings import without
from fsai_sim.track.cones import Cones
from fsai_sim.vehicle.command import Command, why_not_by_wheel
from fsai_sim.vehicle.mission_request import MissionRequest

NO_CONES = Cones(np.zeros((0, 2)), np.zeros(0, np.uint8))


class Driver:
    """It knows only its briefing and its observations. Any failure is raised as a `StageError`."""

    def __init__(self, controller: str, outside: Mapping[str, Any] | None = None) -> None:
        """`controller` is a name or `module:Class`. `outside` stands in for a team's own nodes."""
        if not isinstance(controller, str):
            raise TypeError(f"Driver takes a name or 'module:Class', not {controller!r}")
        self._name, self._outside = controller, dict(outside or {})

    def reset(self, briefing: Briefing) -> None:
        stages = briefing.stages._replace(detector=briefing.stages.detector or SIMULATED)
        told = replace(briefing, stages=stages, before_go=())
        self._briefing, self._hides_truth = briefing, False
        self._shadows: list[Shadow] = []
        self._caller: Callable[..., Any] | None = None
        self.detections: DetectedCones | None = None
        self.observation: Observation | None = None  # of its last step
        self._detector = start_stage("detector", told, self._outside.get("detector"))
        allocates = briefing.vehicle.drive.allocator and briefing.mission not in STEPPED_MISSIONS
        self._allocator = TorqueAllocator(briefing) if allocates else None
        kind = find_controller(self._name)
        self._is_bundled, self._shows_estimate = is_bundled(kind), is_stack_own(kind, "survey")
        # A controller would refuse the detector's keys as unknown.
        tuning = without(told.tuning, *declared_tuning(StageNames(stages.detector), told.tuning))
        try:
            self.controller = kind()
            self.stack = self.controller if isinstance(self.controller, Stack) else None
            if self.stack:
                self.stack.outside = self._outside
            self.controller.reset(replace(told, tuning=deepcopy(tuning)))
            if makes_requests(self.controller) and not makes_requests(kind):
                raise TypeError(
                    "finish_request and ebs_request must first be set in the class's body"
                )
        except USER_FAULTS as error:
            raise self._named(error) from error
        for observation in briefing.before_go:
            self.wait_for_go(observation)

    def hand_over(self, successor: "Driver", from_s: float) -> None:
        """From that time this driver is `successor`, which until then gets the same observations.

        Call it when both have been reset, and before the first step.
        """
        self._shadows.append(Shadow(successor, from_s))
        self._shadows.sort(key=lambda shadow: shadow.until_s)
        drivers = [self, *(shadow.driver for shadow in self._shadows)]
        if any(each._briefing.track for each in drivers):
            for each in drivers:
                each._hides_truth = each._briefing.track is None

    def hand_over_if_due(self, time_s: float) -> bool:
        """`step` does so too. Returns whether it has."""
        if not (self._shadows and time_s >= self._shadows[0].until_s):
            return False
        shadow, *later = self._shadows
        vars(self).update(vars(shadow.driver), _shadows=later)
        if shadow.failure:
            raise shadow.failure
        self.hand_over_if_due(time_s)
        return True

    def route_next_step(self, kind: str, caller: Callable[..., Any]) -> None:
        """Once, `caller(stage, *inputs)` is to step that stage, or the `controller`."""
        if kind == "controller":
            self._caller = caller
        for stage in self._stages():
            if stage.kind == kind:
                stage.caller = caller

    def answer(self, observation: Observation | None, is_before_go: bool) -> Command:
        """For a host that asks at every control tick, from the first."""
        if observation and not is_before_go:
            return self.step(observation)
        if observation:
            self.wait_for_go(observation)
        return Command()

    def wait_for_go(self, observation: Observation) -> None:
        """Before Go, in place of `step`: the car stands still, whatever the controller wants."""
        for shadow in self._shadows:
            shadow.follow(observation, None)
        seen, wait = self._detected(observation), getattr(self.controller, "wait_for_go", None)
        if seen and wait:
            self.observation = seen if self.stack else None
            try:
                wait(seen if self._is_bundled else own_copy(seen))
            except USER_FAULTS as error:
                raise self._named(error) from error

    def step(self, observation: Observation) -> Command:
        """Zero, until the detector has first answered."""
        if not self._shadows:
            return self._step(observation)
        self.hand_over_if_due(observation.time_s)
        command = self._step(observation)
        for shadow in self._shadows:
            shadow.follow(observation, command)
        return command

    def _step(self, observation: Observation) -> Command:
        if (seen := self._detected(observation)) is None:
            return Command()
        self.observation = seen
        if self.stack and (why := self.stack.lane_watch.given_up):
            raise NoLaneError(why)
        try:
            given, caller = seen if self._is_bundled else own_copy(seen), self._caller
            self._caller = None
            answer = caller(self.controller, given) if caller else self.controller.step(given)
            if not isinstance(answer, Command):
                raise TypeError(f"step() must return a Command, not {type(answer).__name__}")
            if not (self._is_bundled and answer.is_finite()):
                answer = checked_command(answer)
            if answer.wheel_torques_nm and (
                why := why_not_by_wheel(self._briefing.vehicle, answer)
            ):
                raise ValueError(why)
        except USER_FAULTS as error:
            raise self._named(error) from error
        if not self._allocator:
            return answer
        estimate = self.stack and self.stack.estimate
        return self._allocator.allocate(seen, answer, estimate.vehicle if estimate else None)

    def _detected(self, observation: Observation) -> Observation | None:
        if self._hides_truth:
            observation = replace(observation, ground_truth=None)
        cones = self.detections = self._detector.step(observation) or self.detections
        if cones is observation.cones:
            return observation
        return cones and replace(observation, cones=cones)

    def request(self) -> MissionRequest:
        """One that says nothing of its finish has finished when it stands, after the flag."""
        finished, seen = self._shown("finish_request", bool), self.observation
        if finished is None:
            finished = bool(seen and seen.chequered_flag and not any(seen.wheels.rpm))
        return MissionRequest(finished, bool(self._shown("ebs_request", bool)))

    def step_ms(self) -> dict[str, float]:
        return {stage.kind: ms for stage in self._stages() if (ms := stage.step_ms) is not None}

    def last_step_s(self) -> dict[str, float]:
        return {each.kind: s for each in self._stages() if (s := each.last_step_s) is not None}

    def _stages(self) -> list[Stage]:
        return [self._detector, *(self.stack.stages.values() if self.stack else ())]

    def estimate(self) -> Estimate | None:
        """A stack's; or what another controller's `survey` comes to."""
        if self.stack and self._shows_estimate:
            return self.stack.estimate
        if self.observation is None or (survey := self._shown("survey", _as_survey)) is None:
            return None
        odometry = self.observation.odometry
        pose = survey.odom.compose(odometry.pose)
        return Estimate(odometry._replace(pose=pose), survey.cones or NO_CONES)

    def survey(self, frame: Pose) -> Survey | None:
        """Laid out in the track's frame."""
        if (survey := self._shown("survey", _as_survey)) is None:
            return None
        cones = survey.cones and Cones(
            frame.to_parent(survey.cones.positions), survey.cones.colours
        )
        return Survey(frame.compose(survey.odom), cones, frame.to_parent(survey.line))

    def explanation(self) -> Explanation | None:
        return self._shown("explanation", _as_explanation)

    def plan(self) -> Plan | None:
        return self._shown("plan", lambda plan: Plan(*map(_as_points, plan)))

    def _shown(self, attribute: str, convert: Any) -> Any:
        try:
            value = getattr(self.controller, attribute, None)
            return None if value is None else convert(value)
        except USER_FAULTS as error:
            raise self._named(error) from error

    def _named(self, error: BaseException) -> StageError:
        if isinstance(error, StageError):
            return error
        return StageError("controller", self._name, error)


def _as_points(values: Any) -> Any:
    return np.asarray(values, float).reshape(-1, 2)


def _as_survey(survey: Survey) -> Survey:
    return Survey(Pose(*survey.odom), survey.cones, _as_points(survey.line))


def _as_explanation(said: Explanation) -> Explanation:
    return Explanation(str(said.text), {str(k): float(v) for k, v in said.values.items()})
