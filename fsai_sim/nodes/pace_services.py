"""Pause, step, reset and pace for the clocks of a replay and of the city, as a race has them."""

import math
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.pacing import Pacer
from fsai_sim.race.config import check_speed
from fsai_sim.support.errors import InputError


class PaceServices:
    def __init__(self, node: SimNode, tick: Callable[[], int], why_no_reset: str = "") -> None:
        self._node, self._tick, self._why_no_reset = node, tick, why_no_reset
        speed = node.given_parameters().get("speed", 1.0)
        self.pacer = Pacer(check_speed(speed, lockstep=True), may_catch_up=True)
        self.reset_wanted = False
        if node.has_parameter("speed"):  # to a number's type alone, which `max` does not have
            node.undeclare_parameter("speed")
        node.declare_parameter("speed", speed, ParameterDescriptor(dynamic_typing=True))
        node.add_on_set_parameters_callback(self._on_parameters)
        node.create_service(SetBool, "sim/pause", self._pause)
        node.create_service(srv.Step, "sim/step", self._step)
        node.create_service(Trigger, "sim/reset", self._reset)

    def await_tick(self, listeners: Callable[[], int], repeat: Callable[[], None]) -> bool:
        """False if a reset comes first. `repeat` is for a listener that joins during a pause."""
        self._node.spin_once(0.0)
        known = None
        while not self.reset_wanted and (wait_s := self.pacer.seconds_to_wait()) > 0:
            self._node.spin_once(wait_s)
            if wait_s == math.inf and known != (now := listeners()):
                known = now
                repeat()
        is_due, self.reset_wanted = not self.reset_wanted, False
        return is_due

    def _pause(self, request: Any, response: Any) -> Any:
        self.pacer.ticks_allowed, response.success = 0 if request.data else math.inf, True
        return response

    def _step(self, request: Any, response: Any) -> Any:
        left = self.pacer.ticks_allowed
        self.pacer.ticks_allowed = request.ticks + (0 if left == math.inf else max(left, 0))
        response.success, response.tick = True, self._tick() + int(self.pacer.ticks_allowed)
        return response

    def _reset(self, _: Any, response: Any) -> Any:
        self.reset_wanted = response.success = not self._why_no_reset
        response.message = self._why_no_reset
        return response

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "speed":
                    self.pacer.speed = check_speed(parameter.value, lockstep=True)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
