"""The VCU's end of the bus: it applies the AI's frames to the car, and holds them to the rules."""

import math
from collections.abc import Iterable

from fsai_sim.sim.can.comms import Comms
from fsai_sim.sim.car.axle_drive import AxleDrive, AxleRequest
from fsai_sim.sim.car.car import Car
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.can.frames import MOTOR_RPM_PER_AXLE_RPM, label
from fsai_sim.vehicle.can.shutdown import HARDWARE_CAUSES, Cause, Shutdown
from fsai_sim.vehicle.vcu_codes import TURNING_RPM, Fault, MissionStatus, State

_FORWARD = 1
_NOT_BY_A_FRAME = {
    Fault.EMERGENCY_STOP: "the remote emergency stop opened the shutdown circuit",
    Fault.SWITCHED_OFF: "Go or the autonomous system's master switch went off while driving",
}


class VcuEnd:
    def __init__(self, car: Car, timeout_s: float, timeline: Timeline = NO_EVENTS) -> None:
        self.car, self.comms, self._timeline = car, Comms(timeout_s), timeline
        self.shutdown: Shutdown | None = None
        self._was_implausible = False

    @property
    def axles(self) -> AxleDrive:
        assert self.car.axles is not None
        return self.car.axles

    def hear(self, frames: Iterable[Frame]) -> None:
        is_dropped = self._timeline.disturbance("command", self.car.tick).is_dropped
        for frame in frames:
            if not is_dropped:
                self.comms.hear(frame)

    def apply(self, waited_s: float) -> None:
        """Before each tick of the car. `waited_s` is how long the AI had since the last one."""
        car, vcu, comms = self.car, self.car.vcu, self.comms
        status, brakes = comms.newest["ai_status"], comms.newest["ai_brake"]
        front, rear = (
            AxleRequest(
                comms.newest[f"ai_{axle}_drive"]["torque"],
                comms.newest[f"ai_{axle}_drive"]["motor_speed_limit"] / MOTOR_RPM_PER_AXLE_RPM,
                brakes[axle] / 100,
            )
            for axle in ("front", "rear")
        )
        self.axles.requests = front, rear
        self.axles.steering_angle = math.radians(comms.newest["ai_steer"]["angle"])
        car.request = self.axles.as_command
        vcu.neutral = status["direction"] != _FORWARD
        vcu.mission_status = MissionStatus(int(status["mission_status"]))
        asked_for_ebs = comms.asked_for_ebs or bool(status["emergency_stop"])
        comms.end_tick()
        if not comms.late:
            vcu.hear_controller()
        if vcu.state is not State.OFF and not vcu.fault:
            self._judge(asked_for_ebs)
        if vcu.fault and not self.shutdown:
            rule = _NOT_BY_A_FRAME.get(vcu.fault, vcu.fault.name.lower().replace("_", " "))
            self.shutdown = Shutdown(to_seconds(car.state.tick), Cause.NONE.value, rule)
        comms.wait(waited_s)

    def break_hardware(self, cause: int) -> None:
        """A fault that no AI can cause, but that each must survive."""
        if cause not in HARDWARE_CAUSES:
            choices = ", ".join(f"{each.value} ({each.name.lower()})" for each in HARDWARE_CAUSES)
            raise InputError(f"cause: expected one of {choices}")
        rule = f"the car's own fault {Cause(cause).name.lower()} opened the shutdown circuit"
        self._stop(Fault.HARDWARE_FAULT, Cause(cause), rule)

    def _judge(self, asked_for_ebs: bool) -> None:
        comms, status = self.comms, label("ai_status")
        if asked_for_ebs:
            remedy = "Leave bit 8 at 0, unless the car is to stop so."
            rule = "the AI asked for an emergency stop"
            self._stop(Fault.AI_EMERGENCY_STOP, Cause.AI_EMERGENCY_STOP, rule, status, remedy)
        elif late := comms.late:
            self._stop(Fault.COMMS_LOST, Cause.COMMS_LOST, *comms.explain(late[0]))
        elif self.car.vcu.state is State.DRIVING:
            self._judge_driving(status)

    def _judge_driving(self, status: str) -> None:
        vcu, rpm = self.car.vcu, max(map(abs, self.car.wheel_rpm()))
        torque, _, brake = map(max, *self.axles.requests)
        moving = f"while a wheel turned at {rpm:.0f} rpm"
        at_rest = f"until every wheel is under {TURNING_RPM:.0f} rpm"
        # A tick can fall between the frames of one set, so one tick of both is no fault.
        is_lasting, self._was_implausible = self._was_implausible, torque > 0 and brake > 0
        if vcu.mission_status is MissionStatus.FINISHED and rpm > TURNING_RPM:
            rule = f"the mission's status was 3 (finished) {moving}"
            remedy = f"Brake, and send status 2 (running) {at_rest}."
            self._stop(Fault.FINISHED_WHILE_MOVING, Cause.MISSION_FAULT, rule, status, remedy)
        elif vcu.neutral and rpm > TURNING_RPM:
            rule = f"the direction was not forward {moving}"
            remedy = f"Send direction 1 (forward) {at_rest}."
            self._stop(Fault.NEUTRAL_WHILE_MOVING, Cause.BRAKING_FAULT, rule, status, remedy)
        elif is_lasting and self._was_implausible:
            rule = f"{torque:.1f} Nm of torque and {100 * brake:.1f} % of brake were both requested"
            remedy = "Send a torque of 0 in 0x511 and 0x512 whenever either brake is above 0."
            cause = Cause.BRAKE_PLAUSIBILITY
            self._stop(Fault.BRAKE_PLAUSIBILITY, cause, rule, label("ai_brake"), remedy)

    def _stop(self, fault: Fault, cause: Cause, *account: str) -> None:
        self.car.vcu.trip(fault)
        if self.car.vcu.fault is fault and not self.shutdown:
            self.shutdown = Shutdown(to_seconds(self.car.state.tick), cause.value, *account)
