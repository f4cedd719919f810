"""The city, as the page's items."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.live.controls import Controls, pace_calls
from fsai_sim.nodes.viz.sampler import Reader
from fsai_sim.race.city.config import CityConfig
from fsai_sim.race.city.folder import CityFolder
from fsai_sim.report.scenes import city_scene
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.lights import stop_lines_of
from fsai_sim.sim.city.settings import CHANNELS
from fsai_sim.sim.city.tally import COUNTED_AS
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import Vehicle


class CityFeed:
    def __init__(
        self, city: tuple[CityConfig, Layout, Vehicle], folder: Path | None, speed: object
    ) -> None:
        self._city, self._speed = city, speed
        self._folder = CityFolder(folder) if folder else None
        self.inputs = [topics.CITY_CARS, topics.CITY_GRID, topics.CITY_LIGHTS, topics.PLAN]
        self.calls = pace_calls("city_world")

    def scene(self) -> dict[str, Any]:
        config, layout, vehicle = self._city
        driver = "a shared policy" if config.driver == "policy" else "rules, at traffic lights"
        return city_scene(layout, vehicle) | {
            "kind": "city",
            "title": f"{config.cars} cars, {layout.junctions} junctions",
            "subtitle": f"driven by {driver}, seed {config.seed}",
            "seconds": config.seconds,
            "stopLines": stop_lines_of(layout).tolist() if config.driver == "lights" else [],
            "speed": self._speed or 1.0,
            "mayRunFlatOut": True,
        }

    def news(self, reader: Reader, controls: Controls, is_last: bool) -> dict[str, Any]:
        items: dict[str, Any] = {}
        if cars := reader.take(topics.CITY_CARS):
            poses = np.column_stack([cars.x, cars.y, cars.yaw, cars.speed]).round(2).tolist()
            counts = {key: getattr(cars, key) for key in COUNTED_AS.values()}
            items["cars"] = {"t": _elapsed(cars), "poses": poses, "counts": counts}
        if grid := reader.take(topics.CITY_GRID):
            ranges = {channel: np.round(getattr(grid, channel), 2).tolist() for channel in CHANNELS}
            bearings = np.round(grid.bearings, 3).tolist()
            items["grid"] = ranges | {"t": _elapsed(grid), "bearings": bearings, "x": grid.mount_x}
        if lights := reader.take(topics.CITY_LIGHTS):
            items["lights"] = lights.data
        if plan := reader.take(topics.PLAN):
            points = decoding.path_from(plan).round(2).tolist()
            items["plan"] = {"t": _elapsed(plan), "points": points}
        return items

    def ending(self) -> dict[str, Any] | None:
        if not self._folder:
            return {}
        with suppress(InputError):
            result = self._folder.read_result()
            return {
                "good": not result.interrupted,
                "interrupted": result.interrupted,
                "headline": f"{result.trips} of {result.ended} trips completed",
                "detail": f"saved in {self._folder.path}",
            }
        return None


def _elapsed(message: Any) -> float:
    return to_seconds(decoding.time_of(message) - decoding.FIRST_ORIGIN)
