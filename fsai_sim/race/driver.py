"""A controller in its seat: what it is shown, and when it is asked."""

from copy import deepcopy

import numpy as np

from fsai_sim.controllers.protocol import Briefing, Explanation, Observation, Plan, Survey
from fsai_sim.controllers.registry import find_controller
from fsai_sim.race.config import RunConfig
from fsai_sim.race.status import Phase, RaceStatus
from fsai_sim.sensors.readings import Odometry
from fsai_sim.sensors.suite import Readings
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose, round_yaw
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.cones import Cones
from fsai_sim.track.model import Track
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.state import CarState


def true_odometry(car: CarState) -> Odometry:
    return Odometry(Pose(car.x, car.y, round_yaw(car.yaw)), car.vx, car.vy, car.yaw_rate)


class Driver:
    def __init__(self, config: RunConfig, track: Track | None) -> None:
        """`config` is that of a prepared race. The track is passed on only with map=known."""
        if config.mission is None or config.laps is None:
            raise ValueError("the configuration must come from prepare_race()")
        self.sees_truth = config.map == "known"
        briefing = Briefing(
            vehicle=config.vehicle,
            sensors=config.sensors,
            mission=config.mission,
            laps=config.laps,
            period_s=to_seconds(config.control.ticks),
            tuning=deepcopy(config.tuning),
            # Not the run's own seed, from which a controller could generate the track.
            seed=int(random_stream(config.seed, "controller").integers(2**31)),
            track=track if self.sees_truth else None,
        )
        self.controller = find_controller(config.controller)()
        self.controller.reset(briefing)

    def command(self, status: RaceStatus, readings: Readings, truth: Odometry | None) -> Command:
        """Zero until Go, and until every sensor has reported."""
        motion, cones, rays = readings
        if status.phase is Phase.WAITING or cones is None or rays is None:
            return Command()
        observation = Observation(
            to_seconds(status.tick),
            cones,
            rays,
            motion.odometry,
            motion.imu,
            motion.wheels,
            status.phase >= Phase.STOPPING,
            truth if self.sees_truth else None,
        )
        answer = self.controller.step(observation)
        if not isinstance(answer, Command):
            raise TypeError(f"step() must return a Command, not {type(answer).__name__}")
        return Command(*map(float, answer))

    def explanation(self) -> Explanation | None:
        return getattr(self.controller, "explanation", None)

    def survey(self, start: Pose) -> Survey | None:
        """In the track's frame. A controller's own map has its origin at the `start`."""
        survey: Survey | None = getattr(self.controller, "survey", None)
        if survey is None or survey.cones is None:
            return survey
        cones = Cones(start.to_parent(survey.cones.positions), survey.cones.colours)
        return Survey(start.compose(survey.odom), cones, start.to_parent(survey.line))

    def plan(self) -> Plan | None:
        plan = getattr(self.controller, "plan", None)
        return (
            None
            if plan is None
            else Plan(*(np.reshape(part, (-1, 2)).astype(float) for part in plan))
        )
