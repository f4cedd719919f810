"""The sensors that are off unless asked for, each on its own schedule."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fsai_sim.sensors.delay import Delayed
from fsai_sim.sensors.live_cones import LiveCones
from fsai_sim.sensors.optional_readings import CameraFrame, Fix, GroundSpeed, PointCloud, TrueBoxes
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.state import CarState

OPTIONAL_SENSORS = "lidar3d", "camera", "gnss", "ground_speed"  # sections of SensorSettings
RENDERED_SENSORS = "lidar3d", "camera"  # whose frames are large, and depend on no earlier frame
_Frame = TypeVar("_Frame", PointCloud, CameraFrame)


class OptionalReadings(NamedTuple):
    """The newest of each. None from a sensor that is off, or has yet to deliver."""

    cloud: PointCloud | None = None
    camera: CameraFrame | None = None
    gnss: Fix | None = None
    ground_speed: GroundSpeed | None = None


NO_READINGS = OptionalReadings()


def enabled_sensors(settings: SensorSettings) -> list[str]:
    return [name for name in OPTIONAL_SENSORS if getattr(settings, name).enabled]


def read_only(frame: _Frame) -> _Frame:
    """Every stage is given the same frame, which is too big to copy for each."""
    views: list[Any] = [array.view() for array in frame[1:] if isinstance(array, np.ndarray)]
    for view in views:
        view.flags.writeable = False
    return type(frame)(frame.tick, *views)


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
        from fsai_sim.sensors.lidar3d import Lidar3d

        lidar = Lidar3d(settings, track, cones, seed)
        return lambda car: read_only(lidar.sweep(car))
    if name == "camera":
        from fsai_sim.sensors.camera import Camera

        camera = Camera(settings, track, cones, seed)

        def capture(car: CarState) -> tuple[CameraFrame, TrueBoxes]:
            frame, boxes = camera.capture(car)
            return read_only(frame), boxes

        return capture
    if name == "gnss":
        from fsai_sim.sensors.gnss import Gnss

        return Gnss(settings.gnss, random_stream(seed, "gnss")).measure
    from fsai_sim.sensors.ground_speed import GroundSpeedSensor

    return GroundSpeedSensor(settings.ground_speed, random_stream(seed, "ground_speed")).measure
