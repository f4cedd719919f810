"""Which of a team's topics is which input."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fsai_sim.analysis.drives.candidates import FLAG, ROLES, Candidates, TopicChoice, full_name
from fsai_sim.support.errors import InputError, unknown_name

__all__ = [
    "ROLES",
    "TF_TOPICS",
    "DriveTopics",
    "TopicChoice",
    "choose_topics",
    "full_name",
    "parse_topic_choices",
]
TF_TOPICS = "/tf", "/tf_static"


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


@dataclass(frozen=True)
class DriveTopics:
    """It has `cones` or `cloud`, and `odom`, `twist` or `wheels`."""

    chosen: Mapping[str, TopicChoice]  # by role
    types: Mapping[str, str]  # of every topic to read, TF's too, by its full name
    notes: tuple[str, ...] = ()

    def describe(self) -> list[str]:
        return [f"{role}: {each} ({self.types[each.topic]})" for role, each in self.chosen.items()]


def choose_topics(
    types: Mapping[str, str],
    first_message: Callable[[str], Any],
    asked: Mapping[str, TopicChoice],
    flag: str = FLAG,
) -> DriveTopics:
    """`first_message` gives None for a silent topic, which is then used only if it is asked for."""
    return choose_among(Candidates(types, first_message, flag), asked)


def choose_among(found: Candidates, asked: Mapping[str, TopicChoice]) -> DriveTopics:
    given = {role: found.checked(role, choice) for role, choice in asked.items()}
    chosen = {role: choice for role, choice in given.items() if choice}
    notes: list[str] = []
    questions: list[str] = []

    def fill(role: str, is_needed: bool = True, topics: list[str] | None = None) -> bool:
        if role in chosen or role in asked:
            return role in chosen
        topics = found.likeliest(role, found.fitting(role) if topics is None else topics)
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
    if not (has_frames or fill("cones", topics=found.unlikely_detections())):
        flags = f"{found.flag('cones')}TOPIC[:FIELD] or {found.flag('cloud')}TOPIC"
        questions.append(
            f"no topic has detected cones or clouds: name one with {flags}"
            + found.hint("cone|landmark|detect|object")
        )
    has_poses = "odom" in chosen or ("twist" not in chosen and fill("odom"))
    if not (has_poses or "wheels" in chosen or fill("twist") or fill("wheels")):
        flags = ", ".join(found.flag(role) for role in ("odom", "twist", "wheels"))
        questions.append(
            f"no topic has the car's motion: name one with one of {flags}"
            + found.hint("odom|speed|wheel|twist|state")
        )
    fill("imu", is_needed=not has_poses)
    for role in "wheels", "steering", "command":
        fill(role, is_needed=False)
    if questions:
        raise InputError("; ".join(dict.fromkeys(questions)))
    read = {choice.topic for choice in chosen.values()}
    read |= {topic for topic in found.of_type("TFMessage tfMessage") if topic.endswith(TF_TOPICS)}
    in_order = {role: chosen[role] for role in ROLES if role in chosen}
    return DriveTopics(in_order, {name: found.types[name] for name in sorted(read)}, tuple(notes))
