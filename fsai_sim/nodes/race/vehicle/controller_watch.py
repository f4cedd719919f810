"""Applies the EBS when the controller is gone by the wall clock, or one of its stages fails.

The car's own watchdog counts simulated time, and only once it is driving.
"""

import time
from collections.abc import Callable
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.race.vehicle.command_input import CommandInput
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.car.world import World
from fsai_sim.support.compile_locks import has_timed_out
from fsai_sim.vehicle.vcu_codes import Fault, State


class ControllerWatch:
    def __init__(
        self,
        node: SimNode,
        config: RunConfig,
        commands: CommandInput,
        world: Callable[[], World],
        origin: Callable[[], int],
    ) -> None:
        """`origin` gives the stamp of this race's first tick."""
        self._node, self._config, self._commands = node, config, commands
        self._world, self._origin = world, origin
        self._has_node = not config.has_outside_controller
        self._has_all_stages = not config.outside_parts
        self.waited_at = 0  # the newest stamp at which it had no answer from an outside stage
        node.listen(topics.STACK_STATUS, self._on_stack_status)
        node.listen(topics.COMMAND_ERROR, self._on_stack_status)  # a bridge's

    def is_absent(self) -> bool:
        """One that waits for an outside stage sends no commands, but has its status topic."""
        if self._has_all_stages:
            return not self._commands.count_publishers()
        return self._has_node and not self._node.count_publishers(topics.STACK_STATUS.name)

    def check_silence(self) -> None:
        vcu = self._world().car.vcu
        if vcu.on_can and not self._has_node:
            return
        silent_s = time.monotonic() - self._commands.heard_at
        if has_timed_out(silent_s, self._config.graph.controller_timeout_s) and (
            self._has_all_stages or vcu.state is State.DRIVING or self.is_absent()
        ):
            vcu.trip(Fault.CONTROLLER_TIMEOUT)

    def _on_stack_status(self, message: Any) -> None:
        now = decoding.time_of(message)
        if message.waiting:
            self.waited_at = now
        others = {*self._commands.arbiter.senders} - {message.header.frame_id}
        # The failure of one that stands by, or that has a standby, ends no race.
        drives = "tracker" in self._config.outside_stages or not others
        if message.failed_stage and now >= self._origin() and drives:
            self._world().car.vcu.trip(Fault.of_stage(message.failed_stage))
