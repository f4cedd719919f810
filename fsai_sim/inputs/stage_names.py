"""What a driver and its stages are called, on the terminal and on every page."""

from collections.abc import Mapping
from typing import Any

from fsai_sim.inputs.briefing import StageNames

OUTSIDE_STAGE = "none"  # the team's own node publishes the stage's topic
FORGETTING_SLAMS = "local_ekf", "odometry"  # they keep only the cones near the car
STAGE_WORDS = {"detector": "detector", "slam": "SLAM", "planner": "planner", "tracker": "tracker"}
# The names in stack.registry, which a race's result may not import.
BUNDLED_STAGES = {
    "detector": {"simulated", "lidar"},
    "slam": {"ekf", "graph", "truth", *FORGETTING_SLAMS},
    "planner": {"centre_line", "racing_line"},
    "tracker": {"pure_pursuit", "lookahead", "mpc"},
}


def stages_in(config: Mapping[str, Any]) -> StageNames:
    """Of a stored configuration."""
    return StageNames(*map(config.get, StageNames._fields))


def driver_name(controller: str, stages: StageNames) -> str:
    """A bundled stack is named after its tracker, so with other stages it goes by theirs."""
    if controller == OUTSIDE_STAGE:
        return "an outside controller"
    is_bundled_stack = controller in BUNDLED_STAGES["tracker"]
    named = [
        _stage_name(kind, name)
        for kind, name in stages._asdict().items()
        if name
        and (
            name not in BUNDLED_STAGES[kind]
            or (is_bundled_stack and kind == "tracker" and name != controller)
        )
    ]
    if not named:
        return controller
    return ("" if is_bundled_stack else f"{controller} with ") + " + ".join(named)


def describe_stages(stages: StageNames) -> str:
    return ", ".join(_stage_name(kind, name) for kind, name in stages._asdict().items() if name)


def _stage_name(kind: str, name: str) -> str:
    word = STAGE_WORDS[kind]
    return f"an outside {word}" if name == OUTSIDE_STAGE else f"{word} {name}"
