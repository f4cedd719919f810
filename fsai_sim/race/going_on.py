"""A race that goes on from some moment with another driver, or with other settings."""

import os
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from fsai_sim.race.config import RunConfig, load_config
from fsai_sim.race.entry import Race, prepare_race
from fsai_sim.race.settings.handovers import DRIVER_KEYS
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import Tree, flatten, merge, nest, to_tree

_EVENT_SECTIONS = "actual", "sensors", "grip"


class Successor(NamedTuple):
    time_s: float
    config: RunConfig  # settled


def changes_from(time_s: float, config: RunConfig, layers: list[Tree]) -> Tree:
    """The layer that adds them to `config`: the driver's as a handover, the others as an event."""
    changes = flatten(reduce(merge, layers))
    if not changes:
        raise InputError("--from: name a stage or a controller, or give --set")
    to_driver = {key: value for key, value in changes.items() if key.split(".")[0] in DRIVER_KEYS}
    to_world = {key: value for key, value in changes.items() if key not in to_driver}
    for key in to_world:
        if key.split(".")[0] not in _EVENT_SECTIONS:
            keys = ", ".join((*DRIVER_KEYS, *_EVENT_SECTIONS))
            raise InputError(f"{key}: cannot change in mid-race; --from takes {keys}")
    for key in to_driver.keys() & {"policy", "tuning.policy", "tuning.preset"}:
        if os.path.isfile(str(to_driver[key])):
            to_driver[key] = os.path.abspath(to_driver[key])
    tree, layer = to_tree(config), Tree()
    if to_driver:
        layer["handovers"] = [*tree["handovers"], {"time_s": time_s, "set": to_driver}]
    if to_world:
        layer["events"] = [*tree["events"], {"at": {"time_s": time_s}, "set": to_world}]
    return layer


def successors_of(race: Race) -> list[Successor]:
    """In order of time. Each handover changes the driver that the one before it left."""
    successors, asked = [], race.asked or race.config
    for handover in sorted(race.config.handovers, key=lambda each: each.time_s):
        layer = reduce(merge, (nest(*each) for each in handover.set.items()), Tree())
        with prefix_errors(f"from {handover.time_s:g} s"):
            changed = load_config(None, [to_tree(asked), layer])
            for key in changed.outside_parts:
                raise InputError(f"{key}: {getattr(changed, key)} cannot take over in mid-race")
            changed = replace(changed, sensors=race.config.sensors, control=race.config.control)
            later = prepare_race(changed, lambda *_, **__: race.track)
            _require_same_car(race.config, later.config)
        successors.append(Successor(handover.time_s, later.config))
        asked = later.asked or later.config
    return successors


def _require_same_car(first: RunConfig, later: RunConfig) -> None:
    had, needed = (flatten(to_tree(each)) for each in (first, later))
    for key, value in needed.items():
        if key.startswith(("sensors.", "control.")) and had.get(key) != value:
            raise InputError(f"the new driver needs {key}={value} from the start of the race")


def refuse_handovers(config: RunConfig) -> None:
    if config.handovers:
        raise InputError(
            "handovers: only `fsai race` and sweeps change the driver in mid-race; "
            "use one of those, or add 'handovers:=[]'"
        )
