"""The guard's requests, as answers to the VCU's frames."""

import time

from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.drive.guard import Guard
from fsai_sim.race.drive.reports import DriveStatus
from fsai_sim.race.drive.settings import DriveSettings
from fsai_sim.race.drive.vcu_link import VcuLink
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.can.bus import Bus, join_bus

_WAIT_S = 0.02
_MOST_CALLBACKS = 4  # between two answers: a report, the clock, and some to catch up


class CanOutput:
    how_to_go = "the VCU gives it"

    def __init__(
        self, node: SimNode, guard: Guard, settings: DriveSettings, config: RunConfig
    ) -> None:
        self._node, self._settings, self._bus = node, config.can, Bus()
        self._link = VcuLink(guard, settings, config.vehicle)

    def turn(self) -> None:
        if not self._bus.is_connected:
            self._bus = join_bus(self._settings)
        received = self._bus.receive(_WAIT_S)
        for _ in range(_MOST_CALLBACKS):
            self._node.handle_one(0.0)
        self._bus.send(self._link.answer(received, time.monotonic()))

    def send_soon(self) -> None:
        """The VCU asks every 10 ms."""

    def go(self) -> None:
        raise InputError("on CAN only the VCU gives Go")

    def status(self) -> DriveStatus:
        return self._link.status(time.monotonic())

    def is_done(self) -> bool:
        return self._link.is_done(time.monotonic())
