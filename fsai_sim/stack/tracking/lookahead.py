"""Follow checkpoints along the path, with one horizon for speed and one for steering."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from fsai_sim.stack.inputs import Briefing, Observation
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, Resampler
from fsai_sim.stack.resampling import RUN_OUT_M
from fsai_sim.stack.tracking.checkpoints import checkpoints_around
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.compiling import compiled_for, kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.settings import Settings, within
from fsai_sim.vehicle.command import Command, command_for_acceleration

_MIN_SPEED_MPS = 1.0  # keeps the time to react finite at rest
_MIN_GRIP_LEFT = 0.25
_DAMPED_MPS = 10.0  # slower, the yaw follows the late steering at once, and damping would shake it
_CREEP_MPS = 2.5  # past the last cones in sight
_UNSEEN_CORNER_M = 15.0  # the radius assumed for what lies beyond the horizon


class LookaheadTuning(Settings, frozen=True):
    spacing_m: Annotated[float, within(0.5, 10)] = 3.0
    speed_horizon: Annotated[float, within(0.1, 5)] = 0.7  # checkpoints for each m/s
    steering_horizon: Annotated[float, within(0, 5)] = 0.1
    cornering_share: Annotated[float, within(0.05, 1.5)] = 0.78  # of the tyres' grip
    braking_share: Annotated[float, within(0.05, 1.5)] = 0.6
    yaw_damping: Annotated[float, within(0, 5)] = 0.8
    steering_rate_share: Annotated[float, within(0.05, 10)] = 0.8
    steering_lead_s: Annotated[float, within(0, 1)] = 0.12  # on top of the steering's delay
    max_speed_mps: Annotated[float, within(0.1, 100)] = 30.0


class _SpeedLimits(NamedTuple):
    top_speed: float
    cornering: float  # m/s²
    braking: float
    curvature_rate: float  # 1/m a second


class LookaheadTracker:
    Tuning = LookaheadTuning

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, LookaheadTuning)
        vehicle = self._vehicle = briefing.vehicle
        cornering = tuning.cornering_share * vehicle.grip_mps2
        braking = tuning.braking_share * min(vehicle.grip_mps2, vehicle.brakes.deceleration_mps2)
        self._limits = _SpeedLimits(
            tuning.max_speed_mps,
            cornering,
            braking,
            tuning.steering_rate_share * vehicle.steering.rate_rad_per_s / vehicle.wheelbase_m,
        )
        self._resampler = Resampler(briefing)
        route = self._resampler.example.route
        self._checkpoints = compiled_for(checkpoints_around, route, 0.0, 0.0, 0.0, 0.0, 0, 0.0)
        self._points = np.zeros((3, 2))
        self._target_speed = compiled_for(
            _target_speed, self._points, tuning.spacing_m, self._limits
        )
        self._soon, self._for_steering, self._for_speed = Pose(0.0, 0.0, 0.0), 1, 1

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        tuning, vehicle = self._tuning, self._vehicle
        pose, speed, slide, yaw_rate = estimate.odometry
        followed, speed = self._resampler.resampled(trajectory, pose), max(speed, 0.0)

        # Plan from where the car will be when this command takes hold.
        lead = vehicle.steering.delay_s + tuning.steering_lead_s
        self._soon = Pose(
            speed * lead, (slide + speed * yaw_rate * lead / 2) * lead, yaw_rate * lead
        )
        self._for_speed = math.floor(tuning.speed_horizon * speed) + 1
        self._for_steering = math.floor(tuning.steering_horizon * speed) + 1
        ahead = max(self._for_speed, self._for_steering) + 1
        station, self._points = self._checkpoints(
            followed.path.route,
            *pose.compose(self._soon),
            followed.station,
            ahead,
            tuning.spacing_m,
        )

        x, y = self._points[1 + self._for_steering].tolist()
        heading_error = math.atan2(y, x) - math.atan2(slide, max(speed, _MIN_SPEED_MPS))
        # Turning by twice the error within the time to react arrives on the checkpoint.
        curvature = 2 * heading_error / math.hypot(x, y)
        # More lock than the tyres can use only leaves the rack too far to come back.
        usable = vehicle.grip_mps2 / max(speed, _MIN_SPEED_MPS) ** 2
        curvature = min(max(curvature, -usable), usable)
        damping = tuning.yaw_damping * min(speed / _DAMPED_MPS, 1.0) ** 2
        curvature += damping * (speed * curvature - yaw_rate) / max(speed, _MIN_SPEED_MPS)
        steer = math.atan(vehicle.wheelbase_m * curvature)

        if observation.chequered_flag:
            wanted = -math.inf
        else:
            target = self._target_speed(self._points, tuning.spacing_m, self._limits)
            target = min(target, self._speed_allowed(followed.path, station))
            wanted = (target - speed) / (tuning.spacing_m / max(speed, tuning.spacing_m))
        grip_left = max(1 - abs(speed * yaw_rate) / vehicle.grip_mps2, _MIN_GRIP_LEFT)
        limit = grip_left * vehicle.grip_mps2
        return command_for_acceleration(vehicle, steer, min(max(wanted, -limit), limit), speed)

    def _speed_allowed(self, path: EvenPath, station: float) -> float:
        """The planner's; or one from which the car can slow to a creep where the path ends."""
        room = path.end_m - station
        if room < -RUN_OUT_M:
            return 0.0
        if path.is_timed:
            index = round((station + self._tuning.spacing_m) / path.route.spacing)
            return float(path.line.speeds.take(index, mode="wrap" if path.route.closed else "clip"))
        return math.sqrt(
            _CREEP_MPS**2 + 2 * self._limits.braking * max(room - self._tuning.spacing_m, 0.0)
        )

    @property
    def plan(self) -> Plan:
        points = self._soon.to_parent(self._points[1:])
        return Plan(points, points[[self._for_steering, self._for_speed]])


@kernel
def _target_speed(points: Floats, spacing: float, limits: _SpeedLimits) -> float:
    """The speed at the next checkpoint from which the car can slow for every later one."""
    target, later_curvature = math.sqrt(limits.cornering * _UNSEEN_CORNER_M), math.nan
    for row in range(len(points) - 2, 0, -1):
        in_x, in_y = points[row, 0] - points[row - 1, 0], points[row, 1] - points[row - 1, 1]
        out_x, out_y = points[row + 1, 0] - points[row, 0], points[row + 1, 1] - points[row, 1]
        curvature = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y) / spacing
        if row > 1:
            # Braking unloads the rear tyres, so there is little to be had in a corner.
            spare = max(1 - target**2 * abs(curvature) / limits.cornering, _MIN_GRIP_LEFT)
            target = math.sqrt(target**2 + 2 * spare * limits.braking * spacing)
        target = min(target, math.sqrt(limits.cornering / abs(curvature)))
        if not math.isnan(later_curvature):  # the steering needs time to swing
            target = min(target, limits.curvature_rate * spacing / abs(curvature - later_curvature))
        later_curvature = curvature
    return min(target, limits.top_speed)
