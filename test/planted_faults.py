"""Stages with one planted fault, which `tuning.fault` names as `kind.name`.

Each wraps a bundled stage, so a diagnosis cannot tell by its class which is faulty.
"""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from fsai_sim.inputs.briefing import StageNames
from fsai_sim.stack import Pose, Trajectory
from fsai_sim.stack.registry import STAGES


def late(own, answer, steps):
    own.queue.append(answer)
    return own.queue.popleft() if len(own.queue) > steps else own.queue[0]


def held(own, answer, is_frozen):
    if not is_frozen:
        own.queue = deque([answer])
    return own.queue[0]


def during(own, from_s, for_s):
    return from_s <= own.seen.time_s < from_s + for_s


def moved(frame, pose):
    return frame._replace(positions=pose.to_parent(frame.positions))


def with_odometry(estimate, **values):
    return estimate._replace(odometry=estimate.odometry._replace(**values))


def with_pose(estimate, pose):
    return with_odometry(estimate, pose=estimate.odometry.pose.compose(pose))


def with_yaw(estimate, convert):
    x, y, yaw = estimate.odometry.pose
    return with_odometry(estimate, pose=Pose(x, y, convert(math.remainder(yaw, math.tau))))


def shifted(path, left_m):
    along = np.gradient(path.points, axis=0)
    normals = along[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    return Trajectory(path.points + left_m * normals, path.speeds, path.closed)


def steered(command, angle):
    return command._replace(steering_angle=angle)


def heading(own):
    return math.remainder(own.estimate.odometry.pose.yaw, math.tau)


def stale_frame(own, frame):
    """Old cones under a new stamp."""
    return late(own, frame, 25)._replace(tick=frame.tick)


# The diagnosis was developed on these.
FAULTS = {
    "detector.bias": lambda own, a: moved(a, Pose(0, 1.0, 0)),
    "detector.delay": stale_frame,
    "detector.wrap": lambda own, a: (
        a._replace(positions=np.abs(a.positions))
        if abs(math.remainder(own.seen.odometry.pose.yaw, math.tau)) > 2.6
        else a
    ),
    "detector.spike": lambda own, a: moved(a, Pose(0, 0, 0.5)) if during(own, 15, 1.5) else a,
    "slam.bias": lambda own, a: with_pose(a, Pose(0, 0.9, 0)),
    "slam.delay": lambda own, a: late(own, a, 20),
    "slam.wrap": lambda own, a: with_yaw(a, lambda yaw: min(max(yaw, -2.6), 2.6)),
    "slam.spike": lambda own, a: with_pose(a, Pose(0, 2, 0)) if during(own, 15, 0.8) else a,
    "planner.bias": lambda own, a: shifted(a, 1.0),
    "planner.delay": lambda own, a: late(own, a, 110),
    "planner.wrap": lambda own, a: shifted(a, -1.6) if abs(heading(own)) > 2.7 else a,
    "planner.spike": lambda own, a: shifted(a, 2.5) if during(own, 15, 1) else a,
    "planner.speeds": lambda own, a: replace(a, speeds=np.full(len(a.points), 16.0)),
    "tracker.bias": lambda own, a: steered(a, a.steering_angle + 0.2),
    "tracker.delay": lambda own, a: late(own, a, 15),
    "tracker.wrap": lambda own, a: steered(a, -a.steering_angle) if abs(heading(own)) > 2.9 else a,
    "tracker.spike": lambda own, a: steered(a, 0.4) if during(own, 15, 0.6) else a,
}
# These were written afterwards.
HELD_OUT = {
    "detector.scale": lambda own, a: a._replace(positions=a.positions * (1, 1.7) + (0, -0.7)),
    "detector.old_stamp": lambda own, a: a._replace(tick=max(a.tick - 45, 0)),
    "detector.mirror": lambda own, a: (
        a._replace(positions=a.positions * (1, -1)) if own.seen.imu.yaw_rate < -0.5 else a
    ),
    "detector.blind_spell": lambda own, a: (
        a._replace(positions=a.positions + 60) if during(own, 21, 4) else a
    ),
    "slam.yaw_bias": lambda own, a: with_pose(a, Pose(0, 0, -0.25)),
    "slam.slow_speed": lambda own, a: with_odometry(a, vx=0.55 * a.odometry.vx),
    "slam.half_turn": lambda own, a: with_yaw(a, lambda yaw: math.remainder(yaw, math.pi)),
    "slam.frozen": lambda own, a: held(own, a, during(own, 19, 1.2)),
    "planner.drift": lambda own, a: shifted(a, -0.05 * own.seen.time_s),
    "planner.frozen": lambda own, a: held(own, a, during(own, 17, 9)),
    "planner.coarse": lambda own, a: Trajectory(a.points[::22]),
    "planner.rare_sprint": lambda own, a: (
        replace(a, speeds=np.full(len(a.points), 25.0)) if during(own, 18, 6) else a
    ),
    "tracker.gain": lambda own, a: steered(a, 0.35 * a.steering_angle),
    "tracker.late_brakes": lambda own, a: a._replace(
        throttle=max(a.throttle, 0.25), brake=0.2 * late(own, a, 30).brake
    ),
    "tracker.one_way": lambda own, a: steered(a, max(a.steering_angle, -0.04)),
    "tracker.frozen": lambda own, a: held(own, a, during(own, 22, 1.8)),
}


# Harmless, but a sound stand-in now changes the race, as it does for a team's real stages.
QUIRKS = {
    "detector": lambda a: moved(a, Pose(0.02, 0.01, 0)),
    "slam": lambda a: with_pose(a, Pose(0.03, 0.01, 0)),
    "planner": lambda a: replace(a, points=a.points + 0.01),
    "tracker": lambda a: steered(a, 0.98 * a.steering_angle),
}
INSIDE = {
    "lookahead": StageNames("simulated", "local_ekf", "centre_line", "pure_pursuit"),
    "mpc": StageNames("simulated", "graph", "racing_line", "mpc"),
}


class _Planted:
    def reset(self, briefing):
        self.kind, self.queue, self.answer = type(self).__name__.lower(), deque(), None
        names, fault = INSIDE[briefing.tuning["stack"]], briefing.tuning["fault"]
        self.fault = (FAULTS | HELD_OUT)[fault] if fault.startswith(self.kind) else None
        self.inner = STAGES[self.kind].find(getattr(names, self.kind))()
        self.inner.reset(replace(briefing, stages=names))

    def step(self, observation, *inputs):
        self.seen, self.estimate = observation, inputs[0] if inputs else None
        if answer := self.inner.step(observation, *inputs):
            self.answer = QUIRKS[self.kind](answer)
        return self.fault(self, self.answer) if self.fault and self.answer else self.answer


class Detector(_Planted):
    pass


class Slam(_Planted):
    pass


class Planner(_Planted):
    pass


class Tracker(_Planted):
    pass


def planted(fault, stack="lookahead", **settings):
    """A layer of settings in which all four stages are the team's."""
    stages = {kind: f"planted_faults:{kind.title()}" for kind in STAGES}
    return {"controller": stack, **stages, "tuning": {"fault": fault, "stack": stack}, **settings}
