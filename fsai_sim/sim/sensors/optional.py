"""The sensors that are off unless asked for, each on its own schedule."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from fsai_sim.inputs.optional_readings import (
    NO_READINGS,
    CameraFrame,
    OptionalReadings,
    TrueBoxes,
    read_only,
)
from fsai_sim.inputs.sensor_settings import (
    OPTIONAL_SENSORS,
    SensorSettings,
    enabled_sensors,
)
from fsai_sim.sim.sensors.delay import Delayed
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.state import CarState


class OptionalSensors:
    """`cones` are the suite's, so step the suite first: it moves those that are hit."""

    def __init__(
        self,
        settings: SensorSettings,
        track: Track,
        cones: LiveCones,
        seed: int,
        only: Collection[str] = OPTIONAL_SENSORS,
    ) -> None:
        self._unwanted: Collection[str] = ()
        self._sensors = {
            name: Delayed(
                getattr(settings, name).schedule,
                partial(self._capture, name, _make_sensor(name, settings, track, cones, seed)),
            )
            for name in enabled_sensors(settings)
            if name in only
        }
        self.true_boxes: TrueBoxes | None = None  # of the newest camera frame; no stage sees them

    def step(self, car: CarState, unwanted: Collection[str] = ()) -> OptionalReadings:
        """Call once a tick. A reading stays the same object until a newer one replaces it.

        A sensor that is `unwanted` captures nothing at this tick, and delivers None for it.
        """
        if not self._sensors:
            return NO_READINGS
        self._unwanted = unwanted
        newest = {name: sensor.step(car) for name, sensor in self._sensors.items()}
        newest["camera"], self.true_boxes = newest.get("camera") or (None, None)
        return OptionalReadings._make(map(newest.get, OPTIONAL_SENSORS))

    def _capture(self, name: str, measure: Callable[[CarState], Any], car: CarState) -> Any:
        return None if name in self._unwanted else measure(car)


def _make_sensor(
    name: str, settings: SensorSettings, track: Track, cones: LiveCones, seed: int
) -> Callable[[CarState], Any]:
    """A sensor's module is imported only here, so that one that is off costs nothing."""
    if name == "lidar3d":
        from fsai_sim.sim.sensors.lidar3d import Lidar3d

        lidar = Lidar3d(settings, track, cones, seed)
        return lambda car: read_only(lidar.sweep(car))
    if name == "camera":
        from fsai_sim.sim.sensors.camera import Camera

        camera = Camera(settings, track, cones, seed)

        def capture(car: CarState) -> tuple[CameraFrame, TrueBoxes]:
            frame, boxes = camera.capture(car)
            return read_only(frame), boxes

        return capture
    if name == "gnss":
        from fsai_sim.sim.sensors.gnss import Gnss

        return Gnss(settings.gnss, random_stream(seed, "gnss")).measure
    from fsai_sim.sim.sensors.ground_speed import GroundSpeedSensor

    return GroundSpeedSensor(settings.ground_speed, random_stream(seed, "ground_speed")).measure
