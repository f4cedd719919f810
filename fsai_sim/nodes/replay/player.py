"""Plays a bag's topics again, for the visualizer to draw. It needs no rosbag2."""

import json
import time
from contextlib import closing
from typing import Any

from rclpy.duration import Duration
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from fsai_sim import srv
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.nodes.clock.pace_services import Playback
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import type_name
from fsai_sim.nodes.replay.timeline import Timeline
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.terminal_text import ProgressLine

_RVIZ_STARTS_S = 2.0
_POSITION_TICKS = 10


class Player(SimNode):
    own_parameters = "bag", "recorded_namespace", "speed", "start"
    live_parameters = ("speed",)

    def run(self) -> None:
        self.check_parameters()
        given = self.given_parameters()
        if "bag" not in given:
            raise InputError("say what to play: --ros-args -p bag:=FOLDER")
        bag = Bag(given["bag"], given.get("recorded_namespace"))
        # Commands are left out, so that a replay cannot drive a car that shares its domain.
        silent = topics.CLOCK, *topics.OF_STAGE["tracker"], topics.ACKERMANN, topics.STACK_STATUS
        played = {
            t.name: t for t in topics.ALL if t not in silent and not t.name.startswith("viz/")
        }
        recorded = bag.topics()
        played |= {
            t.name: t for own in topics.OF_SENSOR.values() for t in own if t.name in recorded
        }
        out = self._out = {name: self.advertise(topic) for name, topic in played.items()}
        self._clock_out = self.advertise(topics.CLOCK)
        self._position_out = self.advertise(topics.REPLAY_POSITION)

        latched = {name for name, topic in played.items() if topic.qos is topics.LATCHED}
        for name, (_, _, data) in dict(bag.records(latched)).items():
            out[name].publish(data)
        timed = {name: type_name(t.type) for name, t in played.items() if name not in latched}
        self._tick, states = 0, out[topics.STATE.name]
        self._sought: int | None = None
        self._playback = Playback(self, lambda: self._tick)
        self.create_service(srv.Step, topics.SEEK_SERVICE, self._seek)
        self.spin_until(states.get_subscription_count)
        began = time.monotonic() + _RVIZ_STARTS_S
        timeline = Timeline(bag, timed, topics.STATE.name)
        self._length = timeline.length
        self.spin_until(lambda: time.monotonic() > began)
        with closing(ProgressLine()) as self._progress:
            while True:
                start = to_ticks(given.get("start", 0)) if self._sought is None else self._sought
                self._sought = None
                if self._play(timeline, min(start, self._length)):
                    self._progress.erase()
                    if not self._playback.await_page("the replay is over"):
                        break
        states.wait_for_all_acked(Duration(seconds=1))

    def _seek(self, request: Any, response: Any) -> Any:
        self._sought = response.tick = min(request.ticks, self._length)
        self._playback.interrupt()
        response.success = True
        return response

    def _play(self, timeline: Timeline, start: int) -> bool:
        """To the end; or False, for a reset or a seek."""
        self._tick, playback = start, self._playback
        self._tell_position()
        for due, name, data in timeline.since(start):
            while self._tick < due:
                if not playback.await_tick():
                    return False
                playback.pacer.count_tick()
                self._tick += 1
                if self._tick % _POSITION_TICKS == 0 or self._tick == self._length:
                    self._tell_position()
            self._publish(name, data)
            if self._progress.is_due:
                self._progress.show(f"replaying {to_seconds(self._tick):6.1f} s")
        return True

    def _publish(self, name: str, data: bytes) -> None:
        if name == topics.STATE.name:
            stamp = deserialize_message(data, topics.STATE.type).header.stamp
            self._clock_out.publish(Clock(clock=stamp))
        self._out[name].publish(data)

    def _tell_position(self) -> None:
        position = [to_seconds(min(self._tick, self._length)), to_seconds(self._length)]
        self._position_out.publish(String(data=json.dumps(position)))
