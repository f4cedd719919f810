"""Starts and finishes the race for a stack that follows another simulator's procedure.

The stack is told to drive once the car could take Go, but the car is given Go only with the first
command that moves it. So no limit of the referee's runs while a team's programs start.
"""

import math
import time
from typing import Any

from std_srvs.srv import SetBool, Trigger

from fsai_sim import srv
from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.entry import Race
from fsai_sim.support.clock import to_ticks
from fsai_sim.vehicle.command import Command, braking_to_stop
from fsai_sim.vehicle.mission_request import MissionRequest
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import TURNING_RPM, Mission, State

_PARKED = Command(brake=1.0)
_ASK_AGAIN_S = 0.1
_TRIGGERS = "vehicle/go", "vehicle/finish", "sim/reset"
_SELECT, _NEUTRAL = "vehicle/select_mission", "vehicle/neutral"


class Marshal:
    """The `wants_` flags are the stack's requests. Each is put to the car until it is met."""

    def __init__(self, node: SimNode, race: Race) -> None:
        self.mission = Mission.named(race.mission)
        self._config = race.config
        self._clients = {name: node.create_client(Trigger, name) for name in _TRIGGERS}
        self._clients[_SELECT] = node.create_client(srv.SelectMission, _SELECT)
        self._clients[_NEUTRAL] = node.create_client(SetBool, _NEUTRAL)
        self._request_out, self._sender = node.advertise(topics.MISSION_REQUEST), node.get_name()
        self._asked_at: dict[str, float] = {}
        self.begin()

    def begin(self) -> None:
        self.wants_mission = self.wants_finish = self.wants_emergency_stop = False
        self.wants_neutral = self._is_in_neutral = False  # once DRIVING
        self.wants_go = self._config.graph.auto_start
        self.state = State.OFF  # as the stack is told it
        self._ready_tick: int | None = None
        self._now, self._is_at_rest = 0, True

    def observe(self, car: CarState, now: int, fastest_wheel_rpm: float) -> None:
        self.state, self._now = car.vcu_state, now
        self._is_at_rest = car.at_rest and fastest_wheel_rpm <= TURNING_RPM  # also on stands
        if self.state is not State.READY:
            self._ready_tick = None
        elif self._ready_tick is None:
            self._ready_tick = car.tick + to_ticks(self._config.vcu.ready_s)
        elif self.wants_go and car.tick >= self._ready_tick:
            self.state = State.DRIVING

    def command(self, car: CarState, wanted: Command | None, brakes_to_finish: bool) -> Command:
        """What the car is sent, when the stack wants `wanted`."""
        if car.vcu_state is State.OFF:
            if self.wants_mission:
                self._ask(_SELECT, mission=int(self.mission))
        elif self.wants_emergency_stop and not car.fault:
            request = MissionRequest(emergency_stop=True)  # the AI's own, not the remote stop
            self._request_out.publish(
                tick_messages.request_message(request, self._now, self._sender)
            )
        elif car.vcu_state is State.DRIVING:
            neutral = self.wants_neutral
            if neutral != self._is_in_neutral and self._ask(_NEUTRAL, data=neutral):
                self._is_in_neutral = neutral
            if neutral and not self._is_at_rest:
                return Command()  # braking could hide from the VCU that the wheels were turning
            if not self.wants_finish:
                return wanted or _PARKED
            if self._is_at_rest or not brakes_to_finish:
                self._ask("vehicle/finish")
            steer = wanted.steering_angle if wanted else 0.0
            return Command(steer, 0.0, braking_to_stop(self._config.vehicle, steer, car.vx))
        elif self.state is State.DRIVING and wanted and (wanted.throttle or wanted.steering_angle):
            self._ask("vehicle/go")
        return _PARKED

    def reset(self) -> bool:
        """Returns whether the simulator could be asked."""
        client = self._clients["sim/reset"]
        if is_ready := client.service_is_ready():
            client.call_async(Trigger.Request())
        return is_ready

    def _ask(self, name: str, **fields: Any) -> bool:
        """Returns whether the request went out."""
        client, now = self._clients[name], time.monotonic()
        is_due = now - self._asked_at.get(name, -math.inf) > _ASK_AGAIN_S
        if not (is_due and client.service_is_ready()):
            return False
        self._asked_at[name] = now
        client.call_async(client.srv_type.Request(**fields))
        return True
