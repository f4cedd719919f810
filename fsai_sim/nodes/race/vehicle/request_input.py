"""A controller's requests to finish or for the EBS, on their way to the car."""

from collections.abc import Callable
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.race.vehicle.command_input import CommandInput
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.car.world import World
from fsai_sim.vehicle.mission_request import MissionRequest


class RequestInput:
    def __init__(
        self, node: SimNode, config: RunConfig, commands: CommandInput, world: Callable[[], World]
    ) -> None:
        self._commands, self._world = commands, world
        self._is_expected = bool(config.control.declares)
        self._stamps: dict[str, int] = {}  # the newest, by sender
        node.listen(topics.MISSION_REQUEST, self._on_request)

    @property
    def is_awaited(self) -> bool:
        """In lockstep, the tick's command may overtake its request."""
        now, stamps = self._commands.now, self._stamps
        if not stamps:
            return self._is_expected
        return self._is_expected and stamps.get(self._commands.arbiter.active, now) < now

    def _on_request(self, message: Any) -> None:
        sender, stamp = message.header.frame_id, decoding.time_of(message)
        arbiter, world = self._commands.arbiter, self._world()
        self._stamps[sender] = stamp or self._commands.now
        stands_by = sender != arbiter.active and sender in arbiter.senders
        is_before_reset = 0 < stamp < self._commands.now - world.car.tick
        if not (stands_by or is_before_reset):
            world.declare(MissionRequest(message.finished, message.emergency_stop))
