"""Lidars and cameras beyond the one of each that `sensors` describes, for a bridge."""

from typing import Any

from msgspec.structs import replace

from fsai_sim.inputs.optional_settings import CameraSettings, Lidar3dSettings
from fsai_sim.race.entry import Race
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.optional import OptionalSensors


def sensor_alone(
    race: Race, cones: LiveCones, name: str, settings: Lidar3dSettings | CameraSettings
) -> OptionalSensors:
    """It stands in for the race's own sensor of its kind, and so has that one's events."""
    kind = "camera" if isinstance(settings, CameraSettings) else "lidar3d"
    section: dict[str, Any] = {kind: settings}
    config = replace(race.config, sensors=replace(race.config.sensors, **section))
    return OptionalSensors(Race(config, race.track), cones, [kind], f" {name}")
