"""What describes a training run. The presets are in config/training."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from fsai_sim.controllers.policy.model import DEFAULT_RACE_POLICY
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.learning.racing.settings import race_env_settings
from fsai_sim.sim.city.settings import world_settings
from fsai_sim.sim.conditions import migrate_conditions
from fsai_sim.support.errors import InputError
from fsai_sim.support.files import parse_yaml, read_text
from fsai_sim.support.settings import (
    Settings,
    Tree,
    flatten,
    merge,
    preset_file,
    read_tree,
    within,
    without,
)
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.parameters import Vehicle

_Share = Annotated[float, within(0, 1)]


class PpoSettings(Settings, frozen=True):
    hidden: Annotated[tuple[Annotated[int, within(1, 4096)], ...], msgspec.Meta(max_length=8)]
    horizon: Annotated[int, within(2, 4096)]  # steps of each car in a round
    minibatch: Annotated[int, within(2, 1 << 20)]
    epochs: Annotated[int, within(1, 100)]
    learning_rate: Annotated[float, within(1e-7, 0.1)]  # it and the entropy bonus fall to zero
    entropy: _Share
    gamma: _Share
    gae_lambda: _Share
    clip: _Share
    initial_std: Annotated[float, within(0.01, 10)]
    # A feature that is constant in an early stage must not be magnified when it first moves.
    min_feature_std: Annotated[float, within(1e-6, 100)] = 0.01
    critic_first_steps: Annotated[float, within(0, 1e13)] = (
        0  # or a tenth of the run: the actor waits
    )
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class _Environment(Settings, frozen=True):
    """The presets and paths in either task's `env`."""

    path_keys = "preset", "tracks.track", "stages.layout"

    vehicle: Vehicle
    sensors: SensorSettings


class TrainingSettings(Settings, frozen=True, kw_only=True):
    file_format = 2
    path_keys = ("start_from",)
    tree_sections: ClassVar = {"env": _Environment}

    task: Literal["race", "city"]
    seed: Annotated[int, within(0, 2**31)] = 0
    steps: Annotated[float, within(1, 1e13)]
    minutes: Annotated[float, within(0.001, 1e6)] | None = None  # ends sooner, if it comes first
    threads: Annotated[int, within(1, 1024)] | None = None  # None: all cores
    cars: Annotated[int, within(1, 100_000)]
    advance_at: _Share  # the share of episodes that must succeed to reach the next stage
    evaluations: Annotated[int, within(1, 10_000)] = 20
    checkpoint_s: Annotated[float, within(0, 1e6)] = 30.0
    start_from: str | None = None  # a racing policy's file, or a shipped one's name
    ppo: PpoSettings
    env: dict[str, Any]

    def __post_init__(self) -> None:
        if self.cars * self.ppo.horizon > 1 << 23:
            raise InputError("cars x ppo.horizon must be at most 8 million steps")
        if self.task == "race":
            race_env_settings(self.env, "env")
        elif self.start_from:
            raise InputError("start_from is for `fsai train race`")
        else:
            world_settings(without(self.env, "stages", "safety_filter"), "env")

    @staticmethod
    def migrate(tree: Tree, file_format: int) -> Tree:
        """From format 1, in which race_day, FsaiRace-v1's default, had no sensor errors."""
        env = tree.get("env")
        if not (isinstance(env, dict) and (env.get("version") == 1 or env.get("conditions"))):
            return tree
        named = env.get("conditions", "race_day")
        listed = named if isinstance(named, list) else [named]
        return tree | {"env": env | {"conditions": list(map(migrate_conditions, listed))}}


def load_training(
    task: str, file: Path | None, overrides: Iterable[Tree], preset: str | None = None
) -> TrainingSettings:
    """Over the `preset`, which lies over the task's own."""

    def carry_over(tree: Tree, layer: Tree) -> Tree:
        if layer.get("task", task) != task:
            raise InputError(f"task: these settings are for `fsai train {layer['task']}`")
        has_presets_limit = tree.get("minutes") == defaults.get("minutes")
        return without(tree, "minutes") if has_presets_limit and "steps" in layer else tree

    own, chosen = (
        read_tree(preset_file("training", name), TrainingSettings)
        for name in (task, preset or task)
    )
    defaults = merge(own, chosen)
    return load_settings(
        TrainingSettings, file, overrides, defaults=defaults, carry_over=carry_over
    )


def default_preset(task: str, file: Path | None, overrides: Iterable[Tree]) -> str:
    """The one for the default conditions, unless the settings or their age choose another."""
    layers = [read_tree(file, TrainingSettings) if file else {}, *overrides]
    is_format_1 = file and str(parse_yaml(read_text(file)).get("format")) == "1"
    has_chosen = is_format_1 or any("env.version" in flatten(layer) for layer in layers)
    return DEFAULT_RACE_POLICY if task == "race" and not has_chosen else task
