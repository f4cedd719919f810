"""What describes a training run. The presets are in config/training."""

from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from fsai_sim.support.errors import InputError
from fsai_sim.support.resources import SHARE
from fsai_sim.support.settings import Settings, Tree, merge, read_tree, validate, within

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
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class TrainingSettings(Settings, frozen=True, kw_only=True):
    task: Literal["race", "city"]
    seed: Annotated[int, within(0, 2**31)] = 0
    steps: Annotated[float, within(1, 1e13)]
    minutes: Annotated[float, within(0.001, 1e6)] | None = None  # ends sooner, if it comes first
    threads: Annotated[int, within(1, 1024)] | None = None  # None: all cores
    cars: Annotated[int, within(1, 100_000)]
    advance_at: _Share  # the share of episodes that must succeed to reach the next stage
    evaluations: Annotated[int, within(1, 10_000)] = 20
    checkpoint_s: Annotated[float, within(0, 1e6)] = 30.0
    ppo: PpoSettings
    env: dict[str, Any]

    def __post_init__(self) -> None:
        if self.cars * self.ppo.horizon > 1 << 23:
            raise InputError("cars x ppo.horizon must be at most 8 million steps")


def load_training(task: str, file: Path | None, overrides: Iterable[Tree]) -> TrainingSettings:
    layers = [read_tree(SHARE / "config/training" / f"{task}.yaml")]
    layers += [read_tree(file)] if file else []
    settings = validate(reduce(merge, [*layers, *overrides]), TrainingSettings)
    if settings.task != task:
        raise InputError(f"task: these settings are for `fsai train {settings.task}`")
    return settings
