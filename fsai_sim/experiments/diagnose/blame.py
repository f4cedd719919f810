"""From experiments on a failure to its cause.

That a stand-in removes the failure is not enough: a sound stage can make up for a faulty one, and
any change can move the car past a cone by chance. So the stage's own output must also have been
worse than the stand-in's, or else the stand-in must succeed from several moments.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from fsai_sim.experiments.diagnose.experiments import Experiments
from fsai_sim.experiments.diagnose.stand_ins import sound_stages, true_stages, with_sound_controller
from fsai_sim.experiments.diagnose.trial import StandIns
from fsai_sim.race.diagnosis import Cause, in_words
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.sim.conditions import Conditions
from fsai_sim.sim.events.kinds import Event
from fsai_sim.stack.tuning import StackTuning, own_tuning
from fsai_sim.support.settings import without

_ERROR_WORDS = {
    "detector": "its cones (misplaced, missing or false) were {:.2f} m from the truth",
    "slam": "its map and motion, as seen from the car, were {:.2f} m from the truth",
    "planner": "its path (too near the edge, too short or too fast) was wrong by {:.2f} m",
    "tracker": "the car was {:.2f} m from the path that it was given",
}
_BY_A_HAIR = "cones_hit", "off_course"  # failures that any small change may remove
_CHANCE = (
    "Sound stages avoid it only now and then, which may be chance, and no stage's output was "
    "clearly wrong. The stack drives with little margin there."
)


class Finding(NamedTuple):
    cause: Cause
    stage: str | None
    why: str


def find_cause(experiments: Experiments) -> Finding:
    race, raised_by = experiments.race, experiments.failure.raised_by
    sound = sound_stages(race)
    if raised_by == "controller" or raised_by in sound:
        finding: Finding | None = Finding("stage", raised_by, "")
    else:
        finding = _one_stage(experiments, sound) or _whole_controller(experiments, sound)
    if not finding and raised_by:
        finding = Finding("stage", raised_by, "")
    if not raised_by and (lack := _lack_of_grip(experiments, finding)):
        return lack
    events = _events_to_blame(experiments)
    if finding:
        trigger = f" It is triggered by {events}." if events else ""
        return finding._replace(why=(finding.why + trigger).strip())
    if events:
        return Finding("event", None, f"It is caused by {events}. A sound stack fails there too.")
    return _weak_perception(experiments) or _limits(experiments)


def _one_stage(experiments: Experiments, sound: StandIns) -> Finding | None:
    """The first stage, in the order in which they run, whose output was wrong and mattered."""

    def tries_of(kind: str) -> Iterator[bool]:
        stand_in = {kind: sound[kind]}
        return (experiments.passes_with("sound", stand_in, at) for at in experiments.takeovers_s)

    for kind in sound:
        if (errors := experiments.worse_output("sound", kind, sound)) and any(tries_of(kind)):
            return _blame("sound", kind, errors)
    passes = {kind: sum(tries_of(kind)) for kind in sound}
    most, tries = max(passes.values(), default=0), len(experiments.takeovers_s)
    kinds = [kind for kind in sound if passes[kind] == most > 0]
    is_only_one = most == sum(passes.values())
    is_sure = most == tries or (is_only_one and most > 1)
    if kinds and not is_sure and experiments.failure.kind in _BY_A_HAIR:
        return Finding("unknown", None, _CHANCE)
    if len(kinds) > 1:
        kinds = [kind for kind in kinds if _fails_alone(experiments, sound, kind)] or kinds
    if len(kinds) > 1:
        names = " or a sound ".join(map(in_words, kinds))
        why = f"A sound {names} each removes it, and none of their outputs was clearly wrong."
        return Finding("unknown", None, why)
    return _blame("sound", kinds[0], None) if kinds else None


def _fails_alone(experiments: Experiments, sound: StandIns, kind: str) -> bool:
    others = {other: stand_in for other, stand_in in sound.items() if other != kind}
    return not experiments.passes_with("sound", others, experiments.takeovers_s[0])


def _blame(quality: str, kind: str, errors: tuple[float, float] | None) -> Finding:
    why = f"With a {quality} {in_words(kind)} that does not happen."
    if errors:
        own = _ERROR_WORDS[kind].format(errors[0])
        why += f" Just before, {own}, against {errors[1]:.2f} m for the {quality} one."
    return Finding("stage", kind, why)


def _whole_controller(experiments: Experiments, sound: StandIns) -> Finding | None:
    """No one stage removes it. That leaves several at once, or what lies outside the stages."""
    race = experiments.race
    if sound and experiments.passes_with("sound", sound, 0.0):
        alone = [kind for kind in sound if _fails_alone(experiments, sound, kind)]
        if not alone:
            return Finding("unknown", None, _CHANCE)
        why = f"The {in_words(alone[0])} fails even when all the other stages are sound."
        why += "".join(f" So does the {in_words(kind)}." for kind in alone[1:])
        return Finding("stage", alone[0], why)
    other = with_sound_controller(race)
    name = other.config.controller
    tunings = [own_tuning(each.config.tuning, StackTuning) for each in (race, other)]
    differs = name != race.config.controller or tunings[0] != tunings[1]
    if differs and experiments.passes_in(f"with the controller {name}", other):
        return Finding("stage", "controller", f"The controller {name}, as it comes, gets past.")
    return None


def _lack_of_grip(experiments: Experiments, finding: Finding | None) -> Finding | None:
    """No stack is told of the grip, so one that copes worse than another has no fault for that."""
    if not experiments.was_slippery or (finding and finding.stage == "detector"):
        return None
    config = experiments.race.config
    events = tuple(event for event in map(_with_full_grip, config.events) if event)
    conditions = structs.replace(config.conditions, wet=())
    dry = _changed(experiments.race, events=events, conditions=conditions)
    if not experiments.passes_in("with full grip", dry):
        return None
    named = [_named(i, e) for i, e in enumerate(config.events) if _with_full_grip(e) != e]
    source = " or ".join(named + ["a wet patch"] * bool(config.conditions.wet))
    why = f"It is caused by the low grip of {source}: with full grip it does not happen."
    if finding and finding.stage:
        why += f" A sound {in_words(finding.stage)} copes with it."
    return Finding("event" if named else "limits", None, why)


def _with_full_grip(event: Event) -> Event | None:
    if not event.set:
        return event
    rest = without(event.set, "grip")
    return structs.replace(event, set=rest) if rest else None


def _named(index: int, event: Event) -> str:
    return f"event {index + 1} ({event.describe()})"


def _events_to_blame(experiments: Experiments) -> str:
    """In words: those without which it does not happen."""
    race = experiments.race
    events, named = race.config.events, []
    if not events or not experiments.passes_in("without the events", _changed(race, events=())):
        return ""
    for index, event in enumerate(events):
        name, others = _named(index, event), (*events[:index], *events[index + 1 :])
        if not others or experiments.passes_in(f"without {name}", _changed(race, events=others)):
            named.append(name)
    return " together with ".join(named) or "any of several events"


def _weak_perception(experiments: Experiments) -> Finding | None:
    """The bundled detector or SLAM is not good enough for these sensors."""
    truths, times_s = true_stages(experiments.race), experiments.takeovers_s[-2:]
    for kind, truth in truths.items():
        passes = all(experiments.passes_with("true", {kind: truth}, at) for at in times_s)
        if passes and (errors := experiments.worse_output("true", kind, truths)):
            return _blame("true", kind, errors)
    return None


def _limits(experiments: Experiments) -> Finding:
    race, why = experiments.race, "A sound stack fails there too."
    given = race.config.conditions
    conditions = Conditions(sensing=given.sensing, sensor_errors=given.sensor_errors)
    as_told = _changed(race, actual={}, conditions=conditions)
    differs = as_told.actual_vehicle != race.actual_vehicle or given.wet
    if differs and experiments.passes_in("with the car as told, on a dry track", as_told):
        why += " With the car as the stack was told of it, on a dry track, it does not happen."
    return Finding("limits", None, why)


def _changed(race: Race, **settings: object) -> Race:
    return prepare_race(structs.replace(race.config, **settings))
