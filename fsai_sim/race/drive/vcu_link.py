"""The guard on the ADS-DV's bus, where the mission and Go are the VCU's to give."""

import math
from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from fsai_sim.inputs.briefing import MissionName
from fsai_sim.inputs.readings import Wheels
from fsai_sim.race.drive.guard import Guard
from fsai_sim.race.drive.reports import DriveStatus
from fsai_sim.race.drive.settings import DriveSettings
from fsai_sim.vehicle.can.ai_end import AiEnd
from fsai_sim.vehicle.can.bus import Frame
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.vcu_codes import Mission, State

_MISSIONS: dict[int, MissionName] = {Mission.named(name): name for name in get_args(MissionName)}
_STATES = {state.value: state.name for state in State}
_SILENT_S = 0.5
_GONE_S = 3.0


class VcuLink:
    def __init__(self, guard: Guard, settings: DriveSettings, vehicle: Vehicle) -> None:
        self._guard, self._asked, self._vehicle = guard, settings.mission, vehicle
        # The motors hold the cap too, whatever the odometry says.
        top_rpm = min(vehicle.drive.max_rpm, settings.max_speed * vehicle.rpm_per_mps)
        self._ai = AiEnd(replace(vehicle, drive=replace(vehicle.drive, max_rpm=top_rpm)))
        self._heard_at, self._was_ready = -math.inf, False

    def answer(self, received: Sequence[Frame], now_s: float) -> list[Frame]:
        ai, guard = self._ai, self._guard
        if has_status := ai.hear(received):
            self._heard_at = now_s
        if ai.state == State.OFF and not (self._asked or guard.has_started):
            guard.mission = _MISSIONS.get(ai.mission)
        guard.car_trouble = self._trouble(now_s)
        guard.wheel_speed = sum(ai.wheel_rpm) / 4 / self._vehicle.rpm_per_mps
        self._follow_state()
        ai.command, ai.finished = guard.request(now_s).command, guard.state == "finished"
        if guard.state == "stopped":  # the VCU has no second Go
            guard.fail(guard.reason)
        # Without this the VCU stays OFF, and takes no Go.
        ai.confirms_mission = ai.state != State.OFF or not guard.why_not_go(now_s)
        ai.emergency_stop = guard.asks_for_ebs and ai.state in (State.READY, State.DRIVING)
        return ai.frames() if has_status else []

    def is_done(self, now_s: float) -> bool:
        """Until the car is switched off, silence from the AI would apply its EBS."""
        is_off = self._ai.state == State.OFF or now_s - self._heard_at > _GONE_S
        return is_off and self._guard.has_started and self._guard.state in ("finished", "failed")

    def status(self, now_s: float) -> DriveStatus:
        ai = self._ai
        wheels = Wheels(ai.wheel_rpm, ai.pulse_counts, ai.steering_angle)
        return replace(self._guard.status(now_s), vcu=_STATES.get(ai.state, ""), wheels=wheels)

    def _trouble(self, now_s: float) -> str:
        chosen = _MISSIONS.get(self._ai.mission)
        if now_s - self._heard_at > _SILENT_S:
            return "no VCU is heard on the bus: check can.channel and can.socketcan"
        if chosen is None:
            return "no mission is chosen on the car"
        if self._guard.mission not in (None, chosen):
            return f"the car's mission is {chosen}, and the drive's is {self._guard.mission}"
        return ""

    def _follow_state(self) -> None:
        guard, state = self._guard, self._ai.state
        if state == State.EMERGENCY_BRAKE and not guard.asks_for_ebs:
            guard.fail("the VCU applied the EBS")
        elif state == State.DRIVING and guard.state == "waiting":
            if self._was_ready:
                guard.start()  # it cannot be refused, so any trouble now is a pause
            else:
                guard.fail("the VCU was DRIVING before this launch")
        elif state == State.OFF and guard.has_started:
            guard.fail("the car was switched off")
        self._was_ready = state == State.READY
