"""Pause, step, reset and pace: what the owner of a clock offers."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.nodes.clock.pacing import Pacer
from fsai_sim.nodes.live.presence import is_page_open
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import check_speed
from fsai_sim.support.errors import InputError


def serve_pace(
    node: SimNode, speed: object, lockstep: bool | None, tick: Callable[[], int]
) -> Pacer:
    """One that obeys `sim/pause`, `sim/step` and the parameter `speed`, whose default is given."""
    speed = node.given_parameters().get("speed", speed)
    pacer = Pacer(check_speed(speed, lockstep), may_catch_up=bool(lockstep))

    def pause(request: Any, response: Any) -> Any:
        pacer.pause(request.data)
        response.success = True
        return response

    def step(request: Any, response: Any) -> Any:
        response.success, response.tick = True, tick() + pacer.allow(request.ticks)
        return response

    def on_parameters(parameters: list[Any]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "speed":
                    pacer.speed = check_speed(parameter.value, lockstep)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    if node.has_parameter("speed"):  # it was declared as a number, which `max` is not
        node.undeclare_parameter("speed")
    node.declare_parameter("speed", speed, ParameterDescriptor(dynamic_typing=True))
    node.add_on_set_parameters_callback(on_parameters)
    node.create_service(SetBool, "sim/pause", pause)
    node.create_service(srv.Step, "sim/step", step)
    return pacer


class Playback:
    """The clock of a replay or a city, which waits for no other node."""

    def __init__(self, node: SimNode, tick: Callable[[], int], why_no_reset: str = "") -> None:
        self._node, self._why_no_reset, self._reset_wanted = node, why_no_reset, False
        self.pacer = serve_pace(node, 1.0, True, tick)
        node.create_service(Trigger, "sim/reset", self._reset)

    def interrupt(self) -> None:
        """As a reset does."""
        self._reset_wanted = True

    def await_page(self, ending: str) -> bool:
        """At the end: whether a reset comes while the live view is still open."""
        if self._why_no_reset:
            return False
        if is_page_open(self._node):
            print(f"{ending}: close its page, or press Ctrl-C", flush=True)
        self._node.spin_until(lambda: self._reset_wanted or not is_page_open(self._node))
        came, self._reset_wanted = self._reset_wanted, False
        return came

    def await_tick(self) -> bool:
        """False if a reset comes first."""
        self._node.spin_once(0.0)
        while not self._reset_wanted and (wait_s := self.pacer.seconds_to_wait()) > 0:
            self._node.spin_once(wait_s)
        is_due, self._reset_wanted = not self._reset_wanted, False
        return is_due

    def _reset(self, _: Any, response: Any) -> Any:
        self._reset_wanted = response.success = not self._why_no_reset
        response.message = self._why_no_reset
        return response
