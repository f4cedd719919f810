"""Records every topic to a rosbag2 folder, stamped with simulated time."""

import struct
import time
from functools import partial
from pathlib import Path

from rclpy.qos import QoSProfile

from fsai_sim.controllers.registry import NO_CONTROLLER
from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.replay.bag_writer import BagWriter
from fsai_sim.race import decoding
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.errors import InputError
from fsai_sim.support.signals import Stopped

_BACKLOG = 5000
_REPEAT_LATCHED_NS = 10 * 10**9  # `ros2 bag play --start-offset` skips earlier messages
_FLUSH_S = 0.5  # by either clock: the most that a kill loses
_QUIET_S = 0.2
_DRAIN_S = 4.0
_PLAUSIBLE_LEAD_NS = 60 * 10**9


class Recorder(SimNode):
    own_parameters = "run_folder", "city"

    def run(self) -> None:
        out = self.given_parameters().get("run_folder")
        if not out:
            raise InputError("say where to record: --ros-args -p run_folder:=FOLDER")
        self._now_ns = self._repeated_ns = decoding.FIRST_ORIGIN * decoding.NANOSECONDS_PER_TICK
        self._delays_ns: dict[str, int] = {}
        if self.given_parameters().get("city"):
            recorded, self._pulse = [*topics.CITY_OUTPUTS, topics.COMMAND], topics.CITY_CARS
            outside = [topics.COMMAND]
            self.check_parameters()
        else:
            config, recorded, self._pulse = self.await_config(), topics.ALL, topics.STATE
            self.check_parameters(config)
            outside = [topics.ACKERMANN] + [
                topic
                for kind, own in topics.OF_STAGE.items()
                for topic in own
                if kind in config.outside_stages
                or (config.controller == NO_CONTROLLER and kind != "detector")
            ]
            self._delays_ns[topics.CONES.name] = self._delays_ns[topics.SIMULATED_CONES.name] = (
                round(config.sensors.cones.delay_s * 10**9)
            )
            self._delays_ns[topics.RAYS.name] = round(config.sensors.rays.delay_s * 10**9)
        self._latched: dict[str, tuple[topics.Topic, bytes]] = {}
        self._heard_at = time.monotonic()
        with BagWriter(RunFolder(Path(out)).bag, self.get_namespace()) as self._bag:
            # The state comes last: the car starts once it sees that subscription.
            for topic in sorted(recorded, key=lambda topic: topic is self._pulse):
                heard = topics.ANY_SENDER if topic in outside else topic.qos
                qos = QoSProfile(
                    depth=_BACKLOG, reliability=heard.reliability, durability=heard.durability
                )
                self.create_subscription(
                    topic.type, topic.name, partial(self._record, topic), qos, raw=True
                )
            try:
                self._spin_and_flush()
            except Stopped:
                self._drain()

    def _spin_and_flush(self) -> None:
        while True:
            due_s, due_ns = time.monotonic() + _FLUSH_S, self._now_ns + _FLUSH_S * 1e9
            while time.monotonic() < due_s and self._now_ns < due_ns:
                self.spin_once()
            self._bag.flush()

    def _record(self, topic: topics.Topic, data: bytes) -> None:
        self._heard_at = time.monotonic()
        self._bag.write(topic, self._time_of(topic, data), data)
        if topic.qos is topics.LATCHED:
            self._latched[topic.name] = topic, data
        if self._now_ns - self._repeated_ns >= _REPEAT_LATCHED_NS:
            self._repeated_ns = self._now_ns
            for latched, kept in self._latched.values():
                self._bag.write(latched, self._now_ns, kept)

    def _time_of(self, topic: topics.Topic, data: bytes) -> int:
        """When a message was published: its stamp says, however far behind this node is."""
        if topic.qos is topics.LATCHED or topic.name.startswith("viz/"):
            return self._now_ns
        # The stamp follows the CDR header, and in a list of transforms its length too.
        seconds, nanoseconds = struct.unpack_from("<iI", data, 8 if topic is topics.TF else 4)
        stamped: int = seconds * 10**9 + nanoseconds + self._delays_ns.get(topic.name, 0)
        if topic is self._pulse:
            self._now_ns = stamped
        # Outside controllers may leave the stamp empty, or take it from the wall clock.
        return stamped if 0 < stamped < self._now_ns + _PLAUSIBLE_LEAD_NS else self._now_ns

    def _drain(self) -> None:
        began = self._heard_at = time.monotonic()
        while time.monotonic() < min(self._heard_at + _QUIET_S, began + _DRAIN_S):
            self.handle_one(_QUIET_S)
