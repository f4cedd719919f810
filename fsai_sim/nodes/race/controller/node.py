"""Runs any `Controller` as a node, around whichever of its stages are a team's own nodes."""

import logging
from collections import deque
from functools import partial
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.controllers.driver import Driver
from fsai_sim.nodes.interfaces import messages, tick_messages, topics
from fsai_sim.nodes.race.controller.outside_stages import STAND_INS
from fsai_sim.nodes.race.controller.parameters import with_parameters
from fsai_sim.nodes.race.controller.sensor_input import SensorInput
from fsai_sim.nodes.race.controller.stage_output import StageOutput
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.race.settings.controller_settings import makes_own_map
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.setup import briefing_for
from fsai_sim.stack.registry import STAGES
from fsai_sim.stack.stage import StageError
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.vehicle.command import Command

_PLAN_TICKS = 10  # paths are slow to build, and only for display
_log = logging.getLogger(__name__)


class ControllerNode(SimNode):
    def turns(self) -> Turns:
        race = self.await_config()
        config = self._config = with_parameters(race, self.executable, self.given_parameters())
        self.show_settings(config, "controller", *STAGES, "map", "tuning")
        self._track = self.await_track()
        self._outside: dict[str, Any] = {
            kind: STAND_INS[kind](self, config.graph, partial(self._publish_before, kind))
            for kind in STAND_INS.keys() & config.outside_stages
        }
        # The scores are of the race's own controller, not of one that stands by.
        is_shown = race.has_outside_controller or config == race or makes_own_map(config)
        slam = self._outside.get("slam")
        self._output = StageOutput(self, config, self._track.start, slam) if is_shown else None
        if (planner := self._outside.get("planner")) and (output := self._output):
            planner.frames = output.frames
        self._origin, self._tick = decoding.FIRST_ORIGIN, -1
        self._make_driver()
        self._plan_out, self._targets_out, self._explanation_out, self._status_out = map(
            self.advertise, (topics.PLAN, topics.TARGETS, topics.EXPLANATION, topics.STACK_STATUS)
        )
        # A stand-in spins while it waits, so ticks are handled outside the callbacks.
        ticks: deque[decoding.DriverInputs] = deque(maxlen=1)
        self._is_repeated = False
        SensorInput(self, config, self._track, ticks.append, self._on_repeat)
        self.await_recorder(config)
        self.await_referee(config)
        if config.graph.lockstep:
            self.spin_until(lambda: all(s.inbox.has_publisher for s in self._outside.values()))
        self._request_out = (
            self.advertise(topics.MISSION_REQUEST) if config.control.declares else None
        )
        drives = not config.is_outside("tracker")
        if drives and config.vehicle.drive.wheel_motors:
            self._wheel_command_out = self.advertise(topics.WHEEL_COMMAND)
        # Last: it tells the car that all is ready.
        self._command_out = self.advertise(topics.COMMAND) if drives else None
        while True:
            while not (ticks or self._is_repeated):
                yield POLL_S
            self._on_tick(ticks.pop() if ticks else None)

    def _make_driver(self) -> None:
        self._driver: Driver | None = None
        self._failure: StageError | None = None
        self._last_command = Command()
        driver = Driver(self._config.controller, self._outside)
        if self._output:
            self._output.begin(driver)
        try:
            self.stop.interruptible(driver.reset, briefing_for(self._config, self._track))
            self._driver = driver
        except StageError as error:
            self._fail(error)

    def _fail(self, error: StageError) -> None:
        _log.error("%s", error, exc_info=error.cause)
        self._failure = error

    def _on_repeat(self) -> None:
        self._is_repeated = True

    def _on_tick(self, inputs: decoding.DriverInputs | None) -> None:
        """None: the last tick was sent again."""
        if inputs:
            is_reset, self._origin = inputs.origin != self._origin, inputs.origin
            if is_reset and self._tick >= 0:
                self._make_driver()
            for stand_in in self._outside.values():
                stand_in.origin = self._origin
            self._tick = inputs.status.tick
        now, driver = self._origin + self._tick, self._driver
        try:
            if driver and not self._failure:
                self._answer(driver, inputs, now)
        except StageError as error:
            self._fail(error)
        self._is_repeated = False
        waiting = bool(driver and self._awaits_a_stage(driver) and not self._failure)
        if waiting or self._failure or self._is_first_of(TICKS_PER_SECOND):
            step_ms = driver.step_ms() if driver else {}
            self._status_out.publish(
                messages.stack_status_message(waiting, self._failure, step_ms, now, self.get_name())
            )

    def _answer(self, driver: Driver, inputs: decoding.DriverInputs | None, now: int) -> None:
        if inputs:
            is_before_go = inputs.status.phase is Phase.WAITING
            command = self.stop.interruptible(driver.answer, inputs.observation, is_before_go)
            self._last_command = command
        # As in one process, what the stages make of the race's last tick is not scored.
        if inputs and not inputs.status.is_over:
            self._publish_stages()
        elif not inputs and not self._command_out:
            self._publish_stages(again=True)
        if self._request_out:
            request = driver.request()
            self._request_out.publish(tick_messages.request_message(request, now, self.get_name()))
        if self._command_out and not self._awaits_a_stage(driver):
            command, name = self._last_command, self.get_name()
            if command.wheel_torques_nm:
                self._wheel_command_out.publish(
                    tick_messages.wheel_command_message(command, now, name)
                )
            else:
                self._command_out.publish(tick_messages.command_message(command, now, name))
        if inputs and self._is_first_of(_PLAN_TICKS):
            self._show_thinking(driver, now)

    def _awaits_a_stage(self, driver: Driver) -> bool:
        """For the first answer of a team's own node."""
        answer = driver.stack.trajectory if driver.stack else driver.detections
        return answer is None and bool(self._config.outside_stages)

    def _is_first_of(self, span: int) -> bool:
        return self._config.control.schedule.is_first_of(self._tick, span)

    def _publish_stages(self, again: bool = False) -> None:
        if self._output:
            self._output.publish(self._origin, self._tick, again)

    def _publish_before(self, kind: str) -> None:
        """What the stages ahead of a team's node have made of this tick."""
        if kind == "planner":
            self._publish_stages()
        elif kind == "slam" and self._output:
            self._output.publish_detections(self._origin)

    def _show_thinking(self, driver: Driver, now: int) -> None:
        if explanation := driver.explanation():
            self._explanation_out.publish(messages.explanation_message(explanation, now))
        if plan := driver.plan():
            self._plan_out.publish(tick_messages.path_message(plan.path, now))
            self._targets_out.publish(tick_messages.targets_message(plan.targets, now))
