"""The sensors that feed a controller, each on its own schedule."""

from collections import deque
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from fsai_sim.sensors.cones import ConeDetector
from fsai_sim.sensors.motion import MotionSensors
from fsai_sim.sensors.rays import RaySensor
from fsai_sim.sensors.readings import DetectedCones, MotionReadings, Rays
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.support.clock import Schedule
from fsai_sim.support.geometry import Pose
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.stands import WheelModel
from fsai_sim.vehicle.state import CarState

_Frame = TypeVar("_Frame", DetectedCones, Rays)


class Readings(NamedTuple):
    """The newest of each. Cones and rays are None until their first frame is delivered."""

    motion: MotionReadings
    cones: DetectedCones | None
    rays: Rays | None


class _Delayed(Generic[_Frame]):
    def __init__(self, schedule: Schedule, capture: Callable[[int, Pose], _Frame]) -> None:
        self._is_due, self._delay = schedule.is_due, schedule.delay
        self._capture: Callable[[int, Pose], _Frame] = capture
        self._in_flight: deque[_Frame] = deque()
        self._delivered: _Frame | None = None

    def step(self, car: CarState) -> _Frame | None:
        tick, in_flight = car.tick, self._in_flight
        if self._is_due(tick):
            in_flight.append(self._capture(tick, car.pose))
        while in_flight and in_flight[0].tick + self._delay <= tick:
            self._delivered = in_flight.popleft()
        return self._delivered


class SensorSuite:
    def __init__(
        self,
        settings: SensorSettings,
        vehicle: Vehicle,
        track: Track,
        control_ticks: float,
        seed: int,
        model: WheelModel | None = None,
    ) -> None:
        detector = ConeDetector(settings.cones, track.cones, random_stream(seed, "cones"))
        rays = RaySensor(settings.rays, track.edges, random_stream(seed, "rays"))
        self._cones = _Delayed(settings.cones.schedule, detector.detect)
        self._rays = _Delayed(settings.rays.schedule(control_ticks), rays.measure)
        model = model or model_of(vehicle)
        self._motion = MotionSensors(settings.motion, vehicle, random_stream(seed, "motion"), model)
        self._is_control_tick = Schedule(control_ticks).is_due
        at_rest = CarState(extra=(0.0,) * model.extra_rows)
        self._readings = Readings(self._motion.measure(at_rest), None, None)

    def step(self, car: CarState) -> Readings:
        """Call once a tick. A reading stays the same object until a newer one replaces it."""
        cones, rays, last = self._cones.step(car), self._rays.step(car), self._readings
        if self._is_control_tick(car.tick):
            self._readings = Readings(self._motion.measure(car), cones, rays)
        elif cones is not last.cones or rays is not last.rays:
            self._readings = Readings(last.motion, cones, rays)
        return self._readings
