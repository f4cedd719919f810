"""The sensors that feed a controller, each on its own schedule."""

import math
from collections import deque

import numpy as np

from fsai_sim.inputs.readings import DetectedCones, Rays, Readings
from fsai_sim.sim import tick_log
from fsai_sim.sim.events.timeline import NO_EVENTS, Timeline
from fsai_sim.sim.sensors.cones import ConeDetector
from fsai_sim.sim.sensors.delay import Delayed
from fsai_sim.sim.sensors.disturbed_motion import motion_sensors_of
from fsai_sim.sim.sensors.live_cones import LiveCones
from fsai_sim.sim.sensors.rays import RaySensor, RaysFromCones
from fsai_sim.sim.sensors.scene.clutter import false_cones
from fsai_sim.sim.setup import (
    RaceSetup,
    circumstances_of,
    errors_of,
    schedule_of,
    track_objects,
    wheel_model_of,
)
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.random_streams import random_stream
from fsai_sim.track.obstructions import lines_round
from fsai_sim.vehicle.state import CarState

_VELOCITY = slice(tick_log.VX, tick_log.YAW_RATE + 1)


def live_cones_of(race: RaceSetup, timeline: Timeline = NO_EVENTS) -> LiveCones:
    """Any two sets move alike, if they are shown the same ticks."""
    body = race.actual_vehicle.body if race.config.conditions.sensing.movable_cones else None
    return LiveCones(track_objects(race), body, random_stream(race.config.seed, "knocks"), timeline)


class SensorSuite:
    """`motion`, `detections` and `rays` each stay the same object until a newer one comes."""

    def __init__(self, race: RaceSetup, timeline: Timeline = NO_EVENTS) -> None:
        config, vehicle, model = race.config, race.actual_vehicle, wheel_model_of(race)
        settings, sensing, seed = config.sensors, config.conditions.sensing, config.seed
        self.cones = live_cones_of(race, timeline)
        self._timeline, self._followed, self._usual = timeline, -1, circumstances_of(race)
        self.settings = settings  # as the events now have them
        rng, errors = random_stream(seed, "cones"), errors_of(config)
        in_scene = settings.lidar3d.clutter_per_100_m
        clutter = false_cones(race.track, in_scene, errors.clutter_per_100_m, seed)
        self._detector = ConeDetector(
            settings.cones, self.cones, rng, sensing.occlusion, errors, clutter
        )
        self._motion = motion_sensors_of(race, timeline)
        rng = random_stream(seed, "rays")
        self._from_cones = (
            None
            if sensing.true_lane_rays
            else RaysFromCones(settings.rays, race.new_lane_from_cones(), rng)
        )
        self._lane, self._car_width_m = race.track.lane, config.vehicle.body.width_m
        self._ray_sensor = self._from_cones or RaySensor(settings.rays, race.track.edges, rng)
        self._seen_from: deque[Pose] = deque()  # by odometry, for each frame of cones in flight
        self._frames: Delayed[DetectedCones] = Delayed(
            schedule_of(config, "cones"), timeline, "cones"
        )
        self._scans: Delayed[Rays] = Delayed(
            settings.rays.schedule(config.control.schedule.period), timeline, "rays"
        )
        self._extra_rows = model.extra_rows
        self._own_log: TickLog | None = None
        self.motion = self._motion.measure(
            CarState(steer=math.radians(vehicle.steering.offset_deg))
        )
        self.detections: DetectedCones | None = None
        self.rays: Rays | None = None
        self.next_capture = self.next_control = 0  # ticks: for the cones, and for the rest

    def sense(self, log: TickLog, first: int) -> None:
        """The log's rows from `first` on, of which only the last may be one to capture at."""
        newest, frames, scans = log.count - 1, self._frames, self._scans
        if self.cones.can_move:
            for index in range(first, log.count):
                self.cones.update(log.car_at(index))
        if self._timeline.changed_at != self._followed:
            self._follow_events()
        now, x, y, yaw = log.rows[newest, : tick_log.VX].tolist()
        tick = int(now)
        if is_control_tick := tick >= scans.next_capture:
            self.motion = self._motion.measure_row(log.rows, newest)
        if tick >= frames.next_capture:
            self._detect(tick, Pose(x, y, yaw), log.rows[newest, _VELOCITY].tolist())
        for frame in frames.deliver(tick):
            self.detections = frame
            if self._from_cones:
                self._from_cones.take_in(frame, self._seen_from.popleft())
        if is_control_tick:
            pose = self.motion.odometry.pose if self._from_cones else (x, y, yaw)
            scans.capture(tick, self._ray_sensor.measure(tick, pose))
        scans.deliver(tick)
        self.rays, self.next_control = scans.newest, scans.next_capture

    def step(self, car: CarState) -> Readings:
        """One tick, for a caller that keeps no log."""
        log = self._own_log = self._own_log or TickLog(self._extra_rows)
        self.sense(log, log.append(car))
        return Readings(self.motion, self.detections, self.rays)

    def stamp_of(self, name: str) -> int:
        """The tick at which that part of `motion` was measured."""
        return self._motion.stamp_of(name)

    def _follow_events(self) -> None:
        self._followed, cones = self._timeline.changed_at, self.cones
        vehicle, settings, errors, _ = self._usual.under(self._timeline.active_events)
        self.settings = settings
        cones.follow_events()
        self._detector.adjust(settings.cones, errors)
        self._motion.adjust(settings.motion, vehicle)
        circles, own = (
            np.column_stack([cones.placed.positions, cones.radii]),
            cones.objects.own_count,
        )
        added = circles[own:][cones.present[own:]]
        self._ray_sensor.adjust(settings.rays, added, self._lines_round(added))

    def _lines_round(self, circles: Floats) -> Floats:
        if self._from_cones or not len(circles):
            return np.zeros((0, 4))
        rows = np.stack([self._lane.left, self._lane.right], axis=1)
        rows = np.concatenate([rows, rows]) if self._lane.closed else rows
        things = np.column_stack([circles, np.zeros((len(circles), 2))])
        return lines_round(rows, things, float(self._car_width_m))

    def _detect(self, tick: int, pose: Pose, velocity: list[float]) -> None:
        will_arrive = self._frames.capture(tick, self._detector.detect(tick, pose, velocity))
        if self._from_cones and will_arrive:
            measured, (believed, vx, _, yaw_rate), *_ = self.motion
            since_s = to_seconds(tick - measured)
            self._seen_from.append(believed.compose(Pose(vx * since_s, 0.0, yaw_rate * since_s)))
        self.next_capture = self._frames.next_capture
