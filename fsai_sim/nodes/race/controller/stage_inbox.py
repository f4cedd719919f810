"""The messages of a team's own stage, and in lockstep the wait for each."""

import time
from collections import deque
from functools import partial
from typing import Any

from std_msgs.msg import Empty

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.nodes.runtime.output import Output
from fsai_sim.nodes.runtime.outside_subscription import OutsideSubscription, stamp_of
from fsai_sim.race.config import GraphSettings
from fsai_sim.support.compile_locks import has_timed_out

_KEPT = 200
_MISSES, _OF_WAITS = 3, 20  # a node that misses so many does not answer every frame


class StageInbox:
    def __init__(
        self, node: SimNode, graph: GraphSettings, *listened: topics.Topic, holds_go: bool = True
    ) -> None:
        """While Go waits for a node's first message, that node is starting, and misses nothing."""
        self._is_starting = holds_go
        self.gap = 0  # in ticks, between the message last taken and the one before it
        self._node, self._name = node, listened[0].name
        self._in_lockstep, self._patience_s = bool(graph.lockstep), graph.stage_timeout_s
        self._arrived: deque[Any] = deque(maxlen=_KEPT)
        self._stamped: deque[tuple[int, Any]] = deque(maxlen=_KEPT)
        self._missed: deque[bool] = deque(maxlen=_OF_WAITS)
        self._last_taken = 0
        self._missed_out = node.advertise(topics.MISSED_ANSWER)
        self._subscriptions = [
            OutsideSubscription(
                node, topic, partial(self._on_message, node.advertise(topics.relayed(topic)))
            )
            for topic in listened
        ]

    @property
    def has_publisher(self) -> bool:
        return any(each.has_publisher for each in self._subscriptions)

    def take(self, now: int, wanted: int | None) -> tuple[int, Any] | None:
        """The newest message and its stamp. In lockstep: the answer to the stamp `wanted`."""
        self._read_stamps(now)
        if not self._in_lockstep:
            wanted = now
        elif wanted is None:
            return None
        else:
            self._await(now, wanted)
        taken, queue = None, self._stamped
        # A node may stamp its answer later than the frame that it answers.
        while queue and queue[0][0] <= (wanted if taken else now):
            taken = queue.popleft()
            if taken[0] > self._last_taken:
                self.gap, self._last_taken = taken[0] - self._last_taken, taken[0]
        return taken

    def _on_message(self, relay: Output, message: Any) -> None:
        # A team's node may discover the referee later than the stack, and nothing tells us when.
        relay.publish(message)
        self._is_starting = False
        self._arrived.append(message)

    def _read_stamps(self, now: int) -> None:
        while self._arrived:
            message = self._arrived.popleft()
            self._stamped.append((stamp_of(message, now), message))

    def _await(self, now: int, wanted: int) -> None:
        began = time.monotonic()
        while not (answered := any(stamp >= wanted for stamp, _ in self._stamped)):
            if has_timed_out(time.monotonic() - began, self._patience_s):
                break
            self._node.spin_once(self._patience_s)
            self._read_stamps(now)
        if not answered:
            self._missed_out.publish(Empty())
        self._missed.append(not (answered or self._is_starting))
        if sum(self._missed) >= _MISSES:
            self._in_lockstep = False
            self._node.get_logger().warning(
                f"{self._name} does not answer each frame of cones with that frame's stamp, within "
                "graph.stage_timeout_s: the car no longer waits for it, so the run may not repeat"
            )
