"""Everything that decides a run of the city."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec.structs import replace

from fsai_sim.controllers.policy.model import Policy
from fsai_sim.sim.city.generator import TownSettings, is_built_in, load_layout
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.lights import LightSettings
from fsai_sim.sim.city.roads import room_on
from fsai_sim.sim.city.safety_filter import can_filter
from fsai_sim.sim.city.settings import CityInterface, WorldSettings, world_settings
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.settings import (
    Settings,
    Tree,
    from_stored,
    merge,
    to_tree,
    validate,
    within,
    without,
)
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.parameters import Vehicle

_STORED_OF_THE_WORLD = {"vehicle", "rewards", "endings", "trips"}


class CityConfig(Settings, frozen=True, kw_only=True):
    file_format = 2
    path_keys = "layout", "policy"
    tree_sections: ClassVar = {"world": WorldSettings}

    layout: str = "random"
    cars: Annotated[int, within(1, 5000)] = 20
    seconds: Annotated[float, within(0.1, 1e6)] = 120.0
    seed: Annotated[int, within(0, 2**63 - 1)] = 0
    driver: Literal["policy", "lights"] = "policy"
    policy: str | None = None  # an ONNX file; None: the shipped one
    safety_filter: bool | None = None  # None: on, if the policy senses what it needs
    coasting: bool | None = None  # whether the filter allows it. None: unless the policy is ours
    town: TownSettings = TownSettings()
    lights: LightSettings = LightSettings()
    world: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        world_settings(self.world, "world")

    @staticmethod
    def migrate(tree: Tree, file_format: int) -> Tree:
        """A run's own file lists every setting that it had, so one without the filter had none."""
        world = tree.get("world")
        is_of_a_run = isinstance(world, dict) and world.keys() >= _STORED_OF_THE_WORLD
        return {"safety_filter": False} | tree if is_of_a_run else tree


@dataclass(frozen=True)
class City:
    """A run that is ready to start."""

    config: CityConfig
    layout: Layout
    world: WorldSettings
    policy: Policy[CityInterface] | None
    asked: CityConfig  # without what follows from the driver

    @property
    def may_coast(self) -> bool:
        config = self.config
        wanted = config.policy is not None if config.coasting is None else config.coasting
        return wanted or not config.safety_filter


def load_city(file: Path | None = None, overrides: Iterable[Mapping[str, Any]] = ()) -> City:
    """The defaults, then `file`, then each of `overrides`."""
    config = asked = load_settings(CityConfig, file, overrides)
    policy, senses = None, {}
    if config.driver == "policy":
        policy = Policy(config.policy, "city", CityInterface)
        senses = {"period_s": policy.interface.period_s, "sensor": to_tree(policy.interface.sensor)}
    else:
        config = replace(config, town=replace(config.town, roundabouts=0.0))
    world = world_settings(merge(senses, config.world), "world")
    if policy and world.interface != policy.interface:
        raise InputError("world: the sensor and period_s are the policy's own, and cannot be set")
    can_be_filtered = policy is not None and can_filter(world)
    if config.safety_filter and not can_be_filtered:
        raise InputError("safety_filter: needs a policy with route_points and tracked_cars")

    layout = load_layout(config.layout, config.seed, config.cars, config.town)
    if not layout.junctions:
        raise InputError(f"layout: {config.layout} has no junction, and a trip must cross two")
    if config.cars > room_on(layout):
        raise InputError(f"cars: the layout has room for {room_on(layout)}")
    if not policy and any(piece.kind == "roundabout" for piece in layout.pieces):
        raise InputError("driver: lights cannot drive a layout with a roundabout")
    config = replace(
        config,
        layout=config.layout if is_built_in(config.layout) else _absolute(config.layout),
        policy=config.policy and _absolute(config.policy),
        safety_filter=can_be_filtered and config.safety_filter is not False,
        world=to_tree(world),
    )
    from_driver = {"period_s", "sensor"} if policy or "preset" not in asked.world else set()
    asked_world = without(config.world, *(from_driver - asked.world.keys()))
    asked = replace(config, safety_filter=asked.safety_filter, town=asked.town, world=asked_world)
    return City(config, layout, world, policy, asked)


def description_of(city: City) -> str:
    """As JSON, for the topic `city/config`."""
    config, layout = to_tree(city.config), to_tree(city.layout)
    return json.dumps({"format": CityConfig.file_format, "config": config, "layout": layout})


def described_city(text: str) -> tuple[CityConfig, Layout, Vehicle]:
    tree = json.loads(text)
    with prefix_errors("city/config"):
        stored = {"format": tree.get("format"), **tree["config"]}
        config = validate(from_stored(stored, CityConfig), CityConfig)
    return config, validate(tree["layout"], Layout), world_settings(config.world, "world").vehicle


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())
