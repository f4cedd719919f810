"""The bus, as the node that owns the car and its one VCU serves it."""

import time

from fsai_sim import msg
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.entry import Race
from fsai_sim.sim.can.world import CanWorld
from fsai_sim.sim.events.timeline import Timeline
from fsai_sim.support.clock import TICK_S
from fsai_sim.vehicle.can.bus import open_bus


class CanPort:
    def __init__(self, node: SimNode, race: Race) -> None:
        self._race, self._bus = race, open_bus(race.config.can)
        self._shutdown_out, self._logger = node.advertise(topics.SHUTDOWN), node.get_logger()

    def new_world(self, timeline: Timeline) -> CanWorld:
        self.world = CanWorld(self._race, self._race.config.graph.auto_start, timeline)
        self._sent_at, self._has_told = time.monotonic(), False
        return self.world

    def send(self, now: int) -> None:
        if (shutdown := self.world.vcu_end.shutdown) and not self._has_told:
            self._has_told = True
            self._logger.warning(shutdown.describe())
            fields = {name: getattr(shutdown, name) for name in shutdown.__struct_fields__}
            self._shutdown_out.publish(msg.Shutdown(header=messages.header(now, ""), **fields))
        self._bus.send(self.world.frames())
        self._sent_at = time.monotonic()

    def receive(self) -> None:
        """Also while the clock stands, or a sender would block."""
        self.world.vcu_end.hear(self._bus.receive())

    def end_tick(self, speed: float) -> None:
        """A tick that came late counts as one, and one that catches up as the time that it took."""
        waited_s = speed * (time.monotonic() - self._sent_at)
        self.receive()
        self.world.waited_s = TICK_S if waited_s > TICK_S / 2 else waited_s
