"""Reads the graph, and tells the simulator's side of it from the team's."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rclpy.node import Node, NodeNameNonExistentError
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.interfaces.message_types import type_name
from fsai_sim.nodes.runtime.process import EXECUTABLES
from fsai_sim.race.config import RunConfig
from fsai_sim.race.standstill.advice import COMMAND_TYPES
from fsai_sim.race.standstill.snapshot import Endpoint, Side, Snapshot

# `_` begins a hidden name, as those of ros2cli and of a node that is not yet known do.
_ONLOOKERS = re.compile(r"/(_|rviz|rqt|rosbag2|foxglove|plotjuggler|launch_ros|transform_listener)")
_PLUMBING = re.compile(r"(rcl|type_description|composition)_interfaces/|lifecycle_msgs/")


def snapshot_of(node: Node, config: RunConfig) -> Snapshot:
    """`node` is one of the launch's."""
    home, root = node.get_namespace(), f"/{config.graph.namespace.strip('/')}".rstrip("/")
    names = {*EXECUTABLES} - {"controller" if config.has_outside_controller else ""}
    own = {_joined(home, name) for name in names}
    whole = Side(
        tuple(_on_topics(node, node.get_publishers_info_by_topic)),
        tuple(_on_topics(node, node.get_subscriptions_info_by_topic)),
        tuple(_on_services(node, node.get_service_names_and_types_by_node)),
        tuple(_on_services(node, node.get_client_names_and_types_by_node)),
    )
    theirs = _only(whole, lambda each: each.node not in own and not _ONLOOKERS.search(each.node))
    ours = _only(whole, lambda each: each.node in own and each.node != _joined(home, "recorder"))
    awaited: list[tuple[Endpoint, ...]]
    if config.bridge_drives:
        ours = _only(ours, lambda each: not each.name.startswith(f"{home}/"))
        awaited = [tuple(each for each in ours.subscriptions if each.type in COMMAND_TYPES)]
    else:
        by_wheel = [topics.WHEEL_COMMAND] * config.vehicle.drive.wheel_motors
        wanted = topics.OF_STAGE | {"tracker": [topics.ACKERMANN, topics.COMMAND, *by_wheel]}
        drives = config.has_outside_controller and config.interface != "can"
        awaited = [
            tuple(
                Endpoint("", _joined(home, t.name), type_name(t.type), False) for t in wanted[kind]
            )
            for kind in (["tracker"] if drives else config.outside_stages)
        ]
    return Snapshot(ours, theirs, tuple(filter(None, awaited)), root, node.context.get_domain_id())


def _on_topics(node: Node, ask: Callable[[str], list[Any]]) -> Iterator[Endpoint]:
    for name, _ in node.get_topic_names_and_types():
        if "/stack/_" in name:  # between our own nodes: no advice may name it
            continue
        for each in ask(name):
            yield Endpoint(
                _joined(each.node_namespace, each.node_name),
                name,
                each.topic_type,
                each.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
                each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            )


def _on_services(node: Node, ask: Callable[[str, str], list[Any]]) -> Iterator[Endpoint]:
    for name, namespace in node.get_node_names_and_namespaces():
        with suppress(NodeNameNonExistentError):  # it has just left
            for service, types in ask(name, namespace):
                yield Endpoint(_joined(namespace, name), service, types[0])


def _only(side: Side, keeps: Callable[[Endpoint], bool]) -> Side:
    return Side._make(
        tuple(sorted(each for each in part if keeps(each) and not _PLUMBING.match(each.type)))
        for part in side
    )


def _joined(namespace: str, name: str) -> str:
    return f"{namespace.rstrip('/')}/{name}"
