"""What stands still in a picture, as the scripts in pages/ read it: for reports and live views."""

from typing import Any

import numpy as np

from fsai_sim.sim.city.layout import Layout
from fsai_sim.sim.city.roads import kerbs_of, lines_of
from fsai_sim.track.model import Track
from fsai_sim.vehicle.parameters import Vehicle


def plain(values: Any) -> list[Any]:
    return list(np.nan_to_num(values).round(3).tolist())


def race_scene(track: Track | None, vehicle: Vehicle) -> dict[str, Any]:
    return {
        "cones": track and plain(np.column_stack([track.cones.positions, track.cones.colours])),
        "edges": track and plain(track.edges),
        "lines": track and plain(np.array(track.timing_lines()).reshape(-1, 4)),
        "body": _body_of(vehicle),
        "axles": [vehicle.wheelbase_m, vehicle.wheel_track_m / 2],
    }


def city_scene(layout: Layout, vehicle: Vehicle) -> dict[str, Any]:
    return {
        "kerbs": kerbs_of(layout).round(2).tolist(),
        "lines": lines_of(layout).round(2).tolist(),
        "body": _body_of(vehicle),
    }


def _body_of(vehicle: Vehicle) -> list[float]:
    return [vehicle.body.nose_m, vehicle.body.tail_m, vehicle.body.width_m / 2]
