"""From a team's messages, a bag's or a running car's, to the stack's observations."""

import math
import re
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from fsai_sim.analysis.drives import motion_messages
from fsai_sim.analysis.drives.car_readings import CarReadings
from fsai_sim.analysis.drives.clock import MOST_AHEAD_S, DriveClock
from fsai_sim.analysis.drives.cloud_messages import sweep_in
from fsai_sim.analysis.drives.cone_messages import SeenCones, cones_in
from fsai_sim.analysis.drives.fields import frame_of, stamp_of
from fsai_sim.analysis.drives.fixed_cones import FixedCones
from fsai_sim.analysis.drives.frame_queue import BEFORE_START_S, Frame, FrameQueue, moved
from fsai_sim.analysis.drives.motion import Path, PoseFollower, base_pose, base_velocity
from fsai_sim.analysis.drives.mounts import Mounts
from fsai_sim.analysis.drives.topics import TF_TOPICS, DriveTopics, full_name
from fsai_sim.analysis.drives.transforms import IDENTITY, Frames
from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import NO_RAYS
from fsai_sim.inputs.sensor_settings import SensorSettings
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.errors import InputError, prefix_errors
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.parameters import Vehicle

_EARLY_MESSAGES = 50


class Observer:
    def __init__(self, topics: DriveTopics, vehicle: Vehicle, frames: Frames | None = None) -> None:
        """`frames` may hold what is known of TF beforehand."""
        self.topics, self.frames = topics, frames or Frames()
        self.mounts = Mounts(self.frames, self._note)
        self._notes: dict[str, str] = {}
        self.clock, self._path = DriveClock(self._note), Path()
        self.queue = FrameQueue(self._path, self._note)
        self._poses = PoseFollower(self._path, self._note)
        self._car = CarReadings(vehicle, self._note)
        self._fixed = FixedCones(self.frames, self.clock, self._path, self._poses, self._note)
        self._readers: dict[str, Callable[[float, Any, str], None]] = {
            "cones": self._add_cones,
            "cloud": self._add_cloud,
            "odom": self._add_odometry,
            "twist": self._add_twist,
            "imu": self._add_imu,
            "wheels": self._add_wheels,
            "steering": self._add_steering,
        }
        self._roles = {role: c for role, c in topics.chosen.items() if role in self._readers}
        # The role whose stamps are the clock.
        self.pacer = next(r for r in ("odom", "imu", "twist", "wheels") if r in self._roles)
        self._speed_role = next(r for r in ("odom", "twist", "wheels") if r in self._roles)
        self._early: deque[tuple[str, float, Any]] = deque(maxlen=_EARLY_MESSAGES)
        self._newest_s = dict.fromkeys(self._roles, -math.inf)
        self._last_cones: SeenCones | None = None
        self._last_cloud_s = math.nan
        self._tick = -1
        self.wheel_scale = 1.0  # for speeds that are not the wheels' rpm

    @property
    def origin_s(self) -> float:
        """The stamp at which the observations' time is zero. NaN until there is motion."""
        return self.clock.origin_s

    @property
    def notes(self) -> list[str]:
        """The first repair of each kind so far."""
        return [*self.topics.notes, *self._notes.values()]

    @property
    def absent(self) -> frozenset[str]:
        """Whether the wheels' topic has the steering too is known once it has steered."""
        present = {*self._roles, *["steering"] * self._car.has("steering")}
        return frozenset({"imu", "wheels", "steering"} - present)

    def add(self, topic: str, heard_s: float, message: Any) -> None:
        if (topic := full_name(topic)).endswith(TF_TOPICS):
            self.frames.add(message)
        for role, choice in self._roles.items():
            if choice.topic == topic and self.clock.has_started:
                self._read(role, heard_s, message)
            elif choice.topic == topic:
                self._start(role, heard_s, message)

    def observe(self, now_s: float) -> Observation | None:
        """Once each control period. None until there are motion and a first frame."""
        if not self._path.samples:
            return None
        return self.observe_tick(max(to_ticks(self.clock.arrival(now_s)), self._tick + 1))

    def observe_tick(self, tick: int) -> Observation | None:
        """By the observations' own clock. Ask in order."""
        if not self._path.samples:
            return None
        self._tick, time_s = tick, to_seconds(tick)
        self.queue.advance(tick)
        odometry = self._path.at(time_s)
        imu, wheels = self._car.at(time_s, odometry)
        if (cones := self.queue.cones) is None:
            return None
        cloud = self.queue.cloud
        return Observation(time_s, cones, NO_RAYS, odometry, imu, wheels, False, None, cloud)

    def pose_at(self, tick: int) -> Pose:
        return self._path.at(to_seconds(tick)).pose

    def ages(self, now_s: float) -> dict[str, float]:
        """Since each role's newest data was taken; infinite before any. `odom` is always there."""
        now = self.clock.at(now_s) + self.clock.delay_s if self.clock.has_started else 0.0
        ages = {role: max(now - time_s, 0.0) for role, time_s in self._newest_s.items()}
        return ages | {"odom": max(ages[self.pacer], ages[self._speed_role])}

    def sensors(self, base: SensorSettings) -> SensorSettings:
        """With the mounts, once a frame has been heard, and with only this car's sensors on."""
        return self.mounts.sensors(base, "cloud" in self._roles)

    def _note(self, note: str) -> None:
        self._notes.setdefault(re.sub(r"[-+]?\d+\.\d+", "", note), note)

    def _start(self, role: str, heard_s: float, message: Any) -> None:
        """Time begins with the first motion. What came just before it is read after it."""
        if role != self.pacer:
            self._early.append((role, heard_s, message))
            return
        early = [each for each in self._early if each[1] > heard_s - BEFORE_START_S]
        if self._speed_role in (role, *(each[0] for each in early)):
            self._read(role, heard_s, message)
        if self.clock.has_started:
            self._early.clear()
            for each in early:
                self._read(*each)
            if not self._path.samples and (velocity := self._car.dead_reckoning(0.0)):
                self._path.add(0.0, velocity)

    def _read(self, role: str, heard_s: float, message: Any) -> None:
        with prefix_errors(self._roles[role].topic):
            self._readers[role](heard_s, message, self._roles[role].field)

    def _time(self, role: str, heard_s: float, stamp_s: float, *change: Any) -> float | None:
        jumps, time_s = self.clock.jumps, None
        if role != self.pacer:
            time_s = self.clock.time_of(role, heard_s, stamp_s)
        elif (time_s := self.clock.advance(heard_s, stamp_s, *change)) is None:
            return None
        if self.clock.jumps > jumps:  # what came first after the jump was timed as if before it
            self._newest_s = {name: min(t, time_s) for name, t in self._newest_s.items()}
            self.queue.waiting = [f for f in self.queue.waiting if f.time_s < time_s + MOST_AHEAD_S]
        self._newest_s[role] = max(self._newest_s[role], time_s)
        return time_s

    def _is_finite(self, role: str, *numbers: float) -> bool:
        if not (is_finite := math.isfinite(sum(numbers))):
            self._note(f"Left out messages of the {role} that are not finite.")
        return is_finite

    def _add_odometry(self, heard_s: float, message: Any, field: str) -> None:
        self.frames.follow(message)
        mount = self.mounts.of("odom", self.frames.odometry_child)
        pose = base_pose(motion_messages.pose_in(message, field), mount)
        twist = motion_messages.twist_beside_pose(message, field)
        if self._is_finite("odom", *pose, *twist.linear, *twist.angular):
            change = pose != self._poses.pose, self._poses.travel_s(pose)
            if (time_s := self._time("odom", heard_s, stamp_of(message), *change)) is not None:
                self._poses.add(time_s, pose, twist, mount)

    def _add_twist(self, heard_s: float, message: Any, field: str) -> None:
        frame = frame_of(message)
        mount = IDENTITY if self.frames.is_fixed(frame) else self.mounts.of("twist", frame)
        vx, vy, yaw_rate = base_velocity(motion_messages.twist_in(message, field), mount)
        if self.frames.is_fixed(frame):  # with no heading, only its size is of use
            vx, vy = math.hypot(vx, vy), 0.0
        self._add_readings("twist", heard_s, message, velocity=(vx, vy, yaw_rate))

    def _add_imu(self, heard_s: float, message: Any, field: str) -> None:
        felt, turning = motion_messages.imu_in(message, field)
        rotation = self.mounts.of_imu(frame_of(message), felt[2] if felt else 0.0).rotation
        acceleration = tuple((rotation[:2] @ felt).tolist()) if felt else None
        yaw_rate = float(rotation[2] @ turning)
        self._add_readings("imu", heard_s, message, yaw_rate=yaw_rate, acceleration=acceleration)

    def _add_wheels(self, heard_s: float, message: Any, field: str) -> None:
        if wheels := motion_messages.wheels_in(message, field):
            steering = None if "steering" in self._roles else wheels.steering_angle
            rpm = tuple(self.wheel_scale * each for each in wheels.rpm)
            self._add_readings("wheels", heard_s, message, rpm=rpm, steering=steering)

    def _add_steering(self, heard_s: float, message: Any, field: str) -> None:
        angle = motion_messages.steering_in(message, field)
        self._add_readings("steering", heard_s, message, steering=angle)

    def _add_readings(self, role: str, heard_s: float, message: Any, **readings: Any) -> None:
        given = {name: value for name, value in readings.items() if value is not None}
        if not self._is_finite(role, *np.hstack(list(given.values())).tolist()):
            return
        has_changed = any(value != self._car.newest(name) for name, value in given.items())
        if (time_s := self._time(role, heard_s, stamp_of(message), has_changed)) is None:
            return
        for name, value in given.items():
            self._car.add(name, time_s, value)
        if role == self.pacer and (velocity := self._car.dead_reckoning(time_s)):
            self._path.add(time_s, velocity)

    def _add_cloud(self, heard_s: float, message: Any, _: str) -> None:
        if (stamp_s := stamp_of(message)) and stamp_s == self._last_cloud_s:
            return
        self._last_cloud_s = stamp_s
        if self.frames.is_fixed(frame := frame_of(message)):
            raise InputError(f"its clouds are in {frame}, and not in a frame that is on the car")
        self.mounts.of("cloud", frame)
        self._queue("cloud", heard_s, stamp_s, sweep_in(message))

    def _add_cones(self, heard_s: float, message: Any, field: str) -> None:
        if (seen := cones_in(message, field)) is None:
            return
        last, self._last_cones = self._last_cones, seen
        if last and last.stamp_s == seen.stamp_s and np.array_equal(last.points, seen.points):
            return  # sent again
        if not self.frames.is_fixed(seen.frame):
            mount = self.mounts.of("cones", seen.frame)
            self._queue("cones", heard_s, seen.stamp_s, moved(seen, mount))
        elif on_path := self._fixed.on_path(heard_s, seen):
            self._queue("cones", heard_s, seen.stamp_s, on_path, is_on_path=True)

    def _queue(
        self, role: str, heard_s: float, stamp_s: float, content: Any, is_on_path: bool = False
    ) -> None:
        if (time_s := self._time(role, heard_s, stamp_s)) is not None:
            self.queue.add(Frame(time_s, self.clock.delivery(heard_s), content, is_on_path))
