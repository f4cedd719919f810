"""Drives the bus from any controller's `command`, as a team's own bridge does on the car."""

from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.sim.referee.status import Phase
from fsai_sim.support.clock import to_ticks
from fsai_sim.vehicle.can.ai_end import AiEnd
from fsai_sim.vehicle.can.bus import join_bus
from fsai_sim.vehicle.vcu_codes import State

_WAIT_S = 0.05
_MOST_MESSAGES = 4  # between two answers: a command, a status, and some to catch up


class CanDriver(SimNode):
    def run(self) -> None:
        config = self.await_config()
        self.check_parameters(config)
        ai = self._ai = AiEnd(config.vehicle)
        self._silent_sets: int | None = None  # of frames, since the last command
        self._declared, self._origin = False, decoding.FIRST_ORIGIN
        self._declares_for_it = config.rules.auto_stop or not config.control.declares
        self.listen(topics.COMMAND, self._on_command, topics.NEWEST)
        self.listen(topics.RACE_STATUS, self._on_status, topics.NEWEST)
        self.listen(topics.MISSION_REQUEST, self._on_request)
        while not (bus := join_bus(config.can)).is_connected:
            self.spin_once()
        while True:
            received = bus.receive(_WAIT_S)
            for _ in range(_MOST_MESSAGES):
                self.spin_once(0.0)
            if (frames := ai.answer(received)) and self._silent_sets is not None:
                bus.send(frames)
                self._silent_sets += 1
                # The frames go on by themselves, so the VCU cannot see that the controller hangs.
                if ai.state == State.DRIVING:
                    ai.emergency_stop |= self._silent_sets > to_ticks(config.vcu.watchdog_s)

    def _on_command(self, message: Any) -> None:
        if (command := decoding.command_from(message)).is_finite():
            self._ai.command, self._silent_sets = command, 0

    def _on_status(self, message: Any) -> None:
        if (origin := decoding.origin_of(message)) != self._origin:
            self._origin, self._declared, self._ai.emergency_stop = origin, False, False
        flag = message.phase in (Phase.STOPPING, Phase.FINISHED)
        self._ai.finished = self._declared or (flag and self._declares_for_it)

    def _on_request(self, message: Any) -> None:
        self._declared = message.finished
        self._ai.emergency_stop |= message.emergency_stop
