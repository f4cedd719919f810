"""The one thing to change, out of all that does not fit in a graph."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.race.config import RunConfig
from fsai_sim.race.settings.bridge_settings import MESSAGE_PACKAGES
from fsai_sim.race.standstill.snapshot import Endpoint, Snapshot, likeness

COMMAND_TYPES = (
    "ackermann_msgs/msg/AckermannDriveStamped",
    "fsai_sim/msg/DriveCommand",
    "fsai_sim/msg/WheelCommand",
    "fs_msgs/msg/ControlCommand",
    "pacsim/msg/StampedScalar",
    "pacsim/msg/Wheels",
)
_OTHER_COMMAND_TYPES = "ackermann_msgs/msg/AckermannDrive", "geometry_msgs/msg/Twist"
_SENSOR_OF_TYPE = {
    "sensor_msgs/msg/PointCloud2": "lidar3d",
    "sensor_msgs/msg/Image": "camera",
    "sensor_msgs/msg/CameraInfo": "camera",
    "sensor_msgs/msg/NavSatFix": "gnss",
    "pacsim/msg/GNSS": "gnss",
}
_SENSOR_OF_ENDING = {
    "/gss": "ground_speed",
    "/ground_speed": "ground_speed",
    "/gnss/velocity": "gnss",
}
_INTERFACE_OF_PACKAGE = {package: name for name, package in MESSAGE_PACKAGES.items()}
_FSDS_SENSOR = re.compile(r"/lidar/(\w+)$|/(\w+)/image_color$")
_OR_SPEED = "; or, if your commands set only speed, launch with bridge.eufs.command_mode:=velocity"
_NEAR = 0.6  # of `likeness`
_GLOBAL = "clock", "tf", "tf_static"  # a node's namespace does not move these


class Advice(NamedTuple):
    text: str
    switch_on: tuple[str, ...] = ()  # sensors that the user has not ruled out


def advise(graph: Snapshot, config: RunConfig, has_commands: bool) -> Advice | None:
    """For a car that stands. None if commands come, and all fits."""
    return next(_findings(graph, config, has_commands), None)


def _findings(graph: Snapshot, config: RunConfig, has_commands: bool) -> Iterator[Advice]:
    """The surest come first."""
    if not any(graph.theirs):
        if graph.awaited and config.program:  # which was given the right domain
            yield Advice("the program has started no node yet: see its output in program.log")
        elif graph.awaited:
            where = f"ROS_DOMAIN_ID={graph.domain}, on the simulator's ROS distribution"
            yield Advice(f"no node of yours is in sight: start it with {where}")
        return
    missing = [inputs for inputs in graph.awaited if not _senders(graph, inputs)]
    yield from _other_interface(graph, config.interface, bool(missing))
    for inputs in missing:
        yield from _misfits(graph.theirs.publishers, inputs, they_publish=True)
        yield from _misdirected(graph, inputs)
    yield from _misfits(graph.theirs.subscriptions, graph.ours.publishers, they_publish=False)
    # A sensor that the user has switched off is blamed only if nothing else is amiss.
    refused = [each for each in graph.unfed if _is_ruled_out(each, config)]
    others = tuple(each for each in graph.theirs.subscriptions if each not in refused)
    graph = graph._replace(theirs=graph.theirs._replace(subscriptions=others))
    yield from _unfitted_to_fsds(graph, config)
    yield from _sensors_off(graph, config, may_switch=not missing)
    yield from _misnamed(graph, graph.unfed, graph.ours.publishers, "subscribes to")
    yield from _misnamed(graph, graph.unserved, graph.ours.servers, "waits for the service")
    for each in graph.unserved:
        yield Advice(
            f"{each.node} may be waiting for the service {each.name} ({each.type}), which nobody "
            "offers: start its server, or do not wait for it"
        )
    for inputs in missing:
        wanted = " or ".join(f"{each.type} on {each.name}" for each in inputs)
        yield Advice(f"no node of yours publishes {wanted}")
    ignores_speed = config.interface == "eufs" and config.bridge.eufs.command_mode != "velocity"
    for each in graph.unfed:
        yield Advice(
            f"{each.node} may be waiting for {each.name} ({each.type}), which nobody publishes: "
            "start the node that does" + _OR_SPEED * (has_commands and ignores_speed)
        )
    if not has_commands:
        for each in refused:
            yield Advice(
                f"no command has come, and {each.node} subscribes to {each.name}, whose sensor you "
                f"switched off: if it waits for that, launch with {_switch(str(_sensor_of(each)))}"
            )
        for sender in (each for inputs in graph.awaited for each in _senders(graph, inputs)):
            yield Advice(
                f"{sender.node} is connected to {sender.name}, but no command has come: "
                "see what it waits for in its own output",
            )


def _senders(graph: Snapshot, inputs: Sequence[Endpoint]) -> list[Endpoint]:
    return [
        theirs
        for theirs in graph.theirs.publishers
        for ours in inputs
        if (theirs.name, theirs.type) == (ours.name, ours.type) and _qos_fits(theirs, ours)
    ]


def _qos_fits(publisher: Endpoint, subscription: Endpoint) -> bool:
    return (
        publisher.is_reliable >= subscription.is_reliable
        and publisher.is_latched >= subscription.is_latched
    )


def _other_interface(graph: Snapshot, interface: str | None, is_missing: bool) -> Iterator[Advice]:
    """A stack may use another simulator's types within itself, so only loose ends count."""
    commands = [each for each in graph.unheard if each.type in COMMAND_TYPES]
    ours = {each.name for each in graph.ours.publishers if each.leaf not in _GLOBAL}
    clashing = [each for each in graph.theirs.subscriptions if each.name in ours]
    clashing = [e for e in clashing if all(e.type != own.type for own in graph.ours.publishers)]
    for each in (*commands, *graph.unfed, *graph.unserved, *clashing):
        uses = f"{each.node} uses {each.type} on {each.name}"
        fits = _INTERFACE_OF_PACKAGE.get(each.package)
        # EUFS's commands are the same as ours, so they prove nothing.
        if fits and fits != interface and (is_missing or not interface):
            if interface != "can":
                yield Advice(f"{uses}: launch with interface:={fits}")
        elif each.package == "fsai_sim" and interface in MESSAGE_PACKAGES:
            yield Advice(
                f"{uses}: launch with controller:=none, and without interface:={interface}"
            )


def _misfits(
    theirs: Sequence[Endpoint], ours: Sequence[Endpoint], they_publish: bool
) -> Iterator[Advice]:
    """The name is right, and yet nothing can arrive."""
    verb, answer = ("publishes", "takes") if they_publish else ("subscribes to", "sends")
    for each, own in ((each, own) for each in theirs for own in ours if each.name == own.name):
        does = f"{each.node} {verb} {each.name}"
        publisher, subscription = (each, own) if they_publish else (own, each)
        if each.type != own.type:
            yield Advice(f"{does} as {each.type}, but the simulator {answer} {own.type}: use that")
        elif not _qos_fits(publisher, subscription):
            is_reliability = publisher.is_reliable < subscription.is_reliable
            words = (
                ("best effort", "reliable") if is_reliability else ("volatile", "transient local")
            )
            has, needs = words if they_publish else words[::-1]
            yield Advice(f"{does} with the QoS {has}, so nothing arrives: make it {needs}")


def _misdirected(graph: Snapshot, inputs: Sequence[Endpoint]) -> Iterator[Advice]:
    """Their publishers that may be meant for one of `inputs`."""
    unheard, taken = graph.unheard, {each.name for each in graph.ours.subscriptions}
    pairs = [
        (each, own)
        for each in graph.theirs.publishers
        for own in inputs
        if each.type == own.type and each.name not in taken
    ]
    if pairs:
        each, own = max(pairs, key=lambda pair: (pair[0] in unheard, likeness(*pair)))
        yield Advice(
            f"{each.node} publishes on {each.name}, but the simulator listens on {own.name}: "
            f"{_renaming(graph, each, own)}"
        )
    for each in unheard if inputs[0].type in COMMAND_TYPES else ():
        if each.type in (*COMMAND_TYPES, *_OTHER_COMMAND_TYPES):
            yield Advice(
                f"{each.node} publishes {each.type} on {each.name}, which the car does not take: "
                f"publish {inputs[0].type} on {inputs[0].name}"
            )


def _unfitted_to_fsds(graph: Snapshot, config: RunConfig) -> Iterator[Advice]:
    """No sensor that could be switched on has that name."""
    fsds = config.bridge.fsds
    known = {fsds.lidar, fsds.camera, fsds.depth_camera, *fsds.fitted.names}
    for each in graph.unfed if config.interface == "fsds" else ():
        found = _FSDS_SENSOR.search(each.name)
        if found and _sensor_of(each) and (name := found[1] or found[2]) not in known:
            yield Advice(
                f"{each.node} subscribes to {each.name}, but the car has no sensor {name}: "
                "launch with bridge.fsds.settings:= and the settings.json that has it"
            )


def _sensors_off(graph: Snapshot, config: RunConfig, may_switch: bool) -> Iterator[Advice]:
    wanted = {_sensor_of(each): each for each in reversed(graph.unfed)}
    off = (name for name in OPTIONAL_SENSORS if not getattr(config.sensors, name).enabled)
    if names := tuple(name for name in off if name in wanted):
        each, settings = wanted[names[0]], " ".join(map(_switch, names))
        yield Advice(
            f"{each.node} subscribes to {each.name}, but the sensor {names[0]} is off: "
            f"launch with {settings}",
            switch_on=names if may_switch else (),
        )


def _switch(sensor: str) -> str:
    return f"sensors.{sensor}.enabled:=true"


def _is_ruled_out(subscription: Endpoint, config: RunConfig) -> bool:
    sensor = _sensor_of(subscription)
    return sensor is not None and getattr(config.sensors, sensor).enabled is False


def _sensor_of(subscription: Endpoint) -> str | None:
    by_name = (name for end, name in _SENSOR_OF_ENDING.items() if subscription.name.endswith(end))
    return _SENSOR_OF_TYPE.get(subscription.type) or next(by_name, None)


def _misnamed(
    graph: Snapshot, loose: Sequence[Endpoint], offered: Sequence[Endpoint], verb: str
) -> Iterator[Advice]:
    """A plain type, such as Bool or Trigger, says too little: there the name must be near."""
    pairs = [
        (each, own)
        for each in loose
        for own in offered
        if each.type == own.type
        and (likeness(each, own) >= _NEAR or not each.package.startswith("std_"))
        and (likeness(each, own) == 1 or "truth" not in own.name)
    ]
    if pairs:
        each, own = max(pairs, key=lambda pair: likeness(*pair))
        yield Advice(
            f"{each.node} {verb} {each.name}, but the simulator's is {own.name}: "
            f"{_renaming(graph, each, own)}"
        )


def _renaming(graph: Snapshot, theirs: Endpoint, ours: Endpoint) -> str:
    """A whole stack in another namespace needs one change, and not one for each name."""
    fed = {each.name for each in graph.ours.publishers if each.leaf not in _GLOBAL}
    if not any(each.name in fed for each in graph.theirs.subscriptions):
        namespace = theirs.node.rpartition("/")[0]
        if namespace and theirs.name == namespace + ours.name:
            return f"launch with namespace:={namespace}"
        if not namespace and ours.name.endswith(theirs.name) and graph.namespace:
            return f"start it with --ros-args -r __ns:={graph.namespace}"
    return f"remap it with --ros-args -r {theirs.name}:={ours.name}"
