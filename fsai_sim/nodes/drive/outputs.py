"""The guard's requests, on their way to the car."""

import time
from typing import Protocol

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.drive.guard import Guard
from fsai_sim.race.drive.reports import DriveStatus

_REPEAT_S = 0.025  # a little over a step, so that it repeats only when the stack is silent


class CarOutput(Protocol):
    how_to_go: str

    def turn(self) -> None:
        """Waits briefly, runs the node's callbacks, and sends what is due."""

    def send_soon(self) -> None:
        """The stack has answered."""

    def go(self) -> None:
        """For the service. It raises the reason for a refusal."""

    def status(self) -> DriveStatus: ...

    def is_done(self) -> bool:
        """Whether the car needs no more commands."""


class TopicOutput:
    def __init__(self, node: SimNode, guard: Guard, topic: topics.Topic) -> None:
        self._node, self._guard, self._topic = node, guard, topic
        self._output, self._due_at = node.advertise(topic), 0.0
        service = f"{node.get_namespace()}/go"
        self.how_to_go = f"press Go in the live view, or call {service} (std_srvs/srv/Trigger)"

    def turn(self) -> None:
        self._node.handle_one(max(self._due_at - time.monotonic(), 0.0))
        if (now := time.monotonic()) < self._due_at:
            return
        self._due_at = now + _REPEAT_S
        (command, speed), message = self._guard.request(now), self._topic.type()
        message.header.stamp, message.header.frame_id = (
            self._node.get_clock().now().to_msg(),
            "base_link",
        )
        if self._topic.type is topics.ACKERMANN.type:
            # The acceleration stays 0: some cars read it as a limit, and others as a request.
            message.drive.steering_angle, message.drive.speed = command.steering_angle, speed
        else:
            message.steering_angle, message.throttle, message.brake = command
        self._output.publish(message)

    def send_soon(self) -> None:
        self._due_at = 0.0

    def go(self) -> None:
        self._guard.go(time.monotonic())

    def status(self) -> DriveStatus:
        return self._guard.status(time.monotonic())

    def is_done(self) -> bool:
        return self._guard.state == "finished"
