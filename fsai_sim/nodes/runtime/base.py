"""What every node shares: spinning until it is told to stop, and learning of the race."""

import os
from collections.abc import Callable
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, ClassVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.qos import QoSProfile

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.distribution import fastest_executor
from fsai_sim.nodes.runtime.output import Output
from fsai_sim.nodes.runtime.parameters import as_parameter, check_against_run
from fsai_sim.nodes.runtime.shared_process import SharedProcess, Turns
from fsai_sim.race.config import RunConfig, config_from
from fsai_sim.race.entry import Race
from fsai_sim.support.settings import Settings, Tree, flatten, to_tree
from fsai_sim.support.signals import LAUNCHER_VARIABLE, Stopped, StopRequest
from fsai_sim.track.model import Track

POLL_S = 0.1  # how soon an idle node sees a stop request


class SimNode(Node):  # type: ignore[misc]
    own_parameters: ClassVar[tuple[str, ...]] = ()  # patterns of the names that it reads
    live_parameters: ClassVar[tuple[str, ...]] = ()  # those that can change while it runs

    def __init__(
        self,
        name: str,
        stop: StopRequest,
        shared: SharedProcess | None = None,
        ros_arguments: list[str] | None = None,
    ) -> None:
        super().__init__(
            name, cli_args=ros_arguments, automatically_declare_parameters_from_overrides=True
        )
        self.stop, self.executable = stop, name
        self.shared = shared
        self.exchange = shared.exchange if shared else None
        self._spinner = shared or self.make_executor()
        self._spinner.add_node(self)
        self.add_on_set_parameters_callback(self._refuse_late_changes)

    def make_executor(self) -> Any:
        return fastest_executor()

    def run(self) -> None:
        """A node has its own `run`; or `turns`, and then it can share a process."""
        with closing(self.turns()) as turns:
            for wait_s in turns:
                self.spin_once(wait_s)

    def turns(self) -> Turns:
        raise NotImplementedError

    def shut_down(self) -> None:
        self._spinner.shutdown()
        self.destroy_node()

    def advertise(self, topic: topics.Topic) -> Output:
        output = Output(self, topic)
        if self.exchange:
            self.exchange.add_output(output)
        return output

    def listen(
        self,
        topic: topics.Topic,
        callback: Callable[[Any], None],
        qos: QoSProfile | None = None,
        raw: bool = False,
    ) -> Callable[[], object]:
        """Returns what ends the subscription."""
        if self.exchange:
            return self.exchange.subscribe(self, topic, callback, qos or topic.qos, raw)
        made = self.create_subscription(topic.type, topic.name, callback, qos or topic.qos, raw=raw)
        return partial(self.destroy_subscription, made)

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
        return config_from(self.await_message(topics.CONFIG))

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
        if not config.graph.record or LAUNCHER_VARIABLE not in os.environ or self.exchange:
            return
        last = [topics.STATE.name]  # of its subscriptions
        if config.graph.shares_process:  # there it subscribes to tf once it finds another publisher
            tf = self.resolve_topic_name(topics.TF.name)
            last = [topics.ACKERMANN.name, *{tf} & {out.topic_name for out in self.publishers}]
        self._await_listener("recorder", last)

    def await_referee(self, config: RunConfig) -> None:
        """Likewise, for a node whose output is scored."""
        if LAUNCHER_VARIABLE in os.environ and not config.graph.shares_process:
            self._await_listener("referee", [topics.SHUTDOWN.name])  # it follows the scored topics

    def _await_listener(self, node: str, topic_names: list[str]) -> None:
        while not all(node in self.state_listeners(name) for name in topic_names):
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
        if self.exchange:
            return self.exchange.latched(topic)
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
