"""Plays a bag's topics again, for the visualizer to draw. It needs no rosbag2."""

import time

from rclpy.duration import Duration
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from fsai_sim.analysis.bag import Bag
from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.nodes.message_types import type_name
from fsai_sim.support.errors import InputError

_RVIZ_STARTS_S = 2.0


class Player(SimNode):
    own_parameters = "bag", "recorded_namespace", "speed", "start"

    def run(self) -> None:
        self.check_parameters()
        given = self.given_parameters()
        if "bag" not in given:
            raise InputError("say what to play: --ros-args -p bag:=FOLDER")
        bag = Bag(given["bag"], given.get("recorded_namespace"))
        # Commands are left out, so that a replay cannot drive a car that shares its domain.
        silent = topics.CLOCK, topics.COMMAND, topics.ACKERMANN, topics.STACK_STATUS
        played = {
            t.name: t for t in topics.ALL if t not in silent and not t.name.startswith("viz/")
        }
        recorded = bag.topics()
        played |= {
            t.name: t for own in topics.OF_SENSOR.values() for t in own if t.name in recorded
        }
        out = {name: self.advertise(topic) for name, topic in played.items()}
        clock = self.advertise(topics.CLOCK)

        latched = {name for name, topic in played.items() if topic.qos is topics.LATCHED}
        for name, (_, _, data) in dict(bag.records(latched)).items():
            out[name].publish(data)
        self.spin_until(out[topics.STATE.name].get_subscription_count)

        first_ns, began = None, time.monotonic() + _RVIZ_STARTS_S
        for name, (stream, time_ns, data) in bag.records(played.keys() - latched):
            if stream.type != type_name(played[name].type):  # a team's own, under a sensor's name
                continue
            first_ns = first_ns or time_ns
            if (due_s := (time_ns - first_ns) / 1e9 - given.get("start", 0)) < 0:
                continue
            self.spin_once(0.0)
            while (wait_s := began + due_s / given.get("speed", 1) - time.monotonic()) > 0:
                self.spin_once(wait_s)
            if name == topics.STATE.name:
                clock.publish(
                    Clock(clock=deserialize_message(data, played[name].type).header.stamp)
                )
            out[name].publish(data)
        out[topics.STATE.name].wait_for_all_acked(Duration(seconds=1))
