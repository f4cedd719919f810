"""Which of a race's settings stop applying when a later layer names something else."""

from fsai_sim.controllers.registry import OUTSIDE
from fsai_sim.support.settings import Tree, without

_POLICY_RAYS = "sensors.rays.angles_deg", "sensors.rays.range_m", "sensors.rays.mount_x_m"


def carry_over(tree: Tree, layer: Tree) -> Tree:
    """`tree`, less what was meant for a choice that `layer` replaces."""
    dropped: list[str] = []
    if _replaces(tree, layer, "mission"):
        dropped += ["laps"]
    if _replaces(tree, layer, "controller"):
        old, new = tree["controller"], layer["controller"]
        dropped += ["tuning", "map", "graph.map_to_odom"]
        if (old in OUTSIDE) != (new in OUTSIDE):
            dropped += ["graph.lockstep"]
        if old == "policy":
            dropped += _POLICY_RAYS
    tuning = layer.get("tuning")
    if tree.get("controller") == "fuzzy" and isinstance(tuning, dict) and "preset" in tuning:
        dropped += ["tuning"]  # as any preset replaces its section
    return without(tree, *dropped)


def _replaces(tree: Tree, layer: Tree, key: str) -> bool:
    return tree.get(key) is not None and layer.get(key, tree[key]) != tree[key]
