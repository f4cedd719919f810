"""ROS's `simulation_interfaces`: the services that tools can ask of any simulator."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Accel, Point, Pose, Quaternion, Twist, Vector3
from rclpy.node import Node
from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures

from fsai_sim.nodes.clock.pacing import Pacer
from fsai_sim.nodes.interfaces import messages
from fsai_sim.vehicle.state import CarState

_CAR = "car"
_FEATURES = (
    SimulatorFeatures.ENTITY_STATE_GETTING,
    SimulatorFeatures.SIMULATION_RESET,
    SimulatorFeatures.SIMULATION_RESET_STATE,
    SimulatorFeatures.SIMULATION_STATE_GETTING,
    SimulatorFeatures.SIMULATION_STATE_SETTING,
    SimulatorFeatures.SIMULATION_STATE_PAUSE,
    SimulatorFeatures.STEP_SIMULATION_SINGLE,
    SimulatorFeatures.STEP_SIMULATION_MULTIPLE,
)
_STOPPED, _PLAYING, _PAUSED = (
    SimulationState.STATE_STOPPED,
    SimulationState.STATE_PLAYING,
    SimulationState.STATE_PAUSED,
)
_OK = Result(result=Result.RESULT_OK)
_LOOK_S = 0.002  # between looks at whether the steps are done


class StandardServices:
    def __init__(
        self,
        node: Node,
        pacer: Pacer,
        car: Callable[[], tuple[CarState, int]],
        reset: Callable[[], None],
        has_ended: Callable[[], bool],
    ) -> None:
        """`car` gives its state and stamp, and `has_ended` whether the clock awaits a reset."""
        self._pacer, self._car = pacer, car
        self._reset, self._has_ended = reset, has_ended
        self._was_stopped = False
        self._stepping: list[tuple[Any, Any, float]] = []  # response, caller and last stamp
        self._timer = node.create_timer(_LOOK_S, self._look_at_steps)  # it cancels itself
        for kind, name, answer in (
            (srv.GetSimulatorFeatures, "get_simulator_features", self._tell_features),
            (srv.ResetSimulation, "reset_simulation", self._reset_scope),
            (srv.GetSimulationState, "get_simulation_state", self._tell_state),
            (srv.SetSimulationState, "set_simulation_state", self._set_state),
            (srv.GetEntityState, "get_entity_state", self._tell_entity),
        ):
            node.create_service(kind, name, answer)
        # A step is answered when it is done, and rclpy's events executor takes no coroutine.
        step = node.create_service(srv.StepSimulation, "step_simulation", self._begin_steps)
        self._answer_step, step.send_response = step.send_response, self._answer_after_steps

    @property
    def _state(self) -> Any:
        if self._pacer.ticks_allowed > 0:
            return _PLAYING
        return _STOPPED if self._was_stopped and not self._car()[0].tick else _PAUSED

    def _tell_features(self, _: Any, response: Any) -> Any:
        response.features.features = _FEATURES
        response.features.custom_info = f"fsai_sim. The one entity is {_CAR}. A step is 10 ms."
        return response

    def _reset_scope(self, request: Any, response: Any) -> Any:
        if request.scope not in (request.SCOPE_DEFAULT, request.SCOPE_ALL, request.SCOPE_STATE):
            return _refusal(response, Result.RESULT_FEATURE_UNSUPPORTED, "only the state is reset")
        self._reset()
        response.result = _OK
        return response

    def _tell_state(self, _: Any, response: Any) -> Any:
        response.state.state, response.result = self._state, _OK
        return response

    def _set_state(self, request: Any, response: Any) -> Any:
        wanted = request.state.state
        if wanted not in (_STOPPED, _PLAYING, _PAUSED):
            why = "it can be stopped, playing or paused"
            return _refusal(response, Result.RESULT_FEATURE_UNSUPPORTED, why)
        if wanted == self._state:
            return _refusal(response, response.ALREADY_IN_TARGET_STATE, "it is in that state")
        self._pacer.pause(wanted != _PLAYING)
        self._was_stopped, response.result = wanted == _STOPPED, _OK
        if self._was_stopped:
            self._reset()
        return response

    def _begin_steps(self, request: Any, response: Any) -> Any:
        if self._state == _PLAYING:
            return _refusal(response, Result.RESULT_OPERATION_FAILED, "pause the simulation first")
        self._pacer.allow(request.steps)
        response.result = _OK
        return response

    def _answer_after_steps(self, response: Any, caller: Any) -> None:
        if response.result == _OK:
            self._stepping.append((response, caller, self._car()[1] + self._pacer.ticks_allowed))
            self._timer.reset()
        else:
            self._answer_step(response, caller)

    def _look_at_steps(self) -> None:
        has_ended = self._has_ended()
        if 0 < self._pacer.ticks_allowed < math.inf and not has_ended:
            return
        self._timer.cancel()
        while self._stepping:
            response, caller, target = self._stepping.pop()
            if has_ended:
                self._pacer.pause(True)  # or the steps that are left would run after a reset
            if self._car()[1] < target:
                why = "the race has ended" if has_ended else "another call has interrupted it"
                _refusal(response, Result.RESULT_OPERATION_FAILED, why)
            self._answer_step(response, caller)

    def _tell_entity(self, request: Any, response: Any) -> Any:
        if request.entity != _CAR:
            return _refusal(response, Result.RESULT_NOT_FOUND, f"the one entity is {_CAR}")
        (car, now), state = self._car(), response.state
        turn = Quaternion(z=math.sin(car.yaw / 2), w=math.cos(car.yaw / 2))
        state.header = messages.header(now, messages.MAP)
        state.pose = Pose(position=Point(x=float(car.x), y=float(car.y)), orientation=turn)
        spin = Vector3(z=float(car.yaw_rate))
        state.twist = Twist(linear=_on_map(car.vx, car.vy, car.yaw), angular=spin)
        state.acceleration = Accel(linear=_on_map(car.ax, car.ay, car.yaw))
        response.result = _OK
        return response


def _refusal(response: Any, code: int, why: str) -> Any:
    response.result = Result(result=code, error_message=why)
    return response


def _on_map(ahead: float, left: float, yaw: float) -> Any:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return Vector3(x=cos * ahead - sin * left, y=sin * ahead + cos * left)
