"""Pure pursuit (Coulter, 1992): steer on the arc through a point a set distance along the path.

With that point at (x, y) from the rear axle, the arc's curvature is 2 y / (x² + y²).
"""

import math
from typing import Annotated, Literal

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import ResampledTrajectory, Resampler
from fsai_sim.stack.tracking.checkpoints import point_at
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.geometry import Pose
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.command import Command, braking_to_stop, command_for_acceleration

_SPEED_GAIN_PER_S, _SPEED_LEAD_S, _SPEED_LEAD_M = 4.0, 0.25, 0.5
_MIN_GRIP_LEFT, _HALTED_MPS = 0.3, 0.05


class PurePursuitTuning(Settings, frozen=True):
    lookahead_m: Annotated[float, within(0.5, 20)] = 1.9
    lookahead_s: Annotated[float, within(0, 3)] = 0.2  # more distance, for each m/s
    grip_used: Annotated[float, within(0.05, 1.5)] = 0.65  # at most, in a corner
    max_speed_mps: Annotated[float, within(0.1, 100)] = 30.0


def pursuit_steering(pose: Pose, target: tuple[float, float], wheelbase_m: float) -> float:
    x, y, _ = pose.inverse().compose(Pose(*target, 0.0))
    return math.atan2(2 * wheelbase_m * y, x * x + y * y)


class PurePursuitTracker:
    Tuning = PurePursuitTuning
    plan: Plan | None = None

    def reset(self, briefing: Briefing) -> None:
        self._tuning = own_tuning(briefing.tuning, PurePursuitTuning)
        self._vehicle, self._resampler = briefing.vehicle, Resampler(briefing)

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        tuning, vehicle, (pose, speed, _, yaw_rate) = self._tuning, self._vehicle, estimate.odometry
        followed, speed = self._resampler.resampled(trajectory, pose), max(speed, 0.0)
        line, delay_s = followed.path.line, vehicle.steering.delay_s
        # From where the car will be when the steering answers.
        soon = pose.compose(Pose(speed * delay_s, 0.0, yaw_rate * delay_s))
        reach = tuning.lookahead_m + (tuning.lookahead_s + delay_s) * speed
        target = point_at(line.route, followed.station + reach)
        steer = pursuit_steering(soon, target, vehicle.wheelbase_m)
        local = pose.to_local(np.array([target]))
        self.plan = Plan(np.vstack([np.zeros(2), local]), local)

        wanted = self._wanted_speed(followed, speed)
        if observation.chequered_flag or wanted < _HALTED_MPS:
            return Command(steer, 0.0, braking_to_stop(vehicle, steer, speed))
        limit = vehicle.grip_mps2 * max(
            1 - abs(speed * yaw_rate) / vehicle.grip_mps2, _MIN_GRIP_LEFT
        )
        push = min(max(_SPEED_GAIN_PER_S * (wanted - speed), -limit), limit)
        return command_for_acceleration(vehicle, steer, push, speed)

    def _wanted_speed(self, followed: ResampledTrajectory, speed: float) -> float:
        """Pure pursuit takes no account of slip, so it cannot corner at the tyres' limit."""
        line = followed.path.line
        grip = self._tuning.grip_used * self._vehicle.grip_mps2
        first = followed.station + _SPEED_LEAD_M + _SPEED_LEAD_S * speed
        ahead = np.arange(0.0, speed**2 / grip + 1, line.route.spacing)
        index = np.rint((first + ahead) / line.route.spacing).astype(np.intp)
        mode: Literal["wrap", "clip"] = "wrap" if line.route.closed else "clip"
        curvatures = line.curvatures.take(index, mode=mode)
        # A rack that cannot swing as fast as the path bends sets the car weaving.
        swings = np.abs(line.curvatures.take(index + 2, mode=mode) - curvatures) + 1e-6
        rate = self._vehicle.steering.rate_rad_per_s / self._vehicle.wheelbase_m
        squares = np.minimum(
            grip / np.maximum(np.abs(curvatures), 1e-6),
            (2 * line.route.spacing * rate / swings) ** 2,
        )
        cornering = math.sqrt(np.min(squares + grip * ahead))  # braking with half of the grip
        planned = float(line.speeds.take(index[0], mode=mode))
        return min(planned, cornering, self._tuning.max_speed_mps)
