"""Commands on `command`, `wheel_command` or `cmd`, on their way to the arbiter."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.race.vehicle.command_errors import CommandErrors
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.car.arbiter import Arbiter
from fsai_sim.sim.car.world import World
from fsai_sim.support.clock import to_ticks
from fsai_sim.vehicle.ackermann import AckermannAdapter
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.vcu_codes import Fault

LOST_CONTROLLER = Fault.CONTROLLER_SILENT, Fault.CONTROLLER_TIMEOUT
_TOPICS = topics.COMMAND, topics.WHEEL_COMMAND, topics.ACKERMANN
_ACKERMANN_FIELDS = "steering_angle", "speed", "acceleration"


class CommandInput:
    def __init__(self, node: SimNode, config: RunConfig, world: Callable[[], World]) -> None:
        # Early enough for the standby's next command to beat the watchdog.
        handover = max(
            to_ticks(config.vcu.watchdog_s) - 2 * config.control.ticks, config.control.ticks + 1
        )
        self.arbiter = Arbiter(handover)
        self.now = 0
        self.heard_at = time.monotonic()
        self._node = node
        self._world = world
        self.drops_late_answers = config.graph.lockstep
        self.count = 0
        self._adapter_of = lru_cache(16)(
            lambda _: AckermannAdapter(config.vehicle, config.control.ackermann)
        )
        self._errors = CommandErrors(node, config)
        self._publishers = 0
        self._before_fault: set[bytes] = set()
        node.listen(topics.COMMAND, self._on_command, topics.ANY_SENDER)
        node.listen(topics.WHEEL_COMMAND, self._on_command, topics.ANY_SENDER)
        node.listen(topics.ACKERMANN, self._on_ackermann, topics.ANY_SENDER)

    def count_publishers(self) -> int:
        """One controller may publish both pedals and wheel torques."""
        pedals, torques, speeds = (self._node.count_publishers(topic.name) for topic in _TOPICS)
        return int(max(pedals, torques) + speeds)

    def forget_senders(self) -> None:
        """For a new race. A controller that was lost has no claim to it."""
        self.arbiter.take(self.now + 1)
        if self._world().car.vcu.fault in LOST_CONTROLLER:
            self.arbiter.active = ""
        self._adapter_of.cache_clear()
        self.heard_at = time.monotonic()

    def lost_controller_is_back(self) -> bool:
        """By its publisher: while the clock stands, a node has nothing to answer."""
        is_lost = self._world().car.vcu.fault in LOST_CONTROLLER
        return is_lost and bool(self._publisher_ids() - self._before_fault)

    def note_publishers(self) -> None:
        """Those that were there while the car still had its commands."""
        if not self._world().car.vcu.fault:
            self._before_fault = self._publisher_ids()

    def _publisher_ids(self) -> set[bytes]:
        node = self._node
        names = (node.resolve_topic_name(t.name) for t in _TOPICS)
        found = (each for name in names for each in node.get_publishers_info_by_topic(name))
        return {bytes(each.endpoint_gid) for each in found}

    def warn_of_rivals(self) -> None:
        """rclpy does not say who published a message, so senders without a name look like one."""
        publishers = self.count_publishers()
        if publishers > max(self._publishers, 1):
            self._node.get_logger().warning(
                f"{publishers} publishers send commands. Any with the same header.frame_id cannot "
                "be told apart, and fight over the car: give each its own."
            )
        self._publishers = publishers

    def _on_command(self, message: Any) -> None:
        sender = message.header.frame_id or topics.COMMAND.name
        command = decoding.command_from(message)
        self._offer(message, sender, command, command.numbers)

    def _on_ackermann(self, message: Any) -> None:
        sender, drive = message.header.frame_id or topics.ACKERMANN.name, message.drive
        command = self._adapter_of(sender).command(
            drive.steering_angle, drive.speed, drive.acceleration, self._world().car.speed
        )
        self._offer(
            message,
            sender,
            command,
            lambda: {name: getattr(drive, name) for name in _ACKERMANN_FIELDS},
        )

    def _offer(
        self, message: Any, sender: str, command: Command, sent: Callable[[], dict[str, float]]
    ) -> None:
        """`sent` gives the numbers that `command` was made from."""
        if self.drops_late_answers and 0 < decoding.time_of(message) < self.now:
            return  # it answers a tick that has passed
        self.count += 1
        world = self._world()
        refusal = world.car.why_not_take(command) if command.wheel_torques_nm else None
        is_usable = command.is_finite() and not refusal
        if refusal:
            self._node.get_logger().warning(f"dropped a command: {refusal}", once=True)
        elif not is_usable:
            world.send(command)  # which drops it, with a warning
        # The failure of one that stands by, or that has a standby, ends no race.
        if not (is_usable or {*self.arbiter.senders} - {sender}):
            if refusal:
                self._errors.report_refusal(sender, refusal, self.now)
            else:
                self._errors.report(sender, sent(), self.now)
            world.car.vcu.trip(Fault.of_stage(self._errors.kind))
        self.arbiter.offer(sender, command if is_usable else None, self.now)
        self.heard_at = time.monotonic()
