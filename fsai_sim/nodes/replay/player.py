"""Plays a bag's topics again, for the visualizer to draw. It needs no rosbag2."""

import time
from contextlib import closing

from rclpy.duration import Duration
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.decoding import NANOSECONDS_PER_TICK
from fsai_sim.nodes.clock.pace_services import Playback
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import type_name
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.errors import InputError
from fsai_sim.support.terminal_text import ProgressLine

_RVIZ_STARTS_S = 2.0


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

        latched = {name for name, topic in played.items() if topic.qos is topics.LATCHED}
        for name, (_, _, data) in dict(bag.records(latched)).items():
            out[name].publish(data)
        self._tick = 0
        playback, states = Playback(self, lambda: self._tick), out[topics.STATE.name]
        self.spin_until(states.get_subscription_count)
        began = time.monotonic() + _RVIZ_STARTS_S
        self.spin_until(lambda: time.monotonic() > began)
        timed = {name: topic for name, topic in played.items() if name not in latched}
        with closing(ProgressLine()) as self._progress:
            while not self._play(bag, timed, to_ticks(given.get("start", 0)), playback):
                pass
        states.wait_for_all_acked(Duration(seconds=1))

    def _play(
        self, bag: Bag, played: dict[str, topics.Topic], start: int, playback: Playback
    ) -> bool:
        """To the end; or False, for a reset."""
        first_ns, self._tick, out = None, start, self._out
        for name, (stream, time_ns, data) in bag.records(played):
            if stream.type != type_name(played[name].type):  # a team's own, under a sensor's name
                continue
            first_ns = first_ns or time_ns
            if (due := (time_ns - first_ns) // NANOSECONDS_PER_TICK) < start:
                continue
            while self._tick < due:
                if not playback.await_tick():
                    return False
                playback.pacer.count_tick()
                self._tick += 1
            if name == topics.STATE.name:
                stamp = deserialize_message(data, played[name].type).header.stamp
                self._clock_out.publish(Clock(clock=stamp))
            out[name].publish(data)
            if self._progress.is_due:
                self._progress.show(f"replaying {to_seconds(self._tick):6.1f} s")
        return True
