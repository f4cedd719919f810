"""Finds a car's topics in the running graph, and feeds them to an observer."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fsai_sim.analysis.drives.observer import Observer
from fsai_sim.analysis.drives.topics import DriveTopics, TopicChoice, choose_topics
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.replay.team_topics import published_topic
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import Vehicle

# Heard whether or not they have a publisher yet.
TRANSFORMS = {
    name: topics.Topic(name, topics.TF.type, qos)
    for name, qos in (
        ("/tf", QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)),
        ("/tf_static", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)),
    )
}
_SETTLED_S = 1.0  # without a new topic: the first to be discovered need not be the right one
_FIRST_MESSAGE_S = 1.5
_MOST_CALLBACKS = 500  # before a step


class CarInputs:
    def __init__(self, node: SimNode, wait: Callable[[str], None]) -> None:
        """`wait` spins the node for a moment, and is told what for."""
        self._node, self._wait = node, wait
        self._first: dict[str, Any] = {}
        self._refused: set[str] = set()
        self._heard = 0

    @property
    def now_s(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def choose(self, asked: Mapping[str, TopicChoice]) -> DriveTopics:
        """It waits until they are there, and can be told apart."""
        why = "looking for the car's topics"
        while True:
            types, since = self._published(), time.monotonic()
            while time.monotonic() < since + _SETTLED_S:
                self._wait(why)
            if self._published().keys() <= types.keys():
                try:
                    return choose_topics(
                        types, partial(self._first_message, why), asked, "{role}:="
                    )
                except InputError as refusal:
                    why = str(refusal)

    def subscribe(self, chosen: DriveTopics, vehicle: Vehicle) -> None:
        self.observer, self._vehicle = Observer(chosen, vehicle), vehicle
        for name, topic in TRANSFORMS.items():
            self._node.listen(topic, partial(self._hear, name))
        # A frame of cones that came before its mount would be put in the wrong place.
        until = time.monotonic() + _SETTLED_S / 2
        while time.monotonic() < until:
            self._wait("reading TF")
        for name in chosen.types.keys() - TRANSFORMS:
            while not (found := published_topic(self._node, name)):
                self._wait(f"{name} has no publisher")
            self._node.listen(found, partial(self._hear, name))

    def restart(self) -> None:
        """Drops what piled up while the stages started. Time and the pose begin again."""
        self.catch_up()
        self.observer = Observer(self.observer.topics, self._vehicle, self.observer.frames)

    def awaited(self) -> str:
        """Why there is no observation yet."""
        ages, chosen = self.observer.ages(self.now_s), self.observer.topics.chosen
        silent = [str(chosen[role]) for role in chosen if math.isinf(ages[role])]
        names = ", ".join(silent) if self.now_s else "/clock"
        return f"no message has come on {names or 'the inputs'}"

    def catch_up(self) -> None:
        """The executor runs one callback a call, and a slow step leaves many."""
        idle = 0
        for _ in range(_MOST_CALLBACKS):
            before = self._heard
            self._node.spin_once(0.0)
            if (idle := 0 if self._heard > before else idle + 1) > 3:  # the clock, or the guard
                return

    def _hear(self, name: str, message: Any) -> None:
        self._heard += 1
        try:
            if (now_s := self.now_s) or name in TRANSFORMS:  # zero: a bag's clock has yet to start
                self.observer.add(name, now_s, message)
        except InputError as error:  # if all its messages are such, the input goes stale
            if name not in self._refused:
                self._refused.add(name)
                self._node.get_logger().warning(f"left out a message of {error}")

    def _published(self) -> dict[str, str]:
        node, own = self._node, f"{self._node.get_namespace()}/"
        return {
            name: kinds[0]
            for name, kinds in node.get_topic_names_and_types()
            if not name.startswith(own) and node.count_publishers(name)
        }

    def _first_message(self, why: str, name: str) -> Any:
        if name not in self._first and (topic := published_topic(self._node, name)):
            cancel = self._node.listen(topic, partial(self._first.setdefault, name))
            until = time.monotonic() + _FIRST_MESSAGE_S
            while name not in self._first and time.monotonic() < until:
                self._wait(why)
            cancel()
        return self._first.get(name)
