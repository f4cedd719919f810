"""The page for a run of the city: its counts, and a replay."""

import math
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from fsai_sim.analysis.bags import decoding
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.race.city.config import CityConfig, described_city
from fsai_sim.race.city.folder import CityFolder, CityResult
from fsai_sim.race.tables import as_number, named_rows, read_table
from fsai_sim.report.scenes import city_scene
from fsai_sim.sim.city.generator import load_layout
from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.settings import world_settings
from fsai_sim.sim.city.tally import COUNTED_AS, Tally
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.errors import InputError, prefix_errors, unknown_name
from fsai_sim.support.files import printable
from fsai_sim.support.geometry import Floats
from fsai_sim.support.html import render
from fsai_sim.support.settings_loader import load_settings
from fsai_sim.vehicle.parameters import Vehicle

_MAX_POSES = 400_000
_FRAME_S = 0.2
_POSE = "x", "y", "yaw", "speed"
_FAILURES = {"kerb_hits": "kerb hit", "timeouts": "time-out"}
_TRIP = "t", "x", "y", "seconds", "metres", "junctions", "meetings"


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
    vehicle, notes = world_settings(config.world, "world").vehicle, []
    table = read_table(folder.cars, ("t", "car", *_POSE))
    frames = len(table["t"]) // config.cars
    if not np.array_equal(
        table["car"][: frames * config.cars], np.tile(range(config.cars), frames)
    ):
        raise InputError(
            f"{folder.cars}: expected a row for each of {config.cars} cars at each time"
        )
    poses = np.array([table[key][: frames * config.cars] for key in _POSE])
    times, (tally, failures) = table["t"][:: config.cars][:frames], _read_trips(folder, vehicle)
    facts = _figures(tally.counts, times[-1] if frames else 0.0, tally.delay_s, tally.met)
    if folder.result.is_file():
        result = folder.read_result()
        facts = _figures_of(result)
        if tally.ended < result.ended:
            notes.append(f"trips.csv is cut short: it has {tally.ended} of {result.ended} trips.")
        if frames and times[-1] < result.sim_s - 1:
            notes.append(
                f"cars.csv is cut short: it ends at {times[-1]:.0f} s of {result.sim_s:.0f} s."
            )
    else:
        notes.append("No result.json: the run was killed, and the figures are from trips.csv.")
    return _page(
        folder.path.resolve().name,
        (config, load_layout(str(folder.layout)), vehicle),
        times,
        poses.reshape(len(_POSE), frames, config.cars),
        facts | {"failures": failures, "notes": notes},
    )


def _read_trips(folder: CityFolder, vehicle: Vehicle) -> tuple[Tally, list[tuple[Any, ...]]]:
    """And the time, place and outcome of each that failed."""
    tally, failures, fates = Tally(vehicle), [], {name: fate for fate, name in COUNTED_AS.items()}
    with prefix_errors(folder.trips):
        names, rows = named_rows(folder.trips, ("outcome", *_TRIP))
        for line, cells in rows:
            row = dict(zip(names, cells, strict=False))
            t, x, y, *measures = (as_number(row[name], line, name) for name in _TRIP)
            if (outcome := row["outcome"].strip().lower()) not in fates:
                raise unknown_name(f"outcome on line {line}", outcome[:40], fates)
            tally.add(np.array([[fates[outcome], *measures]]))
            failures += [(t, x, y, outcome)] * (outcome != "trips")
    return tally, sorted(failures)


def _incidents(failures: list[tuple[Any, ...]], vehicle: Vehicle) -> list[dict[str, Any]]:
    """The failed trips, with the cars of one crash together."""
    reach_m = 2 * math.hypot(vehicle.body.nose_m, vehicle.body.width_m / 2)
    incidents = []
    for t, at_once in groupby(failures, key=lambda failure: failure[0]):
        crashes: list[list[tuple[float, float]]] = []
        for _, x, y, outcome in at_once:
            if outcome != "collisions":
                incidents.append({"t": t, "at": (x, y), "what": _FAILURES[outcome]})
                continue
            hit = [c for c in crashes if any(math.dist(car, (x, y)) <= reach_m for car in c)]
            crashes = [c for c in crashes if c not in hit] + [[(x, y), *chain(*hit)]]
        for cars in crashes:
            what = f"crash of {len(cars)} cars" if len(cars) > 1 else "crash"
            incidents.append({"t": t, "at": cars[0], "what": what})
    return incidents


def _figures(
    counts: dict[str, int], seconds: float, delay_s: float | None = None, met: int | None = None
) -> dict[str, Any]:
    hourly = 3600 * counts["trips"] / seconds if seconds else None
    return {"counts": counts, "hourly": hourly, "delay_s": delay_s, "met": met}


def _figures_of(result: CityResult) -> dict[str, Any]:
    counts = {key: getattr(result, key) for key in COUNTED_AS.values()}
    return _figures(counts, result.sim_s, result.mean_delay_s, result.met_at_junction)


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
    notes = [f"{each}." for each in bag.warnings]
    notes.append("A bag has no delays, meetings or places of failures: give its run folder.")
    facts = _figures(counts, time_s) | {"failures": [], "notes": notes}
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
    if late := sum(when > times[:frames][-1] for when, *_ in facts["failures"]):
        facts["notes"].append(f"{late} failures come after the replay's end; trips.csv has them.")
    x, y, yaw, speed = poses[:, :frames].swapaxes(1, 2).round(2).tolist()
    scene = {
        "t": times[:frames].tolist(),
        "cars": [dict(zip(_POSE, car, strict=True)) for car in zip(x, y, yaw, speed, strict=True)],
        **city_scene(layout, vehicle),
        "failures": facts["failures"],
        "incidents": _incidents(facts["failures"], vehicle),
    }
    where = f"{config.cars} cars, {layout.junctions} junctions, {times[-1]:.0f} s"
    return render(
        "report/pages/city.html",
        name=printable(name),
        where=where,
        driver=config.driver,
        scene=scene,
        **facts,
    )
