"""The sensors that feed a controller, each on its own schedule."""

import math
from collections import deque

from fsai_sim.inputs.readings import DetectedCones, Rays, Readings
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.sim.car.stands import WheelModel
from fsai_sim.sim.sensors.cones import ConeDetector
from fsai_sim.sim.sensors.delay import Delayed
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.motion import MotionSensors
from fsai_sim.sim.sensors.rays import RaySensor, RaysFromCones
from fsai_sim.sim.sensors.sensing import Sensing
from fsai_sim.support.clock import Schedule, to_seconds
from fsai_sim.support.geometry import Pose
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.model import Track
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import CarState


def live_cones(track: Track, vehicle: Vehicle, sensing: Sensing, seed: int) -> LiveCones:
    body = vehicle.body if sensing.movable_cones else None
    return LiveCones(track.cones, body, random_stream(seed, "knocks"))


class SensorSuite:
    def __init__(
        self,
        settings: SensorSettings,
        vehicle: Vehicle,
        track: Track,
        control_ticks: float,
        seed: int,
        model: WheelModel | None = None,
        *,
        told: Vehicle | None = None,
        sensing: Sensing = Sensing(),  # noqa: B008  frozen
    ) -> None:
        """`vehicle` is the actual car."""
        self.cones = live_cones(track, vehicle, sensing, seed)
        rng = random_stream(seed, "cones")
        self._detector = ConeDetector(settings.cones, self.cones, rng, sensing.occlusion)
        model, rng = model or model_of(vehicle), random_stream(seed, "motion")
        self._motion = MotionSensors(
            settings.motion, vehicle, rng, model, told=told, true_side_slip=sensing.true_side_slip
        )
        self._is_control_tick = Schedule(control_ticks).is_due
        offset = math.radians(vehicle.steering.offset_deg)
        at_rest = CarState(steer=offset, extra=(0.0,) * model.extra_rows)
        self._readings = Readings(self._motion.measure(at_rest), None, None)

        rng, ray_schedule = random_stream(seed, "rays"), settings.rays.schedule(control_ticks)
        self._from_cones = None if sensing.true_lane_rays else RaysFromCones(settings.rays, rng)
        self._ray_sensor = self._from_cones or RaySensor(settings.rays, track.edges, rng)
        self._seen_from: deque[Pose] = deque()  # by odometry, for each frame of cones in flight
        self._cones = Delayed(settings.cones.schedule, self._detect)
        self._rays = Delayed(ray_schedule, self._cast)

    def step(self, car: CarState) -> Readings:
        """Call once a tick. A reading stays the same object until a newer one replaces it."""
        last = self._readings
        if self.cones.can_move:
            self.cones.update(car)
        motion = self._motion.measure(car) if self._is_control_tick(car.tick) else last.motion
        self._newest_motion = motion
        cones = self._cones.step(car)
        if self._from_cones and cones and cones is not last.cones:
            self._from_cones.take_in(cones, self._seen_from.popleft())
        rays = self._rays.step(car)
        if motion is not last.motion or cones is not last.cones or rays is not last.rays:
            self._readings = Readings(motion, cones, rays)
        return self._readings

    def _detect(self, car: CarState) -> DetectedCones:
        if self._from_cones:
            tick, (pose, vx, _, yaw_rate), *_ = self._newest_motion
            since_s = to_seconds(car.tick - tick)
            self._seen_from.append(pose.compose(Pose(vx * since_s, 0.0, yaw_rate * since_s)))
        return self._detector.detect(car.tick, car.pose)

    def _cast(self, car: CarState) -> Rays:
        pose = self._newest_motion.odometry.pose if self._from_cones else car.pose
        return self._ray_sensor.measure(car.tick, pose)
