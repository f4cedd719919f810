"""The page's buttons, as calls of the services that anyone may call."""

from collections.abc import Mapping
from concurrent import futures
from queue import SimpleQueue
from typing import Annotated, Any, NamedTuple

import msgspec
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.support.clock import to_ticks
from fsai_sim.support.errors import InputError, unknown_name

_STEP_TICKS = 10
_SENT_S, _ANSWERED_S = 2.0, 3.0  # together less than the page waits


class Call(NamedTuple):
    service: str
    type: Any
    fields: Mapping[str, Any] = {}


class _Control(msgspec.Struct, forbid_unknown_fields=True):
    action: str
    speed: float | str = 1.0
    seconds: Annotated[float, msgspec.Meta(ge=0, le=1e7)] = 0.0  # to seek to
    keys: Annotated[str, msgspec.Meta(pattern=r"^[wsadx ]*\Z")] = ""


def pace_calls(clock_node: str) -> dict[str, Call]:
    return {
        "play": Call("sim/pause", SetBool, {"data": False}),
        "pause": Call("sim/pause", SetBool, {"data": True}),
        "step": Call("sim/step", srv.Step, {"ticks": _STEP_TICKS}),
        "reset": Call("sim/reset", Trigger),
        "pace": Call(f"{clock_node}/set_parameters", SetParameters),
    }


class Controls:
    def __init__(self, node: SimNode) -> None:
        self._node = node
        self._calls: Mapping[str, Call] = {}
        self._clients: dict[str, Any] = {}
        self._asked: SimpleQueue[tuple[_Control, futures.Future[str]]] = SimpleQueue()
        self._keys_out: Any = None
        self.shown: dict[str, Any] = {}  # what the controls that succeeded have set

    @property
    def is_asked(self) -> bool:
        return not self._asked.empty()

    @property
    def takes_keys(self) -> bool:
        return bool(self._keys_out and self._keys_out.get_subscription_count())

    def ask(self, body: bytes) -> None:
        """From a server's thread. It waits for the answer, and raises a refusal."""
        try:
            control = msgspec.json.decode(body, type=_Control)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(str(error)) from None
        if control.action == "keys":
            self._type(control.keys)
        elif refusal := self._await_answer(control):
            raise InputError(refusal)

    def _type(self, keys: str) -> None:
        """At once: steering cannot wait for the next frame."""
        if not self.takes_keys:
            raise InputError("no keyboard node is running")
        self._keys_out.publish(String(data=keys))

    def _await_answer(self, control: _Control) -> str:
        answer: futures.Future[str] = futures.Future()
        self._asked.put((control, answer))
        if futures.wait([answer], _SENT_S).not_done and answer.cancel():
            return "its node was not found in time, so nothing was sent"
        try:
            return answer.result(_ANSWERED_S)
        except futures.TimeoutError:
            return "its node has the request, but does not answer"

    def client(self, call: Call) -> Any:
        if call.service not in self._clients:
            self._clients[call.service] = self._node.create_client(call.type, call.service)
        return self._clients[call.service]

    def offer(self, calls: Mapping[str, Call]) -> None:
        """Their services are looked for now, so that the first click is as quick as any."""
        self._calls = calls
        for call in calls.values():
            self.client(call)
        keys = topics.PAGE_KEYS
        self._keys_out = self._node.create_publisher(keys.type, keys.name, keys.qos)

    def send(self) -> None:
        """In the node's thread: those whose service has been found."""
        for _ in range(self._asked.qsize()):
            control, answer = self._asked.get()
            call = self._calls.get(control.action)
            if call and not answer.cancelled() and not self.client(call).service_is_ready():
                self._asked.put((control, answer))
            elif answer.set_running_or_notify_cancel():
                if call:
                    self._call(call, control, answer)
                else:
                    answer.set_result(str(unknown_name("action", control.action, self._calls)))

    def _call(self, call: Call, control: _Control, answer: "futures.Future[str]") -> None:
        def on_response(done: Any) -> None:
            response = done.result()
            if control.action == "pace":
                refusal = response.results[0].reason
                self.shown |= {} if refusal else {"speed": control.speed}
            else:
                refusal = "" if response.success else response.message
                if control.action in ("play", "pause", "step"):
                    self.shown["paused"] = control.action != "play"
            answer.set_result(refusal)

        request = call.type.Request(**call.fields)
        if control.action == "pace":
            request.parameters = [Parameter("speed", value=control.speed).to_parameter_msg()]
        elif control.action == "seek":
            request.ticks = to_ticks(control.seconds)
        self.client(call).call_async(request).add_done_callback(on_response)
