"""Says why the car has not moved, when a team's nodes should drive it."""

import os
import time
from collections.abc import Callable
from typing import Any

from fsai_sim.controllers.registry import NO_CONTROLLER
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.race.referee.graph_snapshot import snapshot_of
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.race.standstill.advice import Advice, advise
from fsai_sim.race.standstill.snapshot import Side
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.signals import RELAUNCH_VARIABLE
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

_PATIENCE_S = 3.0  # by the wall clock, since the team's nodes last changed
_LOOK_S = 1.0
_NO_START = "stuck", "controller_silent", "controller_timeout"


class StandstillWatch:
    def __init__(self, node: SimNode, config: RunConfig, tell: Callable[[str], None]) -> None:
        self.switch_on: tuple[str, ...] = ()  # the sensors with which to start again
        self._node, self._config, self._tell = node, config, tell
        self._is_needed = config.controller == NO_CONTROLLER or bool(config.outside_stages)
        # A stack on the CAN bus would not outlive the bus, but a `program` is started again too.
        is_safe = config.interface != "can" or bool(config.program)
        self._may_relaunch = RELAUNCH_VARIABLE in os.environ and is_safe
        self._bridge_hears = False
        if config.bridge_drives:
            node.listen(topics.HAS_COMMANDS, self._on_bridge)

    def begin(self, scorecard: Scorecard) -> None:
        """For each attempt."""
        self._scorecard, self._is_watching = scorecard, self._is_needed
        self._since = self._looked_at = time.monotonic()
        self._theirs, self._source = Side(), ""
        self._tick = self._go_tick = -1

    def see(self, car: CarState, command_source: str) -> None:
        if self._config.bridge_drives:
            self._scorecard.has_commands = self._bridge_hears
        if not self._is_watching:
            return
        if self._tick < 0:
            self._since = time.monotonic()
        self._source = command_source
        if car.vcu_state is State.READY and car.tick > self._tick:
            if self._go_tick < 0:
                self._go_tick = car.tick + to_ticks(self._config.vcu.ready_s)
            if car.tick <= self._go_tick:  # a stack may rightly be silent until Go
                self._since = time.monotonic()
        self._tick = car.tick
        # On stands, an inspection moves only the steering and the wheels.
        is_inspected = self._scorecard.referee.steps and car.vcu_state is State.DRIVING
        if not car.at_rest or is_inspected:  # nor may a new start then replace what was driven
            self._is_watching, self._scorecard.advice, self._may_relaunch = False, None, False

    def look(self) -> None:
        """Call now and again."""
        now = time.monotonic()
        if self._is_watching and self._tick >= 0 and now > self._looked_at + _LOOK_S:
            self._looked_at, graph = now, snapshot_of(self._node, self._config)
            if graph.theirs != self._theirs:
                self._theirs, self._since = graph.theirs, now
            if now > self._since + _PATIENCE_S:
                self._give(advise(graph, self._config, self._has_commands))

    def look_at_end(self) -> None:
        """A fast clock can end the race before `look` has lost patience."""
        if self._is_watching and self._scorecard.status.reason in _NO_START:
            graph = snapshot_of(self._node, self._config)
            if any(graph.theirs):  # or else they have left, and the last advice stands
                self._give(advise(graph, self._config, self._has_commands))
        self._is_watching = False

    @property
    def _has_commands(self) -> bool:
        return self._bridge_hears if self._config.bridge_drives else bool(self._source)

    def _give(self, advice: Advice | None) -> None:
        text = f"the car has not moved: {advice.text}" if advice else None
        if advice and advice.switch_on and self._may_relaunch:
            self.switch_on, self._is_watching = advice.switch_on, False
            self._tell(f"{text}. The simulator now starts again with that.")
        elif text and text != self._scorecard.advice:
            self._tell(text)
        self._scorecard.advice = text

    def _on_bridge(self, message: Any) -> None:
        self._bridge_hears = message.data
