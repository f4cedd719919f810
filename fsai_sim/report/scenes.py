"""What stands still in a picture, as the scripts in pages/ read it: for reports and live views."""

from typing import Any

import numpy as np

from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.roads import kerbs_of, lines_of
from fsai_sim.sim.events.objects import TrackObjects
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle


def plain(values: Any) -> list[Any]:
    return list(np.nan_to_num(values).round(3).tolist())


def race_scene(
    track: Track | None, vehicle: Vehicle, objects: TrackObjects | None = None
) -> dict[str, Any]:
    cones = objects.cones if objects else track and track.cones
    return {
        "cones": cones and plain(np.column_stack([cones.positions, cones.colours])),
        "added": _added(objects) if objects else [],
        "edges": track and plain(track.edges),
        "lines": track and plain(np.array(track.timing_lines()).reshape(-1, 4)),
        "body": _body_of(vehicle),
        "axles": [vehicle.wheelbase_m, vehicle.wheel_track_m / 2],
    }


def _added(objects: TrackObjects) -> list[tuple[int, float]]:
    """Each that an event adds: its index, and an obstacle's radius."""
    return list(enumerate(plain(objects.radii * objects.is_obstacle)))[objects.own_count :]


def city_scene(layout: Layout, vehicle: Vehicle) -> dict[str, Any]:
    return {
        "kerbs": kerbs_of(layout).round(2).tolist(),
        "lines": lines_of(layout).round(2).tolist(),
        "body": _body_of(vehicle),
    }


def _body_of(vehicle: Vehicle) -> list[float]:
    return [vehicle.body.nose_m, vehicle.body.tail_m, vehicle.body.width_m / 2]
