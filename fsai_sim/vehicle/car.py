"""One car: a fleet of one, behind its VCU."""

import logging

import numpy as np

from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.fleet import Fleet
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import BRAKE, YAW
from fsai_sim.vehicle.state import CarState, wheel_speeds
from fsai_sim.vehicle.vcu import State, Vcu, VcuSettings

_log = logging.getLogger(__name__)


class Car:
    def __init__(self, vehicle: Vehicle, start: Pose, vcu: VcuSettings) -> None:
        self.vcu = Vcu(vcu)
        self.request = Command()
        self._vehicle = vehicle
        self._fleet = Fleet(vehicle, 1)
        self._fleet.state[: YAW + 1, 0] = start
        self._commands = np.zeros((3, 1))
        self._dropped = 0
        self.state = self._read_state(0)

    def send(self, command: Command) -> None:
        """The request holds until the next one. One that is not finite counts as silence."""
        if command.is_finite():
            self.request = command
            self.vcu.hear_controller()
            return
        self._dropped += 1
        if self._dropped.bit_count() == 1:  # the 1st, 2nd, 4th...: a flood stays readable
            _log.warning("dropped a command with NaN or infinity (%d so far)", self._dropped)

    def step(self) -> CarState:
        self.vcu.step(self._fastest_wheel_rpm)
        self._commands[:, 0] = self._granted()
        self._fleet.step(self._commands)
        self.state = self._read_state(self.state.tick + 1)
        return self.state

    def _fastest_wheel_rpm(self) -> float:
        return max(map(abs, wheel_speeds(self._vehicle, self.state))) * self._vehicle.rpm_per_mps

    def _granted(self) -> Command:
        if self.vcu.state is not State.DRIVING:
            return Command(self.state.steer_cmd, 0.0, 1.0)
        return self.request._replace(throttle=0.0) if self.vcu.neutral else self.request

    def _read_state(self, tick: int) -> CarState:
        physical = self._fleet.state[: BRAKE + 1, 0].tolist()
        return CarState._make((tick, *physical, self.vcu.state, self.vcu.fault))
