"""The path of `base_link` from its first pose, with no jumps, from a team's poses or speeds."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fsai_sim.analysis.drives.clock import MOST_AHEAD_S
from fsai_sim.analysis.drives.motion_messages import Twist, Vector, from_above
from fsai_sim.analysis.drives.transforms import IDENTITY, Transform
from fsai_sim.inputs.readings import Odometry
from fsai_sim.support.geometry import Pose

_ORIGIN = Pose(0.0, 0.0, 0.0)
_KEPT = 2000  # samples
_SMOOTHING_S = 0.05
_JUMP_M, _JUMP_RAD = 0.5, 0.3  # beyond what the car could have done
_SPARE_MPS, _TOP_MPS, _TOP_RAD_PER_S = 3.0, 40.0, 3.0
_MOVING_MPS = 1.0


class Path:
    """The last few seconds."""

    def __init__(self) -> None:
        self.times_s: list[float] = []
        self.samples: list[Odometry] = []

    def add(self, time_s: float, velocity: Vector, step: Pose | None = None) -> None:
        """`step` is from the last pose. Without one, the velocity is integrated."""
        pose = _ORIGIN
        if self.samples:
            last = self.samples[-1]
            vx, vy, turn = ((old + new) / 2 for old, new in zip(last[1:], velocity, strict=True))
            pose = last.pose.compose(step or _arc(vx, vy, turn, time_s - self.times_s[-1]))
        self.times_s.append(time_s)
        self.samples.append(Odometry(pose, *velocity))
        if len(self.samples) > 2 * _KEPT:
            del self.times_s[:_KEPT], self.samples[:_KEPT]

    def at(self, time_s: float) -> Odometry:
        """Between two samples, or carried on from the nearest."""
        index = max(bisect.bisect_right(self.times_s, time_s) - 1, 0)
        before, dt = self.samples[index], time_s - self.times_s[index]
        dt = max(dt, -MOST_AHEAD_S)
        if dt <= 0 or index == len(self.samples) - 1:
            step = _arc(*before[1:], dt=min(dt, MOST_AHEAD_S))
            return before._replace(pose=before.pose.compose(step))
        after, span = self.samples[index + 1], self.times_s[index + 1] - self.times_s[index]
        share, whole = dt / span, before.pose.inverse().compose(after.pose)
        # Along the arc between the two.
        chord = Pose(0.0, 0.0, whole.yaw * (share - 1) / 2).compose(whole)
        step = Pose(share * chord.x, share * chord.y, share * whole.yaw)
        velocity = (a + share * (b - a) for a, b in zip(before[1:], after[1:], strict=True))
        return Odometry(before.pose.compose(step), *velocity)


def _arc(vx: float, vy: float, yaw_rate: float, dt: float) -> Pose:
    half = Pose(0.0, 0.0, yaw_rate * dt / 2)
    return half.compose(Pose(vx * dt, vy * dt, half.yaw))


def base_pose(pose: Any, mount: Transform) -> Pose:
    """From the geometry_msgs/Pose of a frame on the car."""
    if mount is IDENTITY:
        return from_above(pose)
    rotation, position = Transform.of(pose.position, pose.orientation).compose(mount.inverse())
    return Pose(float(position[0]), float(position[1]), math.atan2(rotation[1, 0], rotation[0, 0]))


def base_velocity(twist: Twist, mount: Transform) -> Vector:
    """vx, vy and the yaw rate, from the twist of a frame on the car in its own axes."""
    if mount is IDENTITY:
        return twist.linear[0], twist.linear[1], twist.angular[2]
    (vx, vy, _), (_, _, yaw_rate) = (np.array(twist) @ mount.rotation.T).tolist()
    x, y, _ = mount.position.tolist()
    return vx + yaw_rate * y, vy - yaw_rate * x, yaw_rate


class PoseFollower:
    """Adds a team's odometry to a path. Its twist is used as far as it agrees with its poses."""

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self._path, self._note = path, note
        self.pose: Pose | None = None  # the newest, in the odometry's own frame
        self._mount = IDENTITY
        self._changed_s = -math.inf  # some repeat a pose until they have a new one
        self._longest_step_s = 0.0
        self._has_speed = self._has_yaw_rate = False
        self._misfits = [0.0, 0.0]  # of the twist, if in the car's axes and if in the world's
        self._derived: Vector | None = None

    def travel_s(self, pose: Pose) -> float:
        """How long the car took to get there, if its speed tells."""
        if self.pose is None or (speed := math.hypot(*self._path.samples[-1][1:3])) < _MOVING_MPS:
            return math.inf
        return math.dist(pose[:2], self.pose[:2]) / speed

    def add(self, time_s: float, pose: Pose, twist: Twist, mount: Transform) -> None:
        self._has_speed |= any(twist.linear)
        self._has_yaw_rate |= any(twist.angular)
        own = base_velocity(twist, mount)
        ahead, left, _ = Pose(0, 0, -pose.yaw).compose(Pose(*twist.linear[:2], 0))
        x, y, _ = mount.position.tolist()
        turned = ahead + twist.angular[2] * y, left - twist.angular[2] * x, twist.angular[2]
        step = self._step(time_s, pose, math.hypot(*own[:2])) if mount is self._mount else None
        self.pose, self._mount = pose, mount
        if step:
            self._compare(step, time_s - self._path.times_s[-1], own, turned)
        if self._misfits[1] < self._misfits[0] / 2 - 1e-3:
            self._note("The odometry's twist is in the world's axes, and is turned to the car's.")
            own = turned
        derived = self._derived or (0.0, 0.0, 0.0)
        vx, vy, _ = own if self._has_speed else derived
        self._path.add(time_s, (vx, vy, (own if self._has_yaw_rate else derived)[2]), step)

    def _step(self, time_s: float, pose: Pose, speed: float) -> Pose | None:
        """None where the poses do not tell it."""
        if self.pose is None or (pose == self.pose and self._changed_s == -math.inf):
            return None
        dt = time_s - self._path.times_s[-1]
        self._longest_step_s = max(0.95 * self._longest_step_s, dt)
        step = self.pose.inverse().compose(pose)
        if pose == self.pose:
            return _ORIGIN
        span = max(self._longest_step_s, min(time_s - self._changed_s, MOST_AHEAD_S))
        self._changed_s = time_s
        if self._has_speed or self._derived:
            speed = max(speed, math.hypot(*self._path.samples[-1][1:3]))
        else:
            speed = _TOP_MPS
        reach = _JUMP_M + (1.5 * speed + _SPARE_MPS * (1 + span)) * span
        if math.hypot(step.x, step.y) > reach or abs(step.yaw) > _JUMP_RAD + _TOP_RAD_PER_S * span:
            self._note(f"The odometry jumps at {time_s:.1f} s. Its speed is used across the jump.")
            return None
        return step

    def _compare(self, step: Pose, dt: float, *velocities: Vector) -> None:
        x, y, _ = Pose(0.0, 0.0, -step.yaw / 2).compose(step)
        for index, (vx, vy, _) in enumerate(velocities):
            self._misfits[index] += (x - vx * dt) ** 2 + (y - vy * dt) ** 2
        new = x / dt, y / dt, step.yaw / dt
        old, share = self._derived or new, min(dt / _SMOOTHING_S, 1.0)
        vx, vy, yaw_rate = (a + share * (b - a) for a, b in zip(old, new, strict=True))
        self._derived = vx, vy, yaw_rate
