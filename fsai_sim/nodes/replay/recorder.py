"""Records every topic to a rosbag2 folder, stamped with simulated time."""

import struct
import time
from collections import defaultdict, deque
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from fsai_sim.analysis.bags import decoding
from fsai_sim.controllers.registry import NO_CONTROLLER
from fsai_sim.inputs.sensor_settings import enabled_sensors
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import learn_type, type_name
from fsai_sim.nodes.replay.bag_writer import BagWriter
from fsai_sim.nodes.replay.team_topics import TeamTopics
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.race.config import GraphSettings
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.support.errors import InputError

_BACKLOG, _BULKY_BACKLOG = 5000, 50
_REPEAT_LATCHED_NS = 10 * 10**9  # `ros2 bag play --start-offset` skips earlier messages
_FLUSH_S = 0.5  # by either clock: the most that a kill loses
_LOOK_S = 0.1  # between looks for a team's new topics
_RECENT = 8  # messages of a topic, which may have several publishers
_STAMP = struct.Struct("<iI")
_QUIET_S = 0.2
_DRAIN_S = 4.0
_PLAUSIBLE_LEAD_NS = 60 * 10**9


class Recorder(SimNode):
    own_parameters = "run_folder", "city"

    def turns(self) -> Turns:
        out = self.given_parameters().get("run_folder")
        if not out:
            raise InputError("say where to record: --ros-args -p run_folder:=FOLDER")
        self._now_ns = self._repeated_ns = decoding.FIRST_ORIGIN * decoding.NANOSECONDS_PER_TICK
        self._delays_ns: dict[str, int] = {}
        if self.given_parameters().get("city"):
            recorded, self._pulse = [*topics.CITY_OUTPUTS, topics.COMMAND], topics.CITY_CARS
            outside, self._graph = [topics.COMMAND], GraphSettings()
            self.check_parameters()
        else:
            config, recorded, self._pulse = self.await_config(), topics.ALL, topics.STATE
            self.check_parameters(config)
            self._graph = config.graph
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
            for name in enabled_sensors(config.sensors):
                delay_ns = round(getattr(config.sensors, name).delay_s * 10**9)
                kept = [t for t in topics.OF_SENSOR[name] if not self._is_left_out(t)]
                self._delays_ns |= {topic.name: delay_ns for topic in kept}
                recorded = [*recorded, *kept]
        self._latched: dict[tuple[str, bytes], tuple[topics.Topic, bytes]] = {}
        self._recent: dict[str, deque[tuple[int, bytes]]] = defaultdict(
            lambda: deque(maxlen=_RECENT)
        )
        # Callbacks only queue, so that the other nodes of a process go first.
        self._heard: list[tuple[Callable[[topics.Topic, bytes], None], topics.Topic, bytes]] = []
        path, storage = RunFolder(Path(out)).bag, self._graph.bag_storage
        with BagWriter(path, self.get_namespace(), storage) as self._bag:
            for topic in recorded:
                learn_type(type_name(topic.type))
            self._team = TeamTopics(self, [*recorded, *topics.CITY_VIEWS])
            self._look()
            # Last come the subscriptions that the other nodes wait to see.
            for topic in sorted(recorded, key=lambda t: (t is self._pulse, t is topics.ACKERMANN)):
                heard = topics.ANY_SENDER if topic in outside else topic.qos
                depth = _BULKY_BACKLOG if heard is topics.BULKY else _BACKLOG
                qos = QoSProfile(
                    depth=depth, reliability=heard.reliability, durability=heard.durability
                )
                self._subscribe(topic, self._record, qos)
            try:
                yield from self._write_and_flush()
            except GeneratorExit:
                self._drain()

    def _subscribe(
        self, topic: topics.Topic, record: Callable[[topics.Topic, bytes], None], qos: QoSProfile
    ) -> None:
        self.listen(topic, lambda data: self._heard.append((record, topic, data)), qos, raw=True)

    def _write_and_flush(self) -> Turns:
        while True:
            due_s, due_ns = time.monotonic() + _FLUSH_S, self._now_ns + _FLUSH_S * 1e9
            while (now := time.monotonic()) < due_s and self._now_ns < due_ns:
                if now > self._looked_at + _LOOK_S:
                    self._look()
                yield POLL_S
                self._write_heard()
            self._bag.flush()

    def _write_heard(self) -> None:
        for record, topic, data in self._heard:
            record(topic, data)
        self._heard.clear()

    def _look(self) -> None:
        for topic in self._team.new():
            if not self._is_left_out(topic):
                self._subscribe(topic, self._record_as_heard, topic.qos)
        self._looked_at = time.monotonic()

    def _is_left_out(self, topic: topics.Topic) -> bool:
        return any(fnmatchcase(topic.name, p.lstrip("/")) for p in self._graph.record_except)

    def _record_as_heard(self, topic: topics.Topic, data: bytes) -> None:
        self._bag.write(topic, self._now_ns, data)

    def _record(self, topic: topics.Topic, data: bytes) -> None:
        stamped = self._time_of(topic, data)
        if stamped and self._is_resent(topic, stamped, data):
            return
        self._bag.write(topic, stamped or self._now_ns, data)
        if topic.qos is topics.LATCHED:  # each publisher of static transforms has its own
            self._latched[topic.name, data if topic is topics.TF_STATIC else b""] = topic, data
        if self._now_ns - self._repeated_ns >= _REPEAT_LATCHED_NS:
            self._repeated_ns = self._now_ns
            for latched, kept in self._latched.values():
                self._bag.write(latched, self._now_ns, kept)

    def _time_of(self, topic: topics.Topic, data: bytes) -> int | None:
        """When a message was published: its stamp says, however far behind this node is."""
        # The stamp follows the CDR header, and in a list of transforms its length too.
        offset = 8 if topic is topics.TF else 4
        has_stamp = topic is topics.TF or topic is topics.CLOCK or hasattr(topic.type, "header")
        if topic.qos is topics.LATCHED or not has_stamp or len(data) < offset + _STAMP.size:
            return None
        seconds, nanoseconds = _STAMP.unpack_from(data, offset)
        stamp_ns: int = seconds * 10**9 + nanoseconds
        if topic is self._pulse:
            self._now_ns = stamp_ns
        # Outside nodes may leave the stamp empty, or take it from the wall clock.
        is_plausible = 0 < stamp_ns < self._now_ns + _PLAUSIBLE_LEAD_NS
        return stamp_ns + self._delays_ns.get(topic.name, 0) if is_plausible else None

    def _is_resent(self, topic: topics.Topic, time_ns: int, data: bytes) -> bool:
        """By content: the padding between fields can differ from one sending to the next."""
        if topic.qos is topics.BULKY:  # too large to compare, and its stamp says enough
            data = b""
        recent = self._recent[topic.name]
        for then, earlier in recent:
            if (
                then == time_ns
                and len(earlier) == len(data)
                and (earlier == data or _as_text(topic, earlier) == _as_text(topic, data))
            ):
                return True
        recent.append((time_ns, data))
        return False

    def _drain(self) -> None:
        began = heard_at = time.monotonic()
        while time.monotonic() < min(heard_at + _QUIET_S, began + _DRAIN_S):
            self.handle_one(_QUIET_S)
            if any(record == self._record for record, _, _ in self._heard):
                heard_at = time.monotonic()
            self._write_heard()


def _as_text(topic: topics.Topic, data: bytes) -> str:
    return str(deserialize_message(data, topic.type))
