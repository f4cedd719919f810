"""Applies the EBS when the controller is gone by the wall clock, or one of its stages fails.

The car's own watchdog counts simulated time, and only once it is driving.
"""

import time
from collections.abc import Callable
from typing import Any

import rclpy

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.race.vehicle.command_input import LOST_CONTROLLER, CommandInput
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
        self._port_holders: list[Any] = []
        self._lost_in: World | None = None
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

    def hold_lost_port(self) -> None:
        """Fast DDS can go on writing to a killed process's port, unheard by the next to get it.

        So an idle participant takes that port, and the restarted node gets another.
        """
        world = self._world()
        if world.car.vcu.fault in LOST_CONTROLLER and world is not self._lost_in:
            self._lost_in, context = world, rclpy.Context()
            context.init(args=[], initialize_logging=False)
            name = f"_port_holder_{len(self._port_holders)}"
            holder = rclpy.create_node(name, context=context, enable_rosout=False)
            self._port_holders.append(holder)

    def release_ports(self) -> None:
        for holder in self._port_holders:
            holder.destroy_node()
            holder.context.shutdown()

    def _on_stack_status(self, message: Any) -> None:
        now = decoding.time_of(message)
        if message.waiting:
            self.waited_at = now
        others = {*self._commands.arbiter.senders} - {message.header.frame_id}
        # The failure of one that stands by, or that has a standby, ends no race.
        drives = "tracker" in self._config.outside_stages or not others
        if message.failed_stage and now >= self._origin() and drives:
            self._world().car.vcu.trip(Fault.of_stage(message.failed_stage))
