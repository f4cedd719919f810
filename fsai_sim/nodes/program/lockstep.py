"""Lockstep with a team's program, however its nodes are driven.

Each message goes out only when all the program's threads sleep, so it hears them in one order, and
its timers on simulated time have run before the clock goes on. Timers on the wall clock cannot be
held, so a program that has them is given real time.
"""

import os
import time
from collections.abc import Callable

from fsai_sim.nodes.clock.pacing import Pacer
from fsai_sim.nodes.program.watch import ProgramWatch
from fsai_sim.nodes.race.vehicle.command_input import CommandInput
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import GraphSettings
from fsai_sim.vehicle.vcu_codes import Fault

_QUICK_ANSWER_S = 0.002  # for so long it only yields: a core that goes to sleep is slow to wake
_POLL_S = 0.0005
_PROBE_S = 0.3  # with the clock held; a timer of 4 Hz or more shows in that time
_FIRST_ANSWER_S = 0.5
_REGULAR_ANSWERS = 5


class ProgramLockstep:
    def __init__(
        self,
        node: SimNode,
        graph: GraphSettings,
        program: ProgramWatch,
        commands: CommandInput,
        pacer: Pacer,
    ) -> None:
        assert node.shared
        self._node, self._graph, self._program = node, graph, program
        self._commands, self._pacer, self._shared = commands, pacer, node.shared
        self._activity = program.running.activity
        self._is_probed = self._has_sent = self._has_hung = False
        self._answers: int | None = 0  # control steps in a row; None once it has left one out
        self._shared.exchange.after_sending(self._await_rest)
        commands.drops_late_answers = False
        self._speed, pacer.speed = pacer.speed, min(pacer.speed, 1.0)  # until its kind is known

    def await_answer(self, is_control_tick: bool, is_first: bool) -> bool:
        """Returns False if the program turns out to follow the wall clock."""
        commands, arbiter = self._commands, self._commands.arbiter
        self._take_in()
        if is_first:
            self._program.wait(_FIRST_ANSWER_S, lambda: commands.count)
            self._take_in()
        if commands.count and not self._is_probed:
            self._is_probed, before = True, commands.count
            self._program.wait(_PROBE_S, lambda: commands.count > before)
            if commands.count > before:
                return False
            self._pacer.speed = self._speed
        if is_control_tick and self._is_probed and self._answers is not None:
            # One that waits for a GPU, or calls sleep, looks idle before it has answered.
            is_regular = self._answers >= _REGULAR_ANSWERS
            patience_s = self._graph.controller_timeout_s if is_regular else _FIRST_ANSWER_S
            self._program.wait(patience_s, lambda: arbiter.any_has_answered)
            if is_regular and not arbiter.any_has_answered:
                self._give_up()
            self._answers = self._answers + 1 if arbiter.any_has_answered else None
        return True

    def release(self, why: str) -> None:
        """From now on the car follows the wall clock."""
        self._shared.exchange.after_sending(None)
        self._program.is_repeatable = self._pacer.may_catch_up = False
        self._node.get_logger().info(f"the program {why}, so the race runs in real time")

    def _take_in(self) -> None:
        """Our nodes send what this tick gives, and all that the program answers is heard."""
        self._node.spin_once(0.0)
        while self._has_sent:
            self._has_sent, heard = False, -1
            self._await(self._activity.has_delivered)
            while heard < (heard := self._commands.count):
                self._shared.run_queued_callbacks()
                self._node.spin_once(0.0)

    def _await_rest(self) -> None:
        self._has_sent = True
        self._await(self._activity.is_idle)

    def _await(self, condition: Callable[[], bool]) -> None:
        began = time.monotonic()
        os.sched_yield()
        while not (self._has_hung or condition() or self._node.stop.requested):
            if (waited_s := time.monotonic() - began) < _QUICK_ANSWER_S:
                os.sched_yield()
            elif waited_s < self._graph.controller_timeout_s:
                time.sleep(_POLL_S)
            else:
                self._give_up()

    def _give_up(self) -> None:
        self._has_hung = True
        limit = f"graph.controller_timeout_s ({self._graph.controller_timeout_s:g} s)"
        self._program.fail(Fault.CONTROLLER_TIMEOUT, f"gave no answer within {limit}")
