"""A controller assembled from stages. Its detector runs ahead of it, as for any controller."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation, StageNames
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.stack.identification.identifier import VehicleIdentifier
from fsai_sim.stack.lane_watch import LaneWatch
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.obstacles.avoidance import Avoidance
from fsai_sim.stack.protocols import Estimate, Explanation, Plan, Survey
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED, STAGES
from fsai_sim.stack.resampled import ResampledTrajectory, Resampler
from fsai_sim.stack.stage import start_stage
from fsai_sim.stack.tracking.allocator import as_allocated
from fsai_sim.stack.tuning import StackTuning, complete_stack_tuning, own_tuning
from fsai_sim.support.settings import Tree
from fsai_sim.vehicle.command import Command, as_pedals

_STOP = Command(brake=1.0)


class Stack:
    """A named stack is a subclass that sets `defaults`."""

    defaults: ClassVar[StageNames]
    maps = ("perceived", "known")
    outside: Mapping[str, Any] = MappingProxyType({})  # by kind: stand-ins for a team's nodes

    @classmethod
    def choose_stages(cls, asked: StageNames, known_map: bool) -> StageNames:
        return StageNames(
            asked.detector or SIMULATED,
            asked.slam or ("truth" if known_map else cls.defaults.slam),
            asked.planner or cls.defaults.planner,
            asked.tracker or cls.defaults.tracker,
        )

    @classmethod
    def complete_tuning(cls, tuning: Mapping[str, Any], sensors: SensorSettings) -> Tree:
        return complete_stack_tuning(cls.defaults, tuning, sensors)

    def reset(self, briefing: Briefing) -> None:
        tuning = own_tuning(briefing.tuning, StackTuning)
        names = self.choose_stages(briefing.stages, briefing.track is not None)
        vehicle = as_allocated(tuning.assume(briefing.vehicle))
        told = self._told = replace(briefing, stages=names, vehicle=vehicle, before_go=())
        kinds = ["slam", "planner"] + ["tracker"] * (names.tracker != OUTSIDE_STAGE)
        self.stages = {kind: start_stage(kind, told, self.outside.get(kind)) for kind in kinds}
        self.estimate: Estimate | None = None
        self.trajectory: ResampledTrajectory | None = None
        self._resampler = Resampler(told)
        # A team's planner has the last word on its path.
        avoids = tuning.avoid_obstacles and names.planner in STAGES["planner"].built_in

        self.avoidance = Avoidance(told) if avoids else None
        self.lane_watch = LaneWatch(told, tuning.give_up_s)
        on_a_circuit = briefing.mission in ("autocross", "trackdrive")
        self._own_count = RaceLaps(told) if on_a_circuit and not tuning.heed_flag else None
        can_learn = tuning.learn_vehicle and not briefing.absent
        self._identifier = VehicleIdentifier(told.vehicle) if can_learn else None
        self._early: Estimate | None = None
        self.last_command: Command | None = None
        for observation in briefing.before_go:
            self.wait_for_go(observation)

    def step(self, observation: Observation) -> Command:
        observation = self.update_trajectory(observation)
        estimate, trajectory, tracker = self.estimate, self.trajectory, self.stages.get("tracker")
        if not (tracker and estimate and trajectory):
            self.last_command = _STOP if tracker else None  # an outside tracker's is not known
            return _STOP
        command = tracker.step(observation, estimate, trajectory)
        blockage = self.avoidance.blockage if self.avoidance else None
        self.last_command = self.lane_watch.guard(
            observation, estimate, trajectory, command, blockage
        )
        return self.last_command

    def wait_for_go(self, observation: Observation) -> None:
        """At rest, a SLAM learns the gyro's bias and the first cones: the map's heading."""
        if OUTSIDE_STAGE in self._told.stages:  # Go waits for its answer, so it needs inputs now
            self.update_trajectory(observation)
        else:
            self._early = self.stages["slam"].step(observation) or self._early

    def update_trajectory(self, observation: Observation) -> Observation:
        """Runs the SLAM and the planner. Returns the observation, as the tracker is to see it."""
        self._odometry = observation.odometry
        fresh, self._early = self.stages["slam"].step(observation) or self._early, None
        if fresh is not None:
            self.estimate = fresh if fresh.vehicle else self._with_vehicle(observation, fresh)
        if (estimate := self.estimate) is not None:
            if laps := self._own_count:
                laps.update(observation, estimate)
                observation = replace(observation, chequered_flag=laps.is_over(observation.time_s))
            lane = self.avoidance.finder.without_obstacles(estimate) if self.avoidance else estimate
            planned = self.stages["planner"].step(observation, lane)
            self.trajectory = self._resampler.follow(planned, estimate.odometry.pose)
            if self.avoidance and self.trajectory:
                self.trajectory = self.avoidance.step(observation, estimate, self.trajectory)
        return observation

    def _with_vehicle(self, observation: Observation, estimate: Estimate) -> Estimate:
        vehicle = self._told.vehicle
        if identifier := self._identifier:
            held = self.last_command and as_pedals(vehicle, self.last_command)
            identifier.update(observation, estimate.odometry, held)
            vehicle = identifier.vehicle
        return estimate._replace(vehicle=vehicle)

    @property
    def plan(self) -> Plan | None:
        tracker = self.stages.get("tracker") if self.trajectory else None
        plan: Plan | None = tracker.shown("plan") if tracker else None
        return plan

    @property
    def explanation(self) -> Explanation | None:
        said = [each for stage in self.stages.values() if (each := stage.shown("explanation"))]
        if cause := self.lane_watch.cause:
            said.insert(0, Explanation(f"stopping: {cause}", {}))
        elif self.lane_watch.is_lost:
            said.insert(0, Explanation("slowing: the SLAM is lost", {}))
        elif self.avoidance and self.avoidance.is_active:
            said.insert(0, Explanation("avoiding something in the lane", {}))
        values = {name: value for each in said for name, value in each.values.items()}
        return Explanation(", ".join(e.text for e in said if e.text), values) if said else None

    @property
    def survey(self) -> Survey | None:
        if self.estimate is None:
            return None
        path = self.trajectory.path if self.trajectory else None
        return Survey(
            self.estimate.odometry.pose.compose(self._odometry.pose.inverse()),
            None if self._told.known_track else self.estimate.cones,
            path.route.points[: path.planned : 3] if path and path.is_timed else np.zeros((0, 2)),
        )
