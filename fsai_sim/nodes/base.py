"""What every node shares: spinning until it is told to stop, and learning of the race."""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from fsai_sim.nodes import topics
from fsai_sim.nodes.distribution import fastest_executor
from fsai_sim.nodes.parameters import as_parameter, check_against_run
from fsai_sim.race import decoding
from fsai_sim.race.config import RunConfig
from fsai_sim.race.entry import Race
from fsai_sim.support.settings import Settings, Tree, flatten, to_tree
from fsai_sim.support.signals import LAUNCHER_VARIABLE, Stopped, StopRequest
from fsai_sim.track.model import Track

POLL_S = 0.1  # how soon an idle node sees a stop request


class SimNode(Node):  # type: ignore[misc]
    own_parameters: ClassVar[tuple[str, ...]] = ()  # patterns of the names that it reads
    live_parameters: ClassVar[tuple[str, ...]] = ()  # those that can change while it runs

    def __init__(self, name: str, stop: StopRequest) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.stop = stop
        self._spinner = self.make_executor()
        self._spinner.add_node(self)
        self.add_on_set_parameters_callback(self._refuse_late_changes)

    def make_executor(self) -> Any:
        return fastest_executor()

    def run(self) -> None:
        raise NotImplementedError

    def shut_down(self) -> None:
        self._spinner.shutdown()
        self.destroy_node()

    def advertise(self, topic: topics.Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos)

    def listen(
        self, topic: topics.Topic, callback: Callable[[Any], None], qos: QoSProfile | None = None
    ) -> None:
        self.create_subscription(topic.type, topic.name, callback, qos or topic.qos)

    def handle_one(self, timeout_s: float = POLL_S) -> None:
        self._spinner.spin_once(timeout_sec=timeout_s)

    def spin_once(self, timeout_s: float = POLL_S) -> None:
        if self.stop.requested:
            raise Stopped
        self.handle_one(min(timeout_s, POLL_S))

    def spin_until(self, condition: Callable[[], object] = lambda: False) -> None:
        while not condition():
            self.spin_once()

    def await_config(self) -> RunConfig:
        return decoding.config_from(self.await_message(topics.CONFIG))

    def await_track(self) -> Track:
        return decoding.track_from(self.await_message(topics.TRACK))

    def await_race(self) -> Race:
        config = self.await_config()
        self.check_parameters(config)
        return Race(config, self.await_track())

    def await_recorder(self, config: RunConfig) -> None:
        """Each process discovers the recorder in its own time, and sends it nothing before then.

        Only in a launch: a bag that is played repeats the configuration, but has no recorder.
        """
        if config.graph.record and LAUNCHER_VARIABLE in os.environ:
            while "recorder" not in self.state_listeners():  # its last subscription
                self.spin_once(0.02)

    def state_listeners(self, topic: str = topics.STATE.name) -> list[str]:
        listeners = self.get_subscriptions_info_by_topic(self.resolve_topic_name(topic))
        return [listener.node_name for listener in listeners]

    def given_parameters(self) -> Tree:
        """Those set on the command line or in a launch file."""
        given = self.get_parameters_by_prefix("")
        return {name: p.value for name, p in given.items() if name not in _RCLPY_PARAMETERS}

    def check_parameters(self, config: Settings | None = None) -> None:
        """Any but its own must agree with the run's `config`.

        An unknown name is only a warning: a parameter file's `/**` may mean it for another node.
        """
        others = {
            name: value
            for name, value in self.given_parameters().items()
            if not any(fnmatchcase(name, own) for own in self.own_parameters)
        }
        if unknown := check_against_run(others, config) if config else list(others):
            self.get_logger().warning(
                f"not parameters of this node, so ignored: {', '.join(unknown)}"
            )

    def show_settings(self, config: RunConfig, *sections: str) -> None:
        """As read-only parameters: the run's stored configuration must stay the whole truth."""
        tree = to_tree(config)
        for name, value in flatten({section: tree[section] for section in sections}).items():
            if self.has_parameter(name):
                self.undeclare_parameter(name)
            self.declare_parameter(
                name, as_parameter(value), ParameterDescriptor(read_only=True), ignore_override=True
            )

    def await_message(self, topic: topics.Topic) -> Any:
        received: list[Any] = []
        subscription = self.create_subscription(topic.type, topic.name, received.append, topic.qos)
        self.spin_until(lambda: received)
        self.destroy_subscription(subscription)
        return received[0]

    def _refuse_late_changes(self, parameters: list[Any]) -> SetParametersResult:
        live = *self.live_parameters, *_RCLPY_PARAMETERS
        for name in (parameter.name for parameter in parameters):
            if self.has_parameter(name) and name not in live:
                return SetParametersResult(successful=False, reason=f"{name} is read at the start")
        return SetParametersResult(successful=True)


_RCLPY_PARAMETERS = ("use_sim_time", "start_type_description_service")
