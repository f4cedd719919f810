"""The VCU's state machine, numbered as in the FS-AI API."""

import math
from collections.abc import Callable
from typing import Annotated

from fsai_sim.support.clock import to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.vcu_codes import TURNING_RPM, Fault, Mission, MissionStatus, State

_STRAIGHT_RAD = math.radians(5)
_NO_STEER_REQUEST_RAD = math.radians(0.05)  # rounds to zero on the bus
_EBS_SOUNDS_S = 15.0
_DRIVING, _RUNNING = State.DRIVING, MissionStatus.RUNNING  # an enum is slow to look up


_OPEN_CIRCUIT = Fault.EMERGENCY_STOP, Fault.HARDWARE_FAULT  # the shutdown circuit
_EVEN_WHEN_FINISHED = *_OPEN_CIRCUIT, Fault.AI_EMERGENCY_STOP, Fault.COMMS_LOST


class VcuSettings(Settings, frozen=True):
    ready_s: Annotated[float, within(0, 60)] = 5.0
    siren_s: Annotated[float, within(0, 60)] = 3.0  # from Go to DRIVING, on CAN only
    watchdog_s: Annotated[float, within(0.02, 10)] = 0.5  # on topics; CAN has can.timeout_s


class Vcu:
    """A request that the real unit would ignore raises `InputError` with the reason."""

    def __init__(self, settings: VcuSettings, on_can: bool = False) -> None:
        """On CAN the AI sends the mission's status and the direction, and is timed by frame."""
        self.on_can = on_can
        self.as_switch, self.go_signal = True, False
        self.has_taken_go = False  # still in READY while the siren sounds
        self.state = State.OFF
        self.mission = Mission.NONE
        self.mission_status = MissionStatus.NOT_SELECTED
        self.fault = Fault.NONE
        self.neutral = True
        self._ready_ticks = self._ready_ticks_left = to_ticks(settings.ready_s)
        self._siren_ticks = self._siren_ticks_left = to_ticks(settings.siren_s)
        self._ebs_ticks_left = to_ticks(_EBS_SOUNDS_S)
        self._watchdog_ticks = to_ticks(settings.watchdog_s)
        self._silent_ticks = self._watchdog_ticks

    @property
    def has_been_ready(self) -> bool:
        """For long enough to take Go."""
        return self._ready_ticks_left <= 0

    def why_not_select(self) -> str | None:
        if self.fault:
            return "after the EBS the car needs a power cycle: call sim/reset"
        return None if self.as_switch else "the autonomous system's master switch is off"

    def select_mission(self, mission: Mission) -> None:
        """On CAN the car stays OFF until the AI confirms it."""
        self._require(State.OFF)
        if mission is Mission.NONE:
            raise InputError("mission 0 selects nothing")
        if refusal := self.why_not_select():
            raise InputError(refusal)
        self.mission, self._ready_ticks_left = mission, self._ready_ticks
        if not self.on_can:
            self.state, self.mission_status = State.READY, MissionStatus.SELECTED

    def why_not_go(self, request: Command, steer: float) -> str | None:
        if self.state is not State.READY:
            return f"the car is in {self.state.name}, not READY"
        if not self.has_been_ready:
            return "the car has not been READY for long enough"
        if self.go_signal:
            return "Go is on already, and the car starts only on its rising edge"
        if self._silent_ticks >= self._watchdog_ticks:
            return "no controller is sending commands"
        pushes = request.throttle > 0 or any(torque > 0 for torque in request.wheel_torques_nm)
        if pushes or abs(request.steering_angle) >= _NO_STEER_REQUEST_RAD:
            return "the throttle and steering requests must be zero"
        if not self.neutral:
            return "the car must be in neutral"
        if abs(steer) > _STRAIGHT_RAD:
            return "the wheels must be within 5 degrees of straight"
        return None

    def go(self, request: Command, steer: float) -> None:
        if refusal := self.why_not_go(request, steer):
            raise InputError(refusal)
        self.go_signal = self.has_taken_go = True
        self._siren_ticks_left = self._siren_ticks
        if not self.on_can:
            self.state, self.neutral = State.DRIVING, False
            self.mission_status = MissionStatus.RUNNING

    def switch_go(self, on: bool, request: Command, steer: float) -> None:
        """The marshal's switch, which stays on though the car refuses to go."""
        try:
            if on:
                self.go(request, steer)
            elif self.state is State.DRIVING:
                self.trip(Fault.SWITCHED_OFF)
        finally:
            self.go_signal = on
            self.has_taken_go &= on

    def switch_autonomous_system(self, on: bool) -> None:
        self.as_switch = on
        if not on and self.state is State.DRIVING:
            self.trip(Fault.SWITCHED_OFF)

    def finish(self) -> None:
        self._require(State.DRIVING)
        self.mission_status = MissionStatus.FINISHED

    def trip(self, fault: Fault) -> None:
        """Apply the EBS. It latches, and keeps its first cause."""
        spared = self.state is State.FINISHED and fault not in _EVEN_WHEN_FINISHED
        if self.fault or spared:
            return
        self.fault = fault
        # The real car has no way from OFF to EMERGENCY_BRAKE: it just cannot become READY.
        if not (self.on_can and self.state is State.OFF and fault in _OPEN_CIRCUIT):
            self.state = State.EMERGENCY_BRAKE

    def hear_controller(self) -> None:
        self._silent_ticks = 0

    def pass_ticks(self, ticks: int) -> bool:
        """As that many steps, if none of them could change anything: the car just drives on."""
        is_steady = (
            self.state is _DRIVING
            and self.mission_status is _RUNNING
            and self._silent_ticks + ticks < self._watchdog_ticks
            and not (self.neutral or self.on_can)
        )
        self._silent_ticks += ticks * is_steady
        return is_steady

    def step(self, fastest_wheel_rpm: Callable[[], float]) -> None:
        self._silent_ticks += 1
        if self.state is not State.DRIVING:
            self._step_while_not_driving()
        elif self._silent_ticks >= self._watchdog_ticks and not self.on_can:
            self.trip(Fault.CONTROLLER_SILENT)
        elif self.mission_status is MissionStatus.FINISHED:
            if fastest_wheel_rpm() > TURNING_RPM:
                self.trip(Fault.FINISHED_WHILE_MOVING)
            else:
                self.state = State.FINISHED
        elif self.neutral and fastest_wheel_rpm() > TURNING_RPM:
            self.trip(Fault.NEUTRAL_WHILE_MOVING)

    def _step_while_not_driving(self) -> None:
        self._ebs_ticks_left -= self.state is State.EMERGENCY_BRAKE
        if not self.as_switch and (not self.fault or self._ebs_ticks_left <= 0):
            self.state, self.mission, self.has_taken_go = State.OFF, Mission.NONE, False
        elif self.state is State.READY:
            self._ready_ticks_left -= 1
            self._siren_ticks_left -= self.has_taken_go
            if self.has_taken_go and self._siren_ticks_left <= 0:
                self.state = State.DRIVING
        elif self.mission and self.state is State.OFF and not self.fault:
            is_confirmed = self.mission_status is MissionStatus.SELECTED
            self.state = State.READY if is_confirmed else State.OFF

    def _require(self, state: State) -> None:
        if self.state is not state:
            raise InputError(f"the car is in {self.state.name}, not {state.name}")
