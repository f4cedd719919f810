"""The page for a run of the city: its counts, and a replay."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.analysis.bag import Bag
from fsai_sim.analysis.html import render
from fsai_sim.analysis.report.run import read_table
from fsai_sim.analysis.scenes import city_scene
from fsai_sim.city.config import CityConfig, described_city
from fsai_sim.city.folder import CityFolder
from fsai_sim.city.generator import load_layout
from fsai_sim.city.layout import Layout
from fsai_sim.city.settings import world_settings
from fsai_sim.city.tally import COUNTED_AS
from fsai_sim.race import decoding
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Floats
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.parameters import Vehicle

_MAX_POSES = 400_000
_FRAME_S = 0.2
_POSE = "x", "y", "yaw", "speed"


def city_report(path: Path, namespace: str | None) -> str | None:
    """None if the path is not of a city."""
    folder = CityFolder(path.parent if path.name == "result.json" else path)
    if folder.cars.is_file():
        return _from_folder(folder)
    if (folder.path / "telemetry.csv").is_file() or "city/cars" not in (
        bag := Bag(path, namespace)
    ).topics():
        return None
    return _from_bag(bag)


def _from_folder(folder: CityFolder) -> str:
    config = load_settings(CityConfig, folder.config)
    table = read_table(folder.cars, ("t", "car", *_POSE))
    frames = len(table["t"]) // config.cars
    poses = np.array([table[key][: frames * config.cars] for key in _POSE])
    with (
        prefix_errors(folder.trips),
        folder.trips.open(encoding="utf-8-sig", errors="replace") as file,
    ):
        try:
            rows = [row for row in csv.DictReader(file) if row["meetings"]]
            trips = [(float(r["t"]), float(r["x"]), float(r["y"]), r["outcome"]) for r in rows]
        except (KeyError, ValueError) as error:
            raise InputError(f"not as a run writes it: {error}") from None
    counts = {key: sum(trip[3] == key for trip in trips) for key in COUNTED_AS.values()}
    return _page(
        folder.path.resolve().name,
        (config, load_layout(str(folder.layout)), world_settings(config.world, "world").vehicle),
        table["t"][:: config.cars][:frames],
        poses.reshape(len(_POSE), frames, config.cars),
        {"counts": counts, "failures": [t for t in trips if t[3] != "trips"], "notes": []},
    )


def _from_bag(bag: Bag) -> str:
    city, poses, last = None, [], None
    times: list[float] = []
    for topic, _, message in bag.messages(("city/config", "city/cars")):
        if topic == "city/config":
            city = city or described_city(message.data)
            continue
        last, time_s = message, to_seconds(decoding.time_of(message) - decoding.FIRST_ORIGIN)
        if not times or time_s - times[-1] > _FRAME_S - 1e-6:
            times.append(time_s)
            poses.append([getattr(message, key) for key in _POSE])
    if city is None or last is None:
        raise InputError(f"{bag.path}: a replay needs messages on city/config and city/cars")
    counts = {key: getattr(last, key) for key in COUNTED_AS.values()}
    facts = {"counts": counts, "failures": [], "notes": [f"{each}." for each in bag.warnings]}
    return _page(bag.path.name, city, np.array(times), np.array(poses, float).swapaxes(0, 1), facts)


def _page(
    name: str,
    city: tuple[CityConfig, Layout, Vehicle],
    times: Floats,
    poses: Floats,
    facts: dict[str, Any],
) -> str:
    config, layout, vehicle = city
    if not len(times):
        raise InputError(f"{name}: the run ended before its first frame")
    frames = _MAX_POSES // config.cars
    if len(times) > frames:
        facts["notes"].append(f"The replay is of the first {times[frames]:.0f} s.")
    x, y, yaw, speed = poses[:, :frames].swapaxes(1, 2).round(2).tolist()
    scene = {
        "t": times[:frames].tolist(),
        "cars": [dict(zip(_POSE, car, strict=True)) for car in zip(x, y, yaw, speed, strict=True)],
        **city_scene(layout, vehicle),
        "failures": facts["failures"],
    }
    where = f"{config.cars} cars, {layout.junctions} junctions, {times[-1]:.0f} s"
    return render("city.html", name=name, where=where, driver=config.driver, scene=scene, **facts)
