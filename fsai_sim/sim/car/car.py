"""One car: a fleet of one, behind its VCU."""

import logging

from fsai_sim.sim.car.axle_drive import AxleDrive
from fsai_sim.sim.car.stands import Stands, WheelModel
from fsai_sim.sim.car.vcu import Vcu, VcuSettings
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.fleet import Fleet, actuate
from fsai_sim.vehicle.model import planning_model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import BRAKE, GRIP_SCALE, ROWS
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_log = logging.getLogger(__name__)
_DRIVING = State.DRIVING  # asked every tick, and an enum is slow to look up


class Car:
    def __init__(
        self,
        vehicle: Vehicle,
        start: Pose,
        vcu: VcuSettings,
        *,
        on_can: bool = False,
        stands: Stands | None = None,
    ) -> None:
        self.vcu = Vcu(vcu, on_can)
        self.request = Command()
        self._rpm_per_mps, self._steering = vehicle.rpm_per_mps, vehicle.steering
        self._fleet = Fleet(vehicle, 1, planning_model_of(vehicle) if stands else None)
        self._fleet.place(0, start)
        plant = self._plant = stands.lift(self._fleet.plant) if stands else self._fleet.plant
        self._stands, self._actuate = stands, compiled_for(actuate, plant) if stands else actuate
        self._model: WheelModel = stands or plant.model
        self._column, self._commands = plant.state[:, 0], plant.commands[:, 0]
        self.axles = AxleDrive(vehicle, plant, stands) if on_can else None
        self._dropped = 0
        self.state = self._read_state(0)

    def place(self, pose: Pose) -> None:
        """At rest."""
        self._fleet.place(0, pose)
        self.state = self._read_state(self.state.tick)

    def set_grip(self, share: float) -> None:
        self._column[GRIP_SCALE] = share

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
        if self.axles and self.vcu.state is _DRIVING:
            self.axles.step(self.wheel_rpm(), self.vcu.neutral)
        else:
            commands = self._commands  # one by one, which is several times faster than a slice
            commands[0], commands[1], commands[2] = self._granted()
            if self._stands:
                self._actuate(self._plant)
                self._stands.move_on(self._plant)
            else:
                self._fleet.hold()
        self.state = self._read_state(self.state.tick + 1)
        return self.state

    @property
    def speed(self) -> float:
        """For a speed loop: on stands, it is that of the wheels."""
        return self._fastest_wheel_rpm() / self._rpm_per_mps if self._stands else self.state.vx

    @property
    def measured_steer(self) -> float:
        return self._steering.as_measured(self.state.steer)

    def wheel_rpm(self) -> list[float]:
        """Front left, front right, rear left, rear right."""
        car, model = self.state, self._model
        speeds = model.wheel_speeds(car.vx, car.vy, car.yaw_rate, car.steer, car.extra)
        return [speed * self._rpm_per_mps for speed in speeds]

    def _fastest_wheel_rpm(self) -> float:
        return max(map(abs, self.wheel_rpm()))

    def _granted(self) -> Command:
        if self.vcu.state is not _DRIVING:
            return Command(self.state.steer_cmd, 0.0, 1.0)
        return self.request._replace(throttle=0.0) if self.vcu.neutral else self.request

    def _read_state(self, tick: int) -> CarState:
        column, vcu = self._column.tolist(), self.vcu
        return CarState._make(
            (tick, *column[: BRAKE + 1], vcu.state, vcu.fault, tuple(column[ROWS:]))
        )
