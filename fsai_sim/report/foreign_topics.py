"""Which topics of someone else's bag hold the poses, the commands and the cones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.support.errors import InputError, prefix_errors

# For each role its types, in groups of falling preference.
_TYPES = {
    "odom": (["Odometry"], ["CarState"], ["PoseWithCovarianceStamped", "PoseStamped"]),
    "command": (["AckermannDriveStamped", "AckermannDrive"], ["ControlCommand"]),
}
_PACKAGES = "nav_msgs", "geometry_msgs", "ackermann_msgs", "eufs_msgs", "fs_msgs"
_CONE_TYPES = "ConeArrayWithCovariance", "ConeArray", "ConeWithColorProbabilityArray", "Track"
_FIXED_FRAMES = "map", "odom", "world", "track"
_OURS = "vehicle/state", "race/status", "track"


class ChosenTopics(NamedTuple):
    """Where several fit. Each may name more than one, for a page of several bags."""

    odom: Sequence[str] = ()
    command: Sequence[str] = ()
    cones: Sequence[str] = ()
    track: Sequence[str] = ()


def is_foreign(bag: Bag) -> bool:
    """One of ours may lack any topic, and a team's may use our cones' type."""
    types = bag.types()
    typed = {name for name, kind in types.items() if kind.startswith("fsai_sim/")}
    has_truth = typed and "ground_truth/odom" in types
    return bool(types) and not (typed.intersection(_OURS) or has_truth or "race/config" in types)


def choose_topics(bag: Bag, chosen: ChosenTopics) -> dict[str, str]:
    """By role; only `odom` is sure to be there."""
    candidates = _candidates(bag)
    with prefix_errors(bag.path):
        return _choose(candidates, chosen, bag)


def refuse_unread(chosen: ChosenTopics, read: Sequence[Mapping[str, str]]) -> None:
    """A flag must name a topic that one of the page's bags was read from. Names are in full."""
    for role, names in chosen._asdict().items():
        for name in names:
            if not any(topics.get(role, "").endswith("/" + name.strip("/")) for topics in read):
                raise InputError(
                    f"--{role}-topic {name}: no bag of another car or simulator is read from that"
                )


def _candidates(bag: Bag) -> dict[str, list[list[str]]]:
    """For each role, the topics that fit and have messages, in groups of falling preference."""
    kinds = {
        topic: kind.rpartition("/")[2]
        for topic, kind in bag.types().items()
        if kind.startswith(_PACKAGES)
    }
    wanted = {kind for groups in _TYPES.values() for group in groups for kind in group}
    kinds = {topic: kind for topic, kind in kinds.items() if kind in (*wanted, *_CONE_TYPES)}
    first: dict[str, Any] = {}
    for topic, _, message in bag.messages(kinds, lambda topic: topic not in first):
        first[topic] = message
        if len(first) == len(kinds):
            break
    kinds = {topic: kind for topic, kind in kinds.items() if topic in first}
    found = {
        role: [[topic for topic in kinds if kinds[topic] in group] for group in groups]
        for role, groups in _TYPES.items()
    }
    cones = [topic for topic in kinds if kinds[topic] in _CONE_TYPES]
    maps = [topic for topic in cones if _is_map(first[topic])]
    return found | {"cones": [[topic for topic in cones if topic not in maps]], "track": [maps]}


def _is_map(message: Any) -> bool:
    frame = message.header.frame_id if hasattr(message, "header") else "map"
    return frame.rpartition("/")[2] in _FIXED_FRAMES


def _choose(
    candidates: dict[str, list[list[str]]], chosen: ChosenTopics, bag: Bag
) -> dict[str, str]:
    topics, questions, prefix = {}, [], bag.namespace
    for role, groups in candidates.items():
        asked = [
            ("/" + name.strip("/")).removeprefix(prefix).lstrip("/")
            for name in getattr(chosen, role)
        ]
        fitting = [topic for group in groups for topic in group]
        named = [topic for topic in asked if topic in fitting]
        choice = named[:1] or next(filter(None, groups), [])
        present = [topic for topic in asked if topic in bag.types()]
        is_meant = present or (fitting and (len(choice) > 1 or len(asked) == 1))
        if asked and not named and is_meant:
            topic = (present or asked)[0]
            others = f"; choose from {_listed(prefix, fitting)}" * bool(fitting)
            questions.append(
                f"--{role}-topic {topic} does not fit: {_misfit(bag, role, topic)}{others}"
            )
        elif len(choice) > 1:
            questions.append(f"choose --{role}-topic from {_listed(prefix, choice)}")
        elif choice:
            topics[role] = choice[0]
    if questions:
        raise InputError("; ".join(questions))
    if "odom" not in topics:
        cause = "; ".join(bag.warnings) or "holds no topic of a race"
        raise InputError(f"{cause}: a report needs poses, such as a nav_msgs/Odometry")
    return topics


def _misfit(bag: Bag, role: str, topic: str) -> str:
    if (kind := bag.types().get(topic)) is None:
        return "the bag has no such topic"
    known = [name for group in _TYPES.get(role, [_CONE_TYPES]) for name in group]
    if not (kind.startswith(_PACKAGES) and kind.rpartition("/")[2] in known):
        return f"its type is {kind or 'not given'}, and those that are read are {', '.join(known)}"
    if (found := next(bag.messages([topic]), None)) is None:
        return "it has no message that can be read"
    return f"its cones are in {'a fixed' if _is_map(found[2]) else 'a moving'} frame"


def _listed(prefix: str, topics: list[str]) -> str:
    return ", ".join(prefix + topic for topic in topics)
