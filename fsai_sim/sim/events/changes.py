"""What `set` makes of the actual car, the grip and the sensors' settings."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, NamedTuple

import numpy as np

from fsai_sim.inputs.sensor_errors import SensorErrors
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.events.kinds import Event
from fsai_sim.support.errors import InputError
from fsai_sim.support.settings import (
    Settings,
    Tree,
    flatten,
    merge,
    nest,
    to_tree,
    validate,
    within,
)
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.spread import Spread, draw_vehicle

# The keys that hold for a whole race, and what to use in their place.
_FIXED = {
    "sensors.*.delay_s": "use delay",
    "sensors.*.enabled sensors.*.rate_hz": "use drop",
    "sensors.errors.uneven_rate sensors.errors.lost_frames sensors.errors.gap*": "use drop",
    "sensors.cones.mount*": "use sensors.errors.mount_yaw_deg or mount_x_m",
    "sensors.*.clutter_per_100_m": "use cone or obstacle",
    "actual.drive.wheel_motors actual.drive.allocator "
    "actual.model actual.body* *.preset sensors.rays.angles_deg sensors.lidar.beams "
    "sensors.lidar.view_deg sensors.camera.width sensors.camera.height "
    "sensors.motion.heading_noise_rad": "set it outside the events",
}


class _Changes(Settings, frozen=True):
    actual: Tree = {}  # noqa: RUF012 (msgspec copies it)
    sensors: Tree = {}  # noqa: RUF012
    grip: Annotated[float, within(0.05, 2)] = 1.0  # as a share of the tyres'


class Circumstances(NamedTuple):
    vehicle: Vehicle  # the actual one
    sensors: SensorSettings
    errors: SensorErrors
    grip: float = 1.0

    def under(self, events: Iterable[Event]) -> "Circumstances":
        """Where two set one key, the later in the list holds."""
        tree: Tree = {}
        for event in events:
            for key, value in flatten(event.set or {}).items():
                _require_changeable(key)
                tree = merge(tree, nest(key, value))
        if not tree:
            return self
        changes, (vehicle, sensors, errors, _) = validate(tree, _Changes), self
        if changes.actual:  # with no spread, nothing is drawn
            vehicle = draw_vehicle(vehicle, Spread(), changes.actual, np.random.default_rng(0))
        if changes.sensors:
            sensors = validate(merge(to_tree(sensors), changes.sensors), SensorSettings, "sensors")
            errors = validate(to_tree(errors) | sensors.errors, SensorErrors)
        return Circumstances(vehicle, sensors, errors, changes.grip)


def _require_changeable(key: str) -> None:
    for patterns, remedy in _FIXED.items():
        if any(fnmatchcase(key, pattern) for pattern in patterns.split()):
            raise InputError(f"{key} cannot change during a race: {remedy}")
