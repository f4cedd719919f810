"""One car: a fleet of one, behind its VCU."""

import logging

from fsai_sim.sim import tick_log
from fsai_sim.sim.car.axle_drive import AxleDrive
from fsai_sim.sim.car.carry_on import carry_on
from fsai_sim.sim.car.stands import Stands, WheelModel, stands_for
from fsai_sim.sim.car.vcu import Vcu, VcuSettings
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.vehicle.command import Command, why_not_by_wheel
from fsai_sim.vehicle.fleet import Plant, actuate, move_on, place_car, plant_of
from fsai_sim.vehicle.model import planning_model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.rows import BRAKE, GRIP_SCALE, ROWS, STEER_REQUEST
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State
from fsai_sim.vehicle.wheel_drive import advance_with_motors, request_torques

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
        self.vcu, self.request, self.tick = Vcu(vcu, on_can), Command(), 0
        self._on_can, self._dropped = on_can, 0
        self._build(vehicle, stands)
        self.place(start)

    def become(self, vehicle: Vehicle) -> None:
        """Another car of the same model, which goes on from this one's state."""
        plant, axles = self._plant, self.axles
        self._build(vehicle, stands_for(vehicle) if self._stands else None)
        carry_on(plant, self._plant)
        if axles and self.axles:
            self.axles.requests, self.axles.steering_angle = axles.requests, axles.steering_angle

    def _build(self, vehicle: Vehicle, stands: Stands | None) -> None:
        self._rpm_per_mps, self._steering = vehicle.rpm_per_mps, vehicle.steering
        plant = plant_of(vehicle, 1, planning_model_of(vehicle) if stands else None)
        plant = self._plant = stands.lift(plant) if stands else plant
        self._vehicle, self._stands = vehicle, stands
        self._has_motors = vehicle.drive.wheel_motors
        self._model: WheelModel = stands or plant.model
        self.axles: AxleDrive | None = AxleDrive(vehicle, plant, stands) if self._on_can else None
        if stands:
            self._actuate = compiled_for(actuate, plant)
        else:
            rows = TickLog(plant.model.extra_rows).rows
            drive = _drive_with_motors if self._has_motors else _drive
            self._drive = compiled_for(drive, plant, 0.0, 0.0, 0.0, 0, 0, rows, 0, 0)

    def place(self, pose: Pose) -> None:
        """At rest."""
        x, y, yaw = map(float, pose)
        place_car(self._plant, 0, x, y, yaw, 0.0)
        self._note_moved(0)

    @property
    def grip(self) -> float:
        return float(self._plant.state[GRIP_SCALE, 0])

    def set_grip(self, share: float) -> None:
        self._plant.state[GRIP_SCALE, 0] = share

    def why_not_take(self, command: Command) -> str | None:
        """Of a command that has wheel torques."""
        if self._stands:
            return "on stands the car takes a throttle, and no wheel torques"
        return why_not_by_wheel(self._vehicle, command)

    def send(self, command: Command) -> bool:
        """The request holds until the next one. One that is not finite counts as silence."""
        if command.is_finite():
            self.request = command
            self.vcu.hear_controller()
            return True
        self._dropped += 1
        if self._dropped.bit_count() == 1:  # the 1st, 2nd, 4th...: a flood stays readable
            _log.warning("dropped a command with NaN or infinity (%d so far)", self._dropped)
        return False

    def step(self, log: TickLog) -> None:
        """One tick, which gets a row of the log."""
        self.vcu.step(self._fastest_wheel_rpm)
        if self.axles and self.vcu.state is _DRIVING:
            self.axles.step(self.wheel_rpm(), self.vcu.neutral)
        elif self._stands:
            self._plant.commands[:, 0] = self._granted()
            self._actuate(self._plant)
            self._stands.move_on(self._plant)
        else:
            self._move(self._granted(), 1, log)
            return
        self._note_moved(1)
        log.append(self.state)

    def drive_on(self, ticks: int, log: TickLog) -> bool:
        """As that many steps, in one compiled call; unless the VCU has something to decide."""
        if self._stands or not self.vcu.pass_ticks(ticks):
            return False
        self._move(self.request, ticks, log)
        return True

    def _move(self, command: Command, ticks: int, log: TickLog) -> None:
        self._note_moved(ticks)
        if self._has_motors:
            request_torques(self._plant, command.wheel_torques_nm)
        self._drive(self._plant, *command, *self._codes, log.rows, log.count, ticks)
        log.count += ticks

    def _note_moved(self, ticks: int) -> None:
        self.tick += ticks
        self._codes = self.vcu.state, self.vcu.fault
        self._state: CarState | None = None

    @property
    def state(self) -> CarState:
        if self._state is None:
            column = self._plant.state[:, 0].tolist()
            fields = self.tick, *column[: BRAKE + 1], *self._codes, tuple(column[ROWS:])
            self._state = CarState._make(fields)
        return self._state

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
            return Command(self._plant.state.item(STEER_REQUEST, 0), 0.0, 1.0)
        request = self.request
        return Command(request.steering_angle, 0.0, request.brake) if self.vcu.neutral else request


@inline
def _drive(
    plant: Plant,
    steering_angle: float,
    throttle: float,
    brake: float,
    vcu_state: int,
    fault: int,
    rows: Floats,
    first: int,
    ticks: int,
) -> None:
    commands = plant.commands
    commands[0, 0], commands[1, 0], commands[2, 0] = steering_angle, throttle, brake
    for row in range(first, first + ticks):
        actuate(plant)
        move_on(plant)
        _log_tick(plant, vcu_state, fault, rows, row)


@inline
def _drive_with_motors(
    plant: Plant,
    steering_angle: float,
    throttle: float,
    brake: float,
    vcu_state: int,
    fault: int,
    rows: Floats,
    first: int,
    ticks: int,
) -> None:
    """A kernel of its own, so that no other car waits for it to compile."""
    commands = plant.commands
    commands[0, 0], commands[1, 0], commands[2, 0] = steering_angle, throttle, brake
    for row in range(first, first + ticks):
        advance_with_motors(plant)
        _log_tick(plant, vcu_state, fault, rows, row)


@inline
def _log_tick(plant: Plant, vcu_state: int, fault: int, rows: Floats, row: int) -> None:
    state = plant.state
    rows[row, tick_log.TICK] = plant.tick[0]
    rows[row, tick_log.VCU_STATE], rows[row, tick_log.FAULT] = vcu_state, fault
    for field in range(BRAKE + 1):
        rows[row, tick_log.X + field] = state[field, 0]
    for field in range(len(state) - ROWS):
        rows[row, tick_log.EXTRA + field] = state[ROWS + field, 0]
