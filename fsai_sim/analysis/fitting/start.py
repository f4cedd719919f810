"""The car that a fit starts from, where a partial file leaves it at odds with itself or the log."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from fsai_sim.analysis.fitting.log import Log
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import preset_names, read_tree
from fsai_sim.vehicle.parameters import DEFAULT_VEHICLE, Vehicle, load_vehicle

_SIZES = "mass_kg", "cog_to_front_m", "cog_to_rear_m"
_INERTIA = "yaw_inertia_kgm2"
_USUAL_INERTIAS = 0.5, 2.0  # over mass x the two distances to the axles
_MARGIN = 1.05


def load_start(name: str) -> tuple[Vehicle, list[str]]:
    """A file that resizes a preset and gives no inertia gets one that suits its size."""
    path = Path(name).expanduser()
    tree = read_tree(path) if name not in preset_names("vehicles") and path.is_file() else {}
    if _INERTIA in tree or not tree.keys() & _SIZES:
        return load_vehicle(name), []
    given: dict[str, Any] = {_INERTIA: 20_000} | {str(key): value for key, value in tree.items()}
    try:
        sized = load_vehicle(**given)
        inherited = load_vehicle(tree.get("preset", DEFAULT_VEHICLE)).yaw_inertia_kgm2
    except InputError:
        return load_vehicle(name), []  # which names the file in its error
    usual = sized.mass_kg * sized.cog_to_front_m * sized.cog_to_rear_m
    least = 0.021 * sized.mass_kg * sized.wheelbase_m**2
    if max(_USUAL_INERTIAS[0] * usual, least) <= inherited <= _USUAL_INERTIAS[1] * usual:
        return load_vehicle(name), []
    inertia = min(max(float(f"{usual:.3g}"), least), 20_000.0)
    note = f"{name} gives no {_INERTIA}: it starts at {inertia:g}, from the mass and the axles"
    return replace(sized, yaw_inertia_kgm2=inertia), [note]


def widen_limits(vehicle: Vehicle, log: Log) -> tuple[Vehicle, list[str]]:
    """So that the car can steer as far, and go as fast, as it did."""
    steering, drive, notes = vehicle.steering, vehicle.drive, []
    lock = math.degrees(np.abs(log.smoothed("steer", 0.05)).max())
    if lock > _MARGIN * steering.max_deg:
        steering = replace(steering, max_deg=float(min(math.ceil(lock), 60)))
        notes.append(f"steering.max_deg is raised to {steering.max_deg:g}, which the log reaches")
    rpm = log.smoothed("vx", 0.2).max() * vehicle.rpm_per_mps
    if rpm > _MARGIN * drive.max_rpm:
        drive = replace(drive, max_rpm=float(min(math.ceil(_MARGIN * rpm), 10_000)))
        notes.append(f"drive.max_rpm is raised to {drive.max_rpm:g}, past the log's top speed")
    return replace(vehicle, steering=steering, drive=drive), notes
