"""Which topics of someone else's bag hold the poses, the commands and the cones."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.drives.candidates import Candidates, TopicChoice, full_name
from fsai_sim.analysis.drives.topics import parse_topic_choices
from fsai_sim.support.errors import InputError, unknown_name

FLAG, _NONE = "--{role}-topic", "none"
_OURS = "vehicle/state", "race/status", "track"


class ChosenTopics(NamedTuple):
    """Where several fit. Each may name more than one, for a page of several bags."""

    odom: Sequence[str] = ()
    command: Sequence[str] = ()
    cones: Sequence[str] = ()
    track: Sequence[str] = ()

    def with_assignments(self, assignments: Sequence[str]) -> "ChosenTopics":
        """Adds what `--topic` gives."""
        names = self._asdict()
        for assignment in assignments:
            ((role, choice),) = parse_topic_choices([assignment]).items()
            if role not in names:
                raise unknown_name("role of a report's topic", role, names)
            names[role] = [*names[role], str(choice) or _NONE]
        return ChosenTopics(**names)


def is_foreign(bag: Bag) -> bool:
    """One of ours may lack any topic, and a team's may use our cones' type."""
    types = bag.types()
    typed = {name for name, kind in types.items() if kind.startswith("fsai_sim/")}
    has_truth = typed and "ground_truth/odom" in types
    return bool(types) and not (typed.intersection(_OURS) or has_truth or "race/config" in types)


def choose_topics(bag: Bag, found: Candidates, chosen: ChosenTopics) -> dict[str, TopicChoice]:
    """By role; only `odom` is sure to be there."""
    topics, questions = {}, []
    for role, names in chosen._asdict().items():
        try:
            if choice := _choose(found, role, [_in_full(name, bag.namespace) for name in names]):
                topics[role] = choice
        except InputError as error:
            questions.append(str(error))
    if questions:
        raise InputError(f"{bag.path}: {'; '.join(questions)}")
    if "odom" not in topics:
        cause = "; ".join(bag.warnings) or "holds no topic of a race"
        raise InputError(f"{bag.path}: {cause}: a report needs poses, such as a nav_msgs/Odometry")
    return topics


def refuse_unread(chosen: ChosenTopics, read: Sequence[Mapping[str, str]]) -> None:
    """A flag must name a topic that one of the page's bags was read from. Names are in full."""
    for role, names in chosen._asdict().items():
        for name in names:
            ending = full_name(name.partition(":")[0])
            if name != _NONE and not any(each.get(role, "").endswith(ending) for each in read):
                raise InputError(
                    f"--{role}-topic {name}: no bag of another car or simulator is read from that"
                )


def _in_full(name: str, namespace: str) -> TopicChoice:
    if name == _NONE:
        return TopicChoice("")
    topic, _, field = name.partition(":")
    return TopicChoice(namespace + full_name(topic).removeprefix(namespace).lstrip("/"), field)


def _choose(found: Candidates, role: str, asked: list[TopicChoice]) -> TopicChoice | None:
    """A name that this bag lacks may be meant for another of the page's."""
    if TopicChoice("") in asked:
        return None
    misfits = {choice: _misfit(found, role, choice) for choice in asked}
    if named := next((choice for choice in asked if not misfits[choice]), None):
        return named
    fitting, present = found.fitting(role), [c for c in asked if c.topic in found.types]
    if role in ("cones", "track") and len(fitting) > 1 and not found.is_made_for_cones(fitting[0]):
        fitting = []  # poses and markers that may be anything are no reason to refuse a page
    if present or (asked and fitting and (len(fitting) > 1 or len(asked) == 1)):
        choice, others = (present or asked)[0], f"; choose from {', '.join(fitting)}"
        raise InputError(
            f"{found.flag(role)} {str(choice)[1:]} does not fit: {misfits[choice]}"
            + others * bool(fitting)
        )
    return found.only(role, fitting)


def _misfit(found: Candidates, role: str, choice: TopicChoice) -> str | None:
    if (misfit := found.misfit(role, choice)) or role not in ("cones", "track"):
        return misfit
    is_fixed = found.has_fixed_frame(choice)
    if is_fixed == (role == "track"):
        return None
    return f"its cones are in {'a fixed' if is_fixed else 'a moving'} frame"
