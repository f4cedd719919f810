"""Which of a race's settings stop applying when a later layer names something else."""

import logging

from fsai_sim.controllers.registry import BUILT_IN, OUTSIDE, find_controller
from fsai_sim.inputs.briefing import StageNames
from fsai_sim.stack.registry import OUTSIDE_STAGE, SIMULATED, STAGES
from fsai_sim.stack.tuning import StackTuning, declared_tuning
from fsai_sim.support.settings import Tree, to_tree, without

DEFAULT_CONTROLLER = "lookahead"
_POLICY_RAYS = "sensors.rays.angles_deg", "sensors.rays.range_m", "sensors.rays.mount_x_m"
_log = logging.getLogger(__name__)


def carry_over(tree: Tree, layer: Tree) -> Tree:
    """`tree`, less what was meant for a choice that `layer` replaces."""
    dropped: list[str] = []
    if _replaces(tree, layer, "track"):
        dropped += ["track_file", "generated_for", "competition.start_on_first_straight"]
    if layer.get("scenario") or "events" in layer:  # each says all that goes wrong
        dropped += ["scenario", "events"]
    if _replaces(tree, layer, "mission"):
        dropped += ["laps"]
    if _replaces(tree, layer, "controller"):
        old, new = tree["controller"], layer["controller"]
        dropped += ["tuning", "map", "graph.map_to_odom", "slam", "planner", "tracker"]
        dropped += ["control.declares"]
        if (old in OUTSIDE) != (new in OUTSIDE):
            dropped += ["graph.lockstep"] + ["detector"] * (tree.get("detector") == SIMULATED)
        if old == "policy":
            dropped += _POLICY_RAYS
    tuning = layer.get("tuning")
    if tree.get("controller") == "fuzzy" and isinstance(tuning, dict) and "preset" in tuning:
        dropped += ["tuning"]  # as any preset replaces its section
    kept = without(tree, *dropped, *_meant_for_other_stages(tree, layer))
    return without(kept, *(f"tuning.{key}" for key in _unwanted_tuning(kept, layer)))


def _replaces(tree: Tree, layer: Tree, key: str) -> bool:
    return tree.get(key) is not None and layer.get(key, tree[key]) != tree[key]


def _meant_for_other_stages(tree: Tree, layer: Tree) -> list[str]:
    """`slam: truth` and `map: known` say the same, so each gives way to a change of the other."""
    dropped = ["slam"] * (_replaces(tree, layer, "map") and _is_built_in("slam", tree.get("slam")))
    if layer.get("slam") not in (None, tree.get("slam")):
        dropped += ["graph.map_to_odom"]
        dropped += ["map"] * ("truth" in (layer["slam"], tree.get("slam")))
    if any(
        (tree.get(k) == OUTSIDE_STAGE) != (layer[k] == OUTSIDE_STAGE) for k in STAGES & layer.keys()
    ):
        dropped += ["graph.lockstep"] * (tree.get("slam") is not None)
    return dropped


def _unwanted_tuning(tree: Tree, layer: Tree) -> list[str]:
    """The keys of a stage that is replaced: its defaults, and what no stage now has."""
    tuning = tree.get("tuning")
    if not (isinstance(tuning, dict) and tuning and layer.keys() & {"controller", *STAGES}):
        return []
    before, after = _bundled_defaults(tree), _bundled_defaults(tree | layer)
    if before is None or after is None or before == after:
        return []
    stale = [key for key in tuning.keys() & before.keys() if before[key] != after.get(key, ...)]
    if unknown := sorted(key for key in stale if key not in after and tuning[key] != before[key]):
        _log.warning("tuning: left out %s, for a stage that is replaced", ", ".join(unknown))
    return [key for key in stale if key not in after or tuning[key] == before[key]]


def _bundled_defaults(tree: Tree) -> Tree | None:
    """The tuning that the stages declare. None where a team's code may want any key."""
    name = tree.get("controller") or DEFAULT_CONTROLLER
    asked = {kind: tree.get(kind) for kind in STAGES}
    if str(name) not in BUILT_IN or not all(_is_built_in(*each) for each in asked.items()):
        return None
    if not (choose := getattr(find_controller(name), "choose_stages", None)):
        return {}
    return declared_tuning(choose(StageNames(**asked), False), {}) | to_tree(StackTuning())


def _is_built_in(kind: str, name: object) -> bool:
    return name in (None, OUTSIDE_STAGE, *STAGES[kind].built_in)
