"""The roles that a team's topics could fill, going by their types, names and first messages."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from fsai_sim.analysis.drives import motion_messages
from fsai_sim.analysis.drives.cloud_messages import sweep_in
from fsai_sim.analysis.drives.cone_messages import cones_in
from fsai_sim.analysis.drives.fields import frame_of
from fsai_sim.analysis.drives.transforms import is_fixed
from fsai_sim.support.errors import InputError

FLAG = "--topic {role}="
_CONE_TYPES = (
    "ConeArrayWithCovariance ConeArray ConeWithColorProbabilityArray PerceptionDetections Track"
)
_SHAPES = "PoseArray", "MarkerArray Marker"  # these may as well show anything else
# For each role, what reads it, and its types in groups of falling preference.
_ROLES: dict[str, tuple[Callable[[Any, str], Any], tuple[str, ...]]] = {
    "cones": (cones_in, (_CONE_TYPES, *_SHAPES, "PointCloud2")),
    "cloud": (lambda message, _: sweep_in(message), ("PointCloud2",)),
    "odom": (
        motion_messages.pose_in,
        ("Odometry", "CarState", "PoseWithCovarianceStamped PoseStamped"),
    ),
    "twist": (motion_messages.twist_in, ("TwistWithCovarianceStamped", "TwistStamped")),
    "imu": (motion_messages.imu_in, ("Imu",)),
    "wheels": (
        motion_messages.wheels_in,
        ("WheelSpeeds WheelSpeedsStamped WheelStates Wheels", "JointState"),
    ),
    "steering": (motion_messages.steering_in, ("StampedScalar",)),
    "command": (
        motion_messages.command_in,
        ("AckermannDriveStamped AckermannDrive", "ControlCommand DriveCommand"),
    ),
    "track": (cones_in, (_CONE_TYPES, *_SHAPES)),
}
ROLES = tuple(_ROLES)
_CONE_NAME = re.compile("cone|landmark|detect", re.IGNORECASE)
_REQUEST_NAME = re.compile("cmd|command|setpoint|target|torque|goal|initialpose", re.IGNORECASE)
_TRUTH_NAME = re.compile("truth|testing_only", re.IGNORECASE)
_MAP_NAME = re.compile("map|track|slam|global|world|truth", re.IGNORECASE)
_USUAL = {"odom": "odom", "cones": "perception/cones", "imu": "imu", "cloud": "lidar/points"}
_MOST_CONES_IN_A_CLOUD, _MOST_DETECTIONS = 200, 60


class TopicChoice(NamedTuple):
    topic: str  # empty to do without the role
    field: str = ""

    def __str__(self) -> str:
        return f"{self.topic}:{self.field}" if self.field else self.topic


def full_name(topic: str) -> str:
    return "/" + topic.strip("/")


class Candidates:
    """The topics of a bag or a graph, by the roles that they could fill. Names are in full."""

    def __init__(
        self,
        types: Mapping[str, str],
        first_message: Callable[[str], Any],
        flag: str = FLAG,
        is_recorded: bool = False,
    ) -> None:
        """`first_message` gives None for a silent topic. Unless recorded, it may yet speak."""
        given = {full_name(topic): topic for topic in sorted(types)}
        self.types = {name: types[topic] for name, topic in given.items()}
        self.first_message = cache(lambda name: first_message(given[name]))
        self._flag, self._is_recorded = flag, is_recorded

    def flag(self, role: str) -> str:
        return self._flag.format(role=role)

    def of_type(self, kinds: str) -> list[str]:
        """`kinds` are without their package, between spaces."""
        wanted = kinds.split()
        return [name for name, kind in self.types.items() if kind.rpartition("/")[2] in wanted]

    def fitting(self, role: str) -> list[str]:
        """Those of the most preferred types that have messages, and are what the role needs."""
        for kinds in _ROLES[role][1]:
            if found := [topic for topic in self.of_type(kinds) if self._fits(role, topic)]:
                return found
        return []

    def unlikely_detections(self) -> list[str]:
        """Those of unnamed poses or markers, of a team's own type, or few and in a fixed frame."""
        topics, shapes = [], self.of_type(" ".join((_CONE_TYPES, *_SHAPES)))
        for topic, kind in self.types.items():
            if not (topic in shapes or _CONE_NAME.search(kind)) or "/viz/" in topic:
                continue
            message, choice = self.first_message(topic), TopicChoice(topic)
            if message is None or self.misfit("cones", choice):
                continue
            is_many = (seen := cones_in(message)) and len(seen.points) > _MOST_DETECTIONS
            is_map = is_many or _MAP_NAME.search(topic + kind.rpartition("/")[2])
            if not (is_map and self.has_fixed_frame(choice)):
                topics.append(topic)
        return [topic for topic in topics if _CONE_NAME.search(topic)] or topics

    def hint(self, pattern: str) -> str:
        """To end an error with: the topics whose name or type suggests what is missing."""
        named = (f"{topic} ({kind})" for topic, kind in self.types.items())
        found = [each for each in named if re.search(pattern, each, re.IGNORECASE)]
        return f", perhaps from {', '.join(found)}" * bool(found)

    def likeliest(self, role: str, topics: list[str]) -> list[str]:
        """What a car measures comes before a simulator's truth, and a usual name before others."""
        topics = [topic for topic in topics if not _TRUTH_NAME.search(topic)] or topics
        ours = [n.removesuffix("race/status") for n in self.types if n.endswith("/race/status")]
        usual = [namespace + _USUAL.get(role, "") for namespace in ours or ["/"]]
        return [topic for topic in topics if topic in usual] or topics

    def is_made_for_cones(self, topic: str) -> bool:
        return topic in self.of_type(_CONE_TYPES)

    def only(self, role: str, topics: list[str]) -> TopicChoice | None:
        if len(topics) > 1:
            raise InputError(f"choose {self.flag(role).strip()} from {', '.join(topics)}")
        return TopicChoice(topics[0]) if topics else None

    def checked(self, role: str, asked: TopicChoice) -> TopicChoice | None:
        if not asked.topic:
            return None
        asked = asked._replace(topic=full_name(asked.topic))
        if misfit := self.misfit(role, asked):
            fitting = self.fitting(role)
            others = f"; choose from {', '.join(fitting)}" * bool(fitting)
            raise InputError(f"{self.flag(role)}{asked} does not fit: {misfit}{others}")
        return asked

    def misfit(self, role: str, choice: TopicChoice) -> str | None:
        if choice.topic not in self.types:
            return "there is no such topic"
        kind = self.types[choice.topic] or "not given"
        try:
            if (message := self.first_message(choice.topic)) is not None:
                _ROLES[role][0](message, choice.field)
            elif self._is_recorded:
                raise InputError("it has no message that can be read")
        except InputError as error:
            return f"its type is {kind}, and {error}"
        except (AttributeError, TypeError, ValueError):
            known = ", ".join(" ".join(_ROLES[role][1]).split())
            return f"its type is {kind}, and those that are read are {known}"
        return None

    def has_fixed_frame(self, choice: TopicChoice) -> bool:
        """Of cones."""
        message = self.first_message(choice.topic)
        if message is None or (seen := cones_in(message, choice.field)) is None:
            return False
        return is_fixed(seen.frame) or self.types[choice.topic].endswith("/Track")

    def _fits(self, role: str, topic: str) -> bool:
        kind = self.types[topic].rpartition("/")[2]
        if role in ("cones", "track"):
            if not (self.is_made_for_cones(topic) or _CONE_NAME.search(topic)):
                return False
        elif role != "command" and _REQUEST_NAME.search(topic):
            return False
        if (message := self.first_message(topic)) is None:
            return False
        if kind == "PointCloud2":
            is_few = message.width * message.height <= _MOST_CONES_IN_A_CLOUD
            if (role == "cones") != bool(is_few and _CONE_NAME.search(topic)):
                return False
            if role == "cloud" and is_fixed(frame_of(message)):
                return False
        if role != "cloud" and self.misfit(role, TopicChoice(topic)):
            return False
        if role in ("cones", "track"):
            return self.has_fixed_frame(TopicChoice(topic)) == (role == "track")
        if role == "wheels":
            return motion_messages.wheels_in(message) is not None
        return role != "steering" or "steer" in topic.lower()
