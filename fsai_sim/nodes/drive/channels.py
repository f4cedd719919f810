"""The topics between a drive's own nodes. They carry JSON, marked with the launch that sent it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.drive.folder import DriveFolder
from fsai_sim.race.drive.reports import DriveStatus, Picture, StackReport
from fsai_sim.race.drive.settings import DrivePlan
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import read_tree, validate

_Body = TypeVar("_Body")


class _Envelope(msgspec.Struct):
    format: int
    launch_id: str
    body: msgspec.Raw


class Channel(Generic[_Body]):
    """A drive's bag that is played beside another drive must not speak for it."""

    def __init__(self, name: str, body: type[_Body], qos: QoSProfile, launch_id: str) -> None:
        self.topic, self._body, self._launch_id = topics.Topic(name, String, qos), body, launch_id

    def sender(self, node: SimNode) -> Callable[[_Body], None]:
        output = node.advertise(self.topic)

        def send(body: _Body) -> None:
            envelope = _Envelope(1, self._launch_id, msgspec.Raw(msgspec.json.encode(body)))
            output.publish(String(data=msgspec.json.encode(envelope).decode()))

        return send

    def listen(self, node: SimNode, callback: Callable[[_Body], None]) -> None:
        def hear(message: Any) -> None:
            if (body := self.read(message)) is not None:
                callback(body)

        node.listen(self.topic, hear)

    def read(self, message: Any) -> _Body | None:
        with suppress(msgspec.DecodeError):
            if (envelope := message and msgspec.json.decode(message.data, type=_Envelope)) and (
                envelope.launch_id == self._launch_id
            ):
                return msgspec.json.decode(envelope.body, type=self._body)
        return None


class DriveContext:
    """What the launch has told a node."""

    def __init__(self, node: SimNode) -> None:
        if not (path := node.given_parameters().get("run_folder")):
            raise InputError("it is started by the launch: use drive.launch.py")
        self.folder = DriveFolder(Path(path))
        self.plan = validate(read_tree(self.folder.plan, DrivePlan), DrivePlan)
        self.settings, launch_id = self.plan.settings, self.plan.launch_id
        self.reports = Channel("report", StackReport, QoSProfile(depth=10), launch_id)
        self.status = Channel("status", DriveStatus, topics.NEWEST, launch_id)
        self.pictures = Channel("picture", Picture, topics.NEWEST, launch_id)
        self.inputs = Channel("inputs", list[str], topics.LATCHED, launch_id)
        # The nodes are in NAMESPACE/drive, and the car's topics in NAMESPACE.
        self._outer = node.get_namespace().rpartition("/")[0]

    @property
    def output(self) -> topics.Topic | None:
        """By its full name."""
        if self.settings.output == "can":
            return None
        usual = topics.ACKERMANN if self.settings.output == "ackermann" else topics.COMMAND
        name = self.settings.output_topic or usual.name
        # A queue would hand the car old commands after a stall.
        return topics.Topic(
            name if name[0] == "/" else f"{self._outer}/{name}", usual.type, topics.NEWEST
        )
