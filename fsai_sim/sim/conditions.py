"""How the simulated car, track and sensors differ from what the stack is told."""

import json
from functools import cache
from typing import Annotated, Any

import msgspec
import numpy as np
from scipy.spatial import KDTree

from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.sim.sensors.sensing import Sensing
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import (
    Presets,
    Settings,
    Tree,
    flatten,
    merge,
    to_tree,
    within,
    without,
)
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import ModelName
from fsai_sim.vehicle.spread import Spread

_Along = Annotated[float, within(0, 1e5)]


class WetPatch(Settings, frozen=True):
    from_m: _Along  # along the lane, from where the car starts
    to_m: _Along
    grip: Annotated[float, within(0.05, 2)]  # as a share of the tyres'

    def __post_init__(self) -> None:
        if self.to_m <= self.from_m:
            raise InputError("to_m must be more than from_m")


class Conditions(Settings, frozen=True):
    """The fields' own defaults are the preset `ideal`."""

    file_format = 2
    presets = Presets("conditions", "default", whole="ideal")

    model: ModelName | None = None
    spread: Spread = msgspec.field(default_factory=Spread)
    sensing: Sensing = msgspec.field(default_factory=Sensing)
    sensor_errors: SensorErrors | None = None  # typical sizes, around which a race draws its own
    wet: Annotated[tuple[WetPatch, ...], msgspec.Meta(max_length=100)] = ()
    actual: dict[str, Any] = msgspec.field(default_factory=dict)  # under the race's own `actual`

    @staticmethod
    def migrate(tree: Tree, file_format: int) -> Tree:
        """From format 1, in which the default was ideal and no preset had sensor errors."""
        if tree.get("preset", "default") == "default":
            # Spelled out, since a bag's configuration is read without presets.
            return merge(to_tree(Conditions()), without(tree, "preset"))
        return {"sensor_errors": None, **tree}


def migrate_conditions(given: Any) -> Any:
    """Those that another file of format 1 names or spells out. A user's file has its own format."""
    if given in (None, "default", "race_day"):
        given = {"preset": given or "default"}
    return Conditions.migrate(given, 1) if isinstance(given, dict) else given


def describe_conditions(conditions: Conditions) -> str:
    """The nearest preset, and each key that differs from it. Equal conditions read the same."""
    own = flatten(to_tree(conditions))
    descriptions = [
        [name, *(f"{k}={json.dumps(own[k])}" for k in sorted(own) if own[k] != keys.get(k, ...))]
        for name, keys in _presets().items()
    ]
    nearest = min(descriptions, key=len)
    return ", ".join(nearest)


@cache
def _presets() -> dict[str, Tree]:
    return {
        name: flatten(to_tree(load_settings(Conditions, None, [{"preset": name}])))
        for name in ("ideal", "race_day")
    }


class GripMap:
    """Each place has the grip of the nearest point of the centre line."""

    def __init__(self, track: Track, patches: tuple[WetPatch, ...]) -> None:
        route = track.lane.route
        length_m = len(route.points) * route.spacing
        along = np.arange(len(route.points)) * route.spacing - track.start_station
        self._grips = np.ones(len(along))
        for patch in patches:
            if patch.from_m > (length_m if route.closed else along[-1]):
                raise InputError(f"conditions.wet: {track.name} ends before {patch.from_m:g} m")
            into = along - patch.from_m
            into = into % length_m if route.closed else into
            self._grips[(into >= 0) & (into <= patch.to_m - patch.from_m)] = patch.grip
        self._tree = KDTree(route.points)

    def at(self, x: float, y: float) -> float:
        return float(self._grips[self._tree.query((x, y))[1]])
