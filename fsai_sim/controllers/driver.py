"""A controller in its seat: what it is shown, and when it is asked."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from fsai_sim.controllers.protocol import Briefing, Explanation, Observation, Plan, Survey
from fsai_sim.controllers.registry import find_controller, makes_requests
from fsai_sim.inputs.optional_readings import NO_READINGS, OptionalReadings
from fsai_sim.inputs.readings import DetectedCones, Odometry, Readings
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.controller_settings import controller_tuning, is_stack_own
from fsai_sim.scoring.poses import map_frame_of
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.stack.answers import checked_command
from fsai_sim.stack.assembly import Stack
from fsai_sim.stack.protocols import Estimate
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED
from fsai_sim.stack.stage import NoLaneError, Stage, StageError, own_copy
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose
from fsai_sim.support.plugins import USER_FAULTS, is_bundled
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest

NO_CONES = Cones(np.zeros((0, 2)), np.zeros(0, np.uint8))
_WAITING, _STOPPING = Phase.WAITING, Phase.STOPPING


def briefing_for(config: RunConfig, track: Track | None) -> Briefing:
    """It shares nothing that can be changed with the race. Only map=known passes on the track."""
    if config.mission is None or config.laps is None:
        raise ValueError("the configuration must come from prepare_race()")
    return Briefing(
        vehicle=config.vehicle,
        sensors=config.sensors,
        mission=config.mission,
        laps=config.laps,
        period_s=to_seconds(config.control.schedule.period),
        tuning=deepcopy(config.tuning),
        # Not the run's own seed, from which a controller could generate the track.
        seed=int(random_stream(config.seed, "controller").integers(2**31)),
        track=deepcopy(track) if config.map == "known" else None,
        stages=config.stages._replace(detector=config.detector or SIMULATED),
    )


class Driver:
    """Whatever goes wrong in the controller or a stage is raised as a `StageError`."""

    def __init__(
        self, config: RunConfig, track: Track | None, outside: Mapping[str, Any] | None = None
    ) -> None:
        """`outside` has a stand-in for each stage that is a team's own node."""
        briefing, outside = briefing_for(config, track), outside or {}
        self.sees_truth, self._name = config.map == "known", config.controller
        self.detections: DetectedCones | None = None
        self._seen: DetectedCones | None = None  # also before Go
        # An outside node needs its inputs before Go, which in turn waits for its answer.
        self._starts_early = OUTSIDE_STAGE in config.stages
        self._map_frame: Pose | None = None
        self._declares, self._has_stopped = config.control.declares, False
        self._detector = Stage("detector", briefing, outside.get("detector"))
        kind = find_controller(config.controller)
        self._trusted, self._surveys = is_bundled(kind), not is_stack_own(kind, "survey")
        try:
            self.controller = kind()
            self.stack = self.controller if isinstance(self.controller, Stack) else None
            if self.stack:
                self.stack.outside = outside
            self.controller.reset(replace(briefing, tuning=deepcopy(controller_tuning(config))))
            if makes_requests(self.controller) and not makes_requests(kind):
                raise TypeError(
                    "finish_request and ebs_request must first be set in the class's body"
                )
        except USER_FAULTS as error:
            raise self._named(error) from error

    @property
    def is_waiting(self) -> bool:
        """For the first answer of an outside stage."""
        has_answers = self.stack.trajectory if self.stack else self.detections
        return self._starts_early and has_answers is None

    def command(
        self,
        status: RaceStatus,
        readings: Readings,
        truth: Odometry | None,
        optional: OptionalReadings = NO_READINGS,
    ) -> Command:
        """Zero until Go, and until the cones and the rays have come."""
        (_, self._odometry, imu, wheels), cones, rays = readings
        before_go = status.phase is _WAITING
        if cones is None or rays is None or (before_go and not (self._starts_early or self.stack)):
            return Command()
        flag, truth = status.phase >= _STOPPING, truth if self.sees_truth else None
        time_s, self._has_stopped = to_seconds(status.tick), flag and not any(wheels.rpm)
        observation = Observation(
            time_s, cones, rays, self._odometry, imu, wheels, flag, truth, *optional
        )
        seen = self._seen = self._detector.step(observation) or self._seen
        if self._starts_early or not before_go:
            self.detections = seen
        if seen is None:
            return Command()
        if seen is not cones:
            observation = replace(observation, cones=seen)
        if self.stack and (why := self.stack.lane_watch.given_up):
            raise NoLaneError(why)
        try:
            if before_go:
                if self.stack and self._starts_early:
                    self.stack.update_trajectory(observation)
                elif self.stack:
                    self.stack.wait_for_go(observation)
                return Command()
            if self._trusted:
                answer = self.controller.step(observation)
                return answer if answer.is_finite() else checked_command(answer)
            answer = self.controller.step(own_copy(observation))
            if not isinstance(answer, Command):
                raise TypeError(f"step() must return a Command, not {type(answer).__name__}")
            return checked_command(answer)
        except USER_FAULTS as error:
            raise self._named(error) from error

    def request(self) -> MissionRequest | None:
        """None from a controller that declares nothing. One may ask only for the EBS."""
        if not self._declares:
            return None
        finished = self._shown("finish_request", bool)
        finished = self._has_stopped if finished is None else finished
        return MissionRequest(finished, bool(self._shown("ebs_request", bool)))

    def step_ms(self) -> dict[str, float]:
        stages = [self._detector, *(self.stack.stages.values() if self.stack else ())]
        return {stage.kind: ms for stage in stages if (ms := stage.step_ms) is not None}

    def estimate(self) -> Estimate | None:
        """A stack's; or what another controller's `survey` comes to."""
        if self.stack and not self._surveys:
            return self.stack.estimate
        if self.detections is None or (survey := self._shown("survey", _as_survey)) is None:
            return None
        pose = survey.odom.compose(self._odometry.pose)
        return Estimate(self._odometry._replace(pose=pose), survey.cones or NO_CONES)

    def map_frame(self, estimate: Estimate, start: Pose) -> Pose:
        """Where the estimates' frame lies in the track's. The controller never learns it."""
        if self._map_frame is None:
            near_truth = start.compose(self._odometry.pose)
            self._map_frame = map_frame_of(estimate.odometry.pose, near_truth, start)
        return self._map_frame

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
