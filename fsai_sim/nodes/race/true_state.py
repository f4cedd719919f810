"""The true state of the car, between nodes. A model with rows of its own has a second topic."""

from collections.abc import Callable
from typing import Any

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import tick_messages, topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.entry import Race
from fsai_sim.sim.setup import wheel_model_of
from fsai_sim.vehicle.state import CarState


def _whole_state_topic(race: Race) -> topics.Topic:
    return topics.MODEL_STATE if wheel_model_of(race).extra_rows else topics.STATE


def listen_to_car(node: SimNode, race: Race, callback: Callable[[CarState, Any], None]) -> None:
    """`callback` gets the whole state, and its VehicleState message."""

    def on_model_state(message: Any) -> None:
        car = decoding.state_from(message.state)
        callback(car._replace(extra=tuple(message.extra)), message.state)

    if _whole_state_topic(race) is topics.MODEL_STATE:
        node.listen(topics.MODEL_STATE, on_model_state)
    else:
        node.listen(topics.STATE, lambda message: callback(decoding.state_from(message), message))


class StateOutput:
    def __init__(self, node: SimNode, race: Race) -> None:
        self._node = node
        self._out = {topics.STATE.name: node.advertise(topics.STATE)}
        if _whole_state_topic(race) is topics.MODEL_STATE:
            self._out[topics.MODEL_STATE.name] = node.advertise(topics.MODEL_STATE)

    def publish(self, car: CarState, now: int, command_source: str) -> None:
        state = tick_messages.state_message(car, now, command_source)
        self._out[topics.STATE.name].publish(state)
        if out := self._out.get(topics.MODEL_STATE.name):
            out.publish(tick_messages.model_state_message(state, car.extra))

    def listeners(self) -> tuple[set[str], bool]:
        """The nodes that listen, and whether a message would now reach them all."""
        found = {name: self._node.state_listeners(name) for name in self._out}
        reached = all(
            out.publisher.get_subscription_count() >= len(found[name])
            for name, out in self._out.items()
        )
        exchange = self._node.exchange
        beside = [exchange.listeners(name) for name in self._out] if exchange else []
        return set().union(*found.values(), *beside), reached
