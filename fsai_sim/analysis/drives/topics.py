"""Which of a team's topics is which input."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from fsai_sim.analysis.drives import motion_messages
from fsai_sim.analysis.drives.cloud_messages import sweep_in
from fsai_sim.analysis.drives.cone_messages import cones_in
from fsai_sim.analysis.drives.transforms import is_fixed
from fsai_sim.support.errors import InputError, unknown_name

FLAG = "--topic {role}="
TF_TOPICS = "/tf", "/tf_static"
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
_MOST_CONES_IN_A_CLOUD = 200


class TopicChoice(NamedTuple):
    topic: str  # empty to do without the role
    field: str = ""

    def __str__(self) -> str:
        return f"{self.topic}:{self.field}" if self.field else self.topic


def full_name(topic: str) -> str:
    return "/" + topic.strip("/")


def parse_topic_choices(assignments: Iterable[str]) -> dict[str, TopicChoice]:
    """Each is ROLE=TOPIC, ROLE=TOPIC:FIELD, or ROLE=none."""
    choices: dict[str, TopicChoice] = {}
    for assignment in assignments:
        role, equals, text = (part.strip() for part in assignment.partition("="))
        topic, _, field = (part.strip() for part in text.partition(":"))
        if not (equals and topic):
            raise InputError(f"expected ROLE=TOPIC, such as cones=/lidar/cones, not {assignment!r}")
        if role not in ROLES:
            raise unknown_name("role of a topic", role, ROLES)
        choice = TopicChoice("" if topic == "none" else full_name(topic), field)
        if choices.setdefault(role, choice) != choice:
            raise InputError(f"{role} is named twice: {choices[role]} and {choice}")
    return choices


class Candidates:
    """The topics of a bag or a graph, by the roles that they could fill. Names are in full."""

    def __init__(
        self, types: Mapping[str, str], first_message: Callable[[str], Any], flag: str = FLAG
    ) -> None:
        given = {full_name(topic): topic for topic in sorted(types)}
        self.types = {name: types[topic] for name, topic in given.items()}
        self.first_message = cache(lambda name: first_message(given[name]))
        self._flag = flag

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

    def only(self, role: str, topics: list[str]) -> TopicChoice | None:
        if len(topics) > 1:
            raise InputError(f"choose {self.flag(role)}TOPIC from {', '.join(topics)}")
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
        except InputError as error:
            return f"its type is {kind}, and {error}"
        except (AttributeError, TypeError, ValueError):
            return f"its type is {kind}, and those that are read are {known_types(role)}"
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
            if kind not in _CONE_TYPES.split() and not _CONE_NAME.search(topic):
                return False
        elif role != "command" and _REQUEST_NAME.search(topic):
            return False
        if (message := self.first_message(topic)) is None:
            return False
        if kind == "PointCloud2":
            is_few = message.width * message.height <= _MOST_CONES_IN_A_CLOUD
            if (role == "cones") != bool(is_few and _CONE_NAME.search(topic)):
                return False
        if role != "cloud" and self.misfit(role, TopicChoice(topic)):
            return False
        if role in ("cones", "track"):
            return self.has_fixed_frame(TopicChoice(topic)) == (role == "track")
        if role == "wheels":
            return motion_messages.wheels_in(message) is not None
        return role != "steering" or "steer" in topic.lower()


def known_types(role: str) -> str:
    return ", ".join(" ".join(_ROLES[role][1]).split())


@dataclass(frozen=True)
class DriveTopics:
    """It has `cones` or `cloud`, and `odom`, `twist` or `wheels`."""

    chosen: Mapping[str, TopicChoice]  # by role
    types: Mapping[str, str]  # of every topic to read, TF's too, by its full name
    notes: tuple[str, ...] = ()

    def describe(self) -> list[str]:
        return [f"{role}: {each} ({self.types[each.topic]})" for role, each in self.chosen.items()]


_TRUTH_NAME = re.compile("truth|testing_only", re.IGNORECASE)
_MAP_NAME = re.compile("map|track|slam|global|world|truth|viz", re.IGNORECASE)
_USUAL = {"odom": "odom", "cones": "perception/cones", "imu": "imu", "cloud": "lidar/points"}
_MOST_DETECTIONS = 60


def choose_topics(
    types: Mapping[str, str],
    first_message: Callable[[str], Any],
    asked: Mapping[str, TopicChoice],
    flag: str = FLAG,
) -> DriveTopics:
    """`first_message` gives None for a silent topic, which is then used only if it is asked for."""
    found = Candidates(types, first_message, flag)
    given = {role: found.checked(role, choice) for role, choice in asked.items()}
    chosen = {role: choice for role, choice in given.items() if choice}
    notes: list[str] = []
    questions: list[str] = []

    def fill(role: str, is_needed: bool = True, topics: list[str] | None = None) -> bool:
        if role in chosen or role in asked:
            return role in chosen
        topics = _likeliest(role, found.fitting(role) if topics is None else topics, found.types)
        try:
            if choice := found.only(role, topics):
                chosen[role] = choice
        except InputError as error:
            if is_needed:
                questions.append(str(error))
            else:
                notes.append(f"Several topics could be the {role}, so none is read: {error}.")
        return bool(topics)

    if "cones" in chosen and "cloud" in chosen:
        raise InputError(f"give {found.flag('cones')} or {found.flag('cloud')}, and not both")
    has_frames = "cloud" in chosen or fill("cones") or fill("cloud")
    if not (has_frames or fill("cones", topics=_unlikely_detections(found))):
        flags = f"{found.flag('cones')}TOPIC[:FIELD] or {found.flag('cloud')}TOPIC"
        questions.append(f"no topic has detected cones or clouds: name one with {flags}")
    has_poses = "odom" in chosen or ("twist" not in chosen and fill("odom"))
    if not (has_poses or ("wheels" in chosen and "twist" not in chosen) or fill("twist")):
        if not fill("wheels"):
            flags = ", ".join(found.flag(role) for role in ("odom", "twist", "wheels"))
            questions.append(f"no topic has the car's motion: name one with one of {flags}")
    fill("imu", is_needed=not has_poses and "twist" not in chosen)
    for role in "wheels", "steering", "command":
        fill(role, is_needed=False)
    if questions:
        raise InputError("; ".join(dict.fromkeys(questions)))
    read = {choice.topic for choice in chosen.values()}
    read |= {topic for topic in found.of_type("TFMessage tfMessage") if topic.endswith(TF_TOPICS)}
    in_order = {role: chosen[role] for role in ROLES if role in chosen}
    return DriveTopics(in_order, {name: found.types[name] for name in sorted(read)}, tuple(notes))


def _likeliest(role: str, topics: list[str], types: Mapping[str, str]) -> list[str]:
    """What a car measures comes before a simulator's truth, and a usual name before others."""
    topics = [topic for topic in topics if not _TRUTH_NAME.search(topic)] or topics
    ours = [name.removesuffix("race/status") for name in types if name.endswith("/race/status")]
    usual = [namespace + _USUAL.get(role, "") for namespace in ours or ["/"]]
    return [topic for topic in topics if topic in usual] or topics


def _unlikely_detections(found: Candidates) -> list[str]:
    """Poses or markers whose name does not say cones, and cones in a fixed frame that are few."""
    topics = []
    for topic in found.of_type(" ".join((_CONE_TYPES, *_SHAPES))):
        message, choice = found.first_message(topic), TopicChoice(topic)
        if message is None or _MAP_NAME.search(topic) or found.misfit("cones", choice):
            continue
        seen = cones_in(message)
        if not found.types[topic].endswith("/Track") and (
            seen is None or len(seen.points) <= _MOST_DETECTIONS
        ):
            topics.append(topic)
    return [topic for topic in topics if _CONE_NAME.search(topic)] or topics
