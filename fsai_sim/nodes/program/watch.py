"""Starts a team's program for the car's node, and fails the race when the program fails."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.program.running import RunningProgram
from fsai_sim.nodes.race.vehicle.command_input import CommandInput
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.sim.car.vcu import Vcu
from fsai_sim.sim.results.program_report import ProgramReport, last_lines
from fsai_sim.support.files import write_whole
from fsai_sim.vehicle.vcu_codes import Fault, State

_LOOK_S = 0.05
_DISCOVERY_S = 0.4  # without a change; longer than between two announcements of a process
_NEVER_IDLE_S = 5.0
_PROMPT_S = 2.0


class ProgramWatch:
    """The words come from the launch. Anyone can publish a configuration, as a bag does."""

    def __init__(
        self, node: SimNode, config: RunConfig, commands: CommandInput, vcu: Callable[[], Vcu]
    ) -> None:
        given = node.given_parameters()
        self._node, self._config, self._commands, self._vcu = node, config, commands, vcu
        self._folder = RunFolder(Path(given["run_folder"]))
        self._nodes_before = len(node.get_node_names())
        words = json.loads(given["program_words"])
        self.running = RunningProgram(words, config, self._folder.program_log)
        self.is_repeatable = bool(config.graph.lockstep) and not config.interface
        node.listen(topics.MISSED_ANSWER, lambda _: setattr(self, "is_repeatable", False))
        self._failure, self._lines = "", list[str]()
        self._has_driven, self._look_at = False, 0.0
        self._began = time.monotonic()

    def await_connection(self, prompt: Callable[[], None]) -> bool:
        """Holds the first tick, so that the program hears it, and only once.

        `prompt` sends it all the same, for a program that connects only when it hears something.
        Returns whether the program came to rest.
        """
        if self._config.interface or not self._config.outside_parts:
            return False  # there, Go waits for the program
        seen, changed_at, prompted_at = None, 0.0, time.monotonic()
        while not self._vcu().fault:
            self.wait(_LOOK_S)
            now, is_idle = time.monotonic(), self.running.activity.is_idle()
            if seen != (seen := self._endpoints()):
                changed_at = now
            elif self._is_connected():
                if now - changed_at > (_DISCOVERY_S if is_idle else _NEVER_IDLE_S):
                    return is_idle
            elif is_idle and now - max(changed_at, prompted_at) > _PROMPT_S:
                prompted_at = now
                prompt()
        return False

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while not (until() or self._vcu().fault) and (left_s := deadline - time.monotonic()) > 0:
            self._node.spin_once(left_s)

    def check(self, speed: float, is_paused: bool) -> None:
        vcu, now = self._vcu(), time.monotonic()
        self._has_driven |= vcu.state is State.DRIVING
        if now < self._look_at or self._failure or vcu.state is State.FINISHED:
            return
        self._look_at, graph = now + _LOOK_S, self._config.graph
        if is_paused or not graph.auto_start:
            self._began = now
        ready_s = self._config.vcu.ready_s / (speed if speed < math.inf else 1.0)
        status = self.running.status
        # One that exits well after its last command is left to the car's watchdog.
        if status or (status == 0 and not self._has_driven and self._config.outside_parts):
            self.fail(Fault.CONTROLLER_ERROR, self.running.describe_exit())
        elif not self._has_driven and now - self._began > graph.program_timeout_s + ready_s:
            limit = f"graph.program_timeout_s ({graph.program_timeout_s:g} s)"
            self.fail(Fault.CONTROLLER_TIMEOUT, self._describe_no_start(limit))

    def fail(self, fault: Fault, failure: str) -> None:
        if not self._failure:
            self._failure, self._lines = failure, last_lines(self._folder.program_log)
            self._vcu().trip(fault)

    def close(self) -> None:
        """Its lines are taken first, as it may have much to say about being stopped."""
        lines = self._lines or last_lines(self._folder.program_log)
        self.running.close()
        report = ProgramReport(self.is_repeatable, self._failure or None, lines)
        write_whole(self._folder.program_report, msgspec.json.encode(report))

    def _describe_no_start(self, limit: str) -> str:
        if self._config.interface:  # the bridge or the bus is connected in its place
            return f"did not start the car within {limit}"
        if not self._is_connected():
            return f"did not connect within {limit}"
        awaited = "first answer" if self._config.outside_stages else "first command"
        if self._config.outside_stages == ["planner"]:
            awaited = "first path that is not empty"
        return f"is running, but did not start the car within {limit}: Go waits for its {awaited}"

    def _is_connected(self) -> bool:
        if self._config.has_outside_controller:
            return bool(self._commands.count_publishers())
        return len(self._node.get_node_names()) > self._nodes_before

    def _endpoints(self) -> list[tuple[int, int]]:
        node = self._node
        names = (name for name, _ in node.get_topic_names_and_types())
        return [(node.count_publishers(name), node.count_subscribers(name)) for name in names]
