"""One race's car, referee and sensors, a control period at a time.

Every tick has the same order, here and in the graph, where each part has a node:

1. The car moves, under the last command (`World`).
2. The referee judges where it has got to (`Scorecard`), and so events begin or end (`Timeline`).
3. The sensors that are due measure it (`SensorSuite`, then `OptionalSensors`).
4. On a control tick, the driver gets an observation, and the car gets its command.

A reset makes each part anew.
"""

import zlib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import msgspec

from fsai_sim.inputs.briefing import Briefing, Observation, observation_of
from fsai_sim.inputs.copies import own_copy
from fsai_sim.sim.car.world import World
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.sim.referee.status import Phase, RaceStatus
from fsai_sim.sim.results.result import Result
from fsai_sim.sim.sensors.motion import true_odometry
from fsai_sim.sim.sensors.optional import OptionalSensors, OptionalState
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.sim.setup import RaceSetup, briefing_for, wheel_model_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.errors import InputError
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import Fault


class SimulationState(NamedTuple):
    """All that changes in a race. It shares nothing with the simulation that it came from."""

    race: int  # a checksum of the race that it belongs to
    world: World
    scorecard: Scorecard
    sensors: SensorSuite
    optional: OptionalState
    newest_row: Floats


class Simulation:
    def __init__(
        self,
        race: RaceSetup,
        *,
        from_go: bool = True,
        on_ticks: Callable[[Floats], None] | None = None,
    ) -> None:
        """It waits for Go, unless `from_go` is false. `on_ticks` gets the tick log, in batches."""
        if (config := getattr(race, "config", None)) is None:
            raise TypeError("Simulation takes a race: give the configuration to prepare_race()")
        if config.interface:
            raise InputError(f"interface: {config.interface} needs the graph: use `fsai launch`")
        self.race, self._sees_truth = race, config.map == "known"
        self._log = TickLog(wheel_model_of(race).extra_rows, on_ticks)
        self._scorecard = Scorecard(race)
        timeline = self._scorecard.timeline
        self._world = World(race, awaits_requests=False, timeline=timeline)
        self._sensors = SensorSuite(race, timeline)
        self._optional = OptionalSensors(race, self._sensors.cones)
        self._log.append(self._world.car.state)
        self._enter(Phase.WAITING)
        self._judge_and_sense(0)
        self._observe()
        self._before_go: list[Observation] = []
        while from_go and self.is_waiting:
            self._before_go += filter(None, [self.newest_observation])
            self.step(Command())

    def step(self, command: Command | None, request: MissionRequest | None = None) -> None:
        """One control period. With no command the car keeps its last, until its watchdog acts."""
        if self.is_over:
            return
        world, log, sensors = self._world, self._log, self._sensors
        world.hear_referee(self._phase)
        if command is not None:
            if not isinstance(command, Command):
                raise TypeError(f"step() takes a Command, not {type(command).__name__}")
            if command.wheel_torques_nm and (refusal := world.car.why_not_take(command)):
                self.fail(Fault.CONTROLLER_ERROR, refusal)
            elif not world.send(command):
                self.fail(Fault.CONTROLLER_ERROR, f"NaN or infinity in {command}")
        if request is not None:
            if not isinstance(request, MissionRequest):
                raise TypeError(f"a request is a MissionRequest, not {type(request).__name__}")
            world.declare(request)
        end = sensors.next_control
        while self.tick < end and not self.is_over:
            # The ticks up to the next one at which a sensor captures are one call to each part.
            ticks = min(end, sensors.next_capture, self._optional.next_capture) - self.tick
            first = log.make_room(ticks)
            world.advance(ticks, log)
            self._judge_and_sense(first)
        self._observe()

    def _judge_and_sense(self, first: int) -> None:
        """Of the log's rows from `first` on. It drops those that come after the race's end."""
        self._scorecard.judge(self._log, first)
        referee = self._scorecard.referee
        self.tick = referee.tick
        if referee.phase is not self._phase:
            self._enter(referee.phase)
        if not self.is_over:
            self._sensors.sense(self._log, first)
            if self._optional.names:
                self._optional.step(self.car)

    def _enter(self, phase: Phase) -> None:
        self._phase, self._has_flag = phase, phase >= Phase.STOPPING
        self.is_waiting, self.is_over = phase is Phase.WAITING, phase >= Phase.FINISHED

    def _observe(self) -> None:
        sensors, truth = self._sensors, true_odometry(self.car) if self._sees_truth else None
        readings = sensors.motion, sensors.detections, sensors.rays
        self.newest_observation = observation_of(
            *readings, self._has_flag, truth, self._optional.readings
        )

    def fail(self, fault: Fault, why: str) -> None:
        """The driver has failed: the EBS stops the car, and the result says why."""
        self._scorecard.error = self._scorecard.error or why
        self._world.car.vcu.trip(fault)

    @property
    def briefing(self) -> Briefing:
        told = briefing_for(self.race.config, self.race.track)
        return replace(told, before_go=tuple(map(own_copy, self._before_go)))

    @property
    def observation(self) -> Observation:
        """A copy, where `newest_observation` has the sensors' own arrays."""
        if self.newest_observation is None:
            raise RuntimeError("the sensors have not delivered yet: step until Go")
        return own_copy(self.newest_observation)

    @property
    def car(self) -> CarState:
        """The truth, which no driver is given."""
        return self._log.car_at(self._log.count - 1)

    @property
    def grip(self) -> float:
        """The share of the tyres' that the track gives them now. No driver is given it."""
        return self._world.car.grip

    @property
    def is_command_disturbed(self) -> bool:
        return self._world.is_command_disturbed

    @property
    def status(self) -> RaceStatus:
        return self._scorecard.status

    @property
    def result(self) -> Result:
        """As result.json, less the stages' scores. A race that is not over is `interrupted`."""
        self.flush()
        scorecard = self._scorecard if self.is_over else deepcopy(self._scorecard)
        return scorecard.close(self.race)

    def flush(self) -> None:
        """Gives `on_ticks` the rows that it has not had."""
        self._log.flush()

    def pause_stopwatch(self) -> None:
        """The time since the last step is left out of the result's `wall_s`."""
        self._scorecard.pause_stopwatch()

    def save(self) -> SimulationState:
        parts = self._world, self._scorecard, self._sensors, self._optional.state
        newest_row = self._log.rows[self._log.count - 1]
        return deepcopy(SimulationState(self._checksum, *parts, newest_row))

    def restore(self, state: SimulationState) -> None:
        """From any simulation of the same race. The state can be used again."""
        if not isinstance(state, SimulationState) or state.race != self._checksum:
            raise InputError("the state was not saved from a simulation of this race")
        _, self._world, self._scorecard, self._sensors, optional, newest_row = deepcopy(state)
        self._optional.resume(optional, self._sensors.cones)
        self._log.resume(newest_row)
        self._scorecard.pause_stopwatch()
        self.tick = self._scorecard.referee.tick
        self._enter(self._scorecard.referee.phase)
        self._observe()

    @cached_property
    def _checksum(self) -> int:
        cones = self.race.track.cones.positions.tobytes()
        return zlib.crc32(
            msgspec.json.encode(self.race.config, enc_hook=repr, order="sorted") + cones
        )
