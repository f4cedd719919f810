"""A race's stored configuration, brought to today's format."""

import re
from typing import Any, NamedTuple

from fsai_sim.sim.conditions import migrate_conditions
from fsai_sim.support.settings import Tree, merge, to_tree
from fsai_sim.track.sources import is_generated
from fsai_sim.vehicle.parameters import load_vehicle

# A run stores every section. In a file that someone wrote, what is left out takes today's default.
_STORED_SECTIONS = "tuning", "vehicle", "sensors", "control", "vcu", "rules", "generator", "graph"
_UNCUT_CORNERS = {"whole_checkpoints": True, "grip_exponent": 1.0, "max_cut_m": 0.0}
_PURE_PURSUIT = {
    "downforce_share": 0.0,
    "feedforward": 0.0,
    "steering_share": 1.0,
    "slows_when_wide": False,
    "lock_loss": 0.0,
    "exit_gain": 1.0,
    "drive_recovery_per_s": 0.0,
    "cut_exit_m": 0.0,
}
_SHAPED_THE_TRACK = "cog_to_front_m", "cog_to_rear_m", "body", "steering"
_NAMING_CONDITIONS = ".conditions", ".conditions.preset"
_AXIS_OF_CONDITIONS = re.compile(r"\.(grid|experiments|held_back)\.conditions(\.preset)?")


class Relabelled(NamedTuple):
    """A value on an axis, which keeps the label of the value that it replaces."""

    label: Any
    value: Any


def migrate(tree: Tree, file_format: int) -> Tree:
    """From format 1, in which a generated track was laid out for the car that raced on it."""
    tree = tree | {"conditions": migrate_conditions(tree.get("conditions"))}
    controller, tuning = tree.get("controller"), tree.get("tuning")
    if controller == "fuzzy" and isinstance(tuning, dict):
        from fsai_sim.controllers.fuzzy.rule_base import RuleBase  # slow to import

        tree = tree | {"tuning": RuleBase.migrate(tuning, file_format)}
    if not all(isinstance(tree.get(section), dict) for section in _STORED_SECTIONS):
        return tree
    tree = merge({"sensors": {"motion": {"heading_noise_rad": 0.0}}}, tree)
    if tree.get("interface") == "fsds":  # which had only the sensors that were turned on
        tree = merge({"bridge": {"fsds": {"sensors": {}, "optical_frames": False}}}, tree)
    if (tree.get("tracker") or controller) == "lookahead" and "spacing_m" in tree["tuning"]:
        # A run stores every key that its driver had, so what it lacks was not in use.
        tree["tuning"] = _UNCUT_CORNERS | _PURE_PURSUIT | tree["tuning"]
    if controller in ("lookahead", "mpc"):
        added = "ekf_calibrates", "recall_last_lap", "avoid_obstacles"
        tree["tuning"] = dict.fromkeys(added, False) | tree["tuning"]
    if controller == "mpc" and not tree.get("slam") and tree.get("map") != "known":
        tree["slam"] = "ekf"  # which was its own
    if is_generated(str(tree.get("track", "random"))):
        tree["generated_for"] = _differences(tree["vehicle"], to_tree(load_vehicle()))
    if str(tree.get("track")).partition(":")[0] == "competition":
        tree["competition"] = tree.get("competition", {}) | {"start_on_first_straight": False}
    return tree


def migrate_races(tree: Tree, file_format: int) -> Tree:
    """A sweep or a search of format 1. Its axes keep their labels, which a baseline has too."""
    base = tree.get("base", {})
    if not isinstance(base, dict):
        return tree
    then: Tree = {"conditions.preset": "ideal"}
    if _names_race_day(tree):
        then["conditions.sensor_errors"] = None
    if _sets_tuning(tree):
        tree = tree | {"fuzzy_rules": "unscaled"}  # the rules that it changed
    tree = _ideal_for_default(tree)
    return tree | {"base": then | tree.get("base", {})}


def _ideal_for_default(value: Any, key: str = "", is_labelled: bool = False) -> Any:
    """`is_labelled`: it is part of an axis's value, and that value has the label."""
    is_axis = not is_labelled and _AXIS_OF_CONDITIONS.fullmatch(key)
    if is_axis and not isinstance(value, dict):
        listed = value if isinstance(value, list) else [value]
        renamed = [(each, _ideal_for_default(each, key, True)) for each in listed]
        return [old if old == new else Relabelled(old, new) for old, new in renamed]
    if isinstance(value, dict):
        return {k: _ideal_for_default(v, f"{key}.{k}", is_labelled) for k, v in value.items()}
    if isinstance(value, list):
        return [_ideal_for_default(each, key, is_labelled) for each in value]
    return "ideal" if value == "default" and key.endswith(_NAMING_CONDITIONS) else value


def _names_race_day(value: object, key: str = "") -> bool:
    """As conditions: there is a policy of that name too."""
    if isinstance(value, dict):
        return any(_names_race_day(each, f"{key}.{name}") for name, each in value.items())
    if isinstance(value, list):
        return any(_names_race_day(each, key) for each in value)
    return value == "race_day" and key.endswith(_NAMING_CONDITIONS)


def _sets_tuning(value: object) -> bool:
    if isinstance(value, dict):
        return any(str(k).startswith("tuning") or _sets_tuning(v) for k, v in value.items())
    return isinstance(value, list) and any(map(_sets_tuning, value))


def _differences(car: Tree, usual: Tree) -> Tree:
    def differs(own: object, other: Tree) -> bool:
        return not own.items() <= other.items() if isinstance(own, dict) else own != other

    return {
        key: car[key] for key in _SHAPED_THE_TRACK if key in car and differs(car[key], usual[key])
    }
