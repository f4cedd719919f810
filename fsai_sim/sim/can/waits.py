"""Says on the terminal what a car on the CAN bus is waiting for, once for each wait."""

import logging
from typing import NamedTuple

from fsai_sim.sim.can.comms import HANDSHAKE
from fsai_sim.sim.can.vcu_end import VcuEnd
from fsai_sim.sim.setup import SimConfig
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.vehicle.can.frames import label
from fsai_sim.vehicle.vcu_codes import State

_PATIENCE_TICKS = 2 * TICKS_PER_SECOND  # before a wait for the AI is worth a warning
_log = logging.getLogger(__name__)
_log.setLevel(logging.INFO)  # the terminal otherwise shows only warnings


class _Wait(NamedTuple):
    text: str
    is_routine: bool = False  # a step of every start, which is told at once


class WaitLog:
    def __init__(self, end: VcuEnd, config: SimConfig, auto_start: bool) -> None:
        self._end, self._config, self._auto_start = end, config, auto_start
        self._wait: _Wait | None = None
        self._ticks = 0

    def step(self, chequered_flag: bool) -> None:
        state, wait = self._end.car.vcu.state, None
        if state is State.OFF:
            wait = self._while_off()
        elif state is State.READY:
            wait = self._while_ready()
        elif state is State.DRIVING:
            wait = self._while_driving(chequered_flag)
        self._wait, self._ticks = wait, self._ticks + 1 if wait == self._wait else 0
        if wait and self._ticks == (0 if wait.is_routine else _PATIENCE_TICKS):
            _log.log(logging.INFO if wait.is_routine else logging.WARNING, "%s", wait.text)

    def _while_off(self) -> _Wait | None:
        vcu, late, can = self._end.car.vcu, self._end.comms.late, self._config.can
        if refusal := vcu.why_not_select():
            return _Wait(f"the car stays OFF: {refusal}")
        if late:
            wanted = ", ".join(sorted(label(name) for name in late if name != HANDSHAKE))
            how = "" if can.socketcan else " Start it as `fsai can exec -- PROGRAM`."
            return _Wait(
                f"waiting on {can.channel} for the AI to send {wanted or 'the handshake back'}."
                + how * (len(late) > 5)
            )
        if vcu.mission:
            return _Wait(
                f"the car stays OFF, waiting for the AI to confirm mission {vcu.mission.value}: "
                f"{label('ai_status')} has MISSION_STATUS {vcu.mission_status.value}, and needs "
                f"1 (selected) as soon as {label('vcu_status')} shows a mission"
            )
        return self._by_hand("the car is OFF, waiting for a mission: call vehicle/select_mission")

    def _while_ready(self) -> _Wait | None:
        car, vcu, times = self._end.car, self._end.car.vcu, self._config.vcu
        if vcu.has_taken_go:
            return _Wait(f"Go: waiting {times.siren_s:g} s for the siren, before DRIVING", True)
        if not vcu.has_been_ready:
            return _Wait(f"the car is READY, waiting {times.ready_s:g} s before it takes Go", True)
        if refusal := vcu.why_not_go(car.request, car.measured_steer):
            return _Wait(f"the car will not take Go: {refusal}")
        return self._by_hand("the car is READY, waiting for Go: call vehicle/go")

    def _while_driving(self, chequered_flag: bool) -> _Wait | None:
        car, status = self._end.car, label("ai_status")
        if not car.state.at_rest:
            return None
        if chequered_flag:
            return _Wait(f"at rest, waiting for MISSION_STATUS 3 (finished) in {status}")
        if car.request.throttle > 0:
            if car.vcu.neutral:
                return _Wait(f"the torque is ignored: {status} asks for neutral")
            if not any(request.limit_rpm for request in self._end.axles.requests):
                return _Wait("the torque drives nothing: the motors' speed limits are 0")
        return None

    def _by_hand(self, text: str) -> _Wait | None:
        return None if self._auto_start else _Wait(text, True)
