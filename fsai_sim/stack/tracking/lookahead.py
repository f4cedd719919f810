"""Follow checkpoints along the path, with one horizon for speed and one for steering."""

import math
from collections import deque
from typing import Annotated, NamedTuple

import numpy as np

from fsai_sim.sensors.readings import Odometry
from fsai_sim.stack.inputs import Briefing, Observation
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, Resampler
from fsai_sim.stack.resampling import RUN_OUT_M
from fsai_sim.stack.tracking.checkpoints import checkpoints_around
from fsai_sim.stack.tracking.corner_cutting import Cutting, cut_corners
from fsai_sim.stack.tracking.slip_control import SlipControl
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.support.settings import Settings, within
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_MIN_SPEED_MPS = 1.0  # keeps the time to react finite at rest
_MIN_GRIP_LEFT = 0.25
_USABLE_SHARE = 1.15  # of the grip, which is understated while it is being learned
_DAMPED_MPS = 10.0  # slower, the yaw follows the late steering at once, and damping would shake it
_CREEP_MPS = 2.5  # past the last cones in sight
_UNSEEN_CORNER_M = 15.0  # the radius assumed for what lies beyond the horizon
_COAST = 0.08  # of a pedal's travel
_USUAL_AIM_M = 4.0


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
    whole_checkpoints: bool = False  # true: the steering's horizon grows in jumps
    grip_exponent: Annotated[float, within(1, 4)] = 1.6  # 1 is a friction diamond, 2 a circle
    max_cut_m: Annotated[float, within(0, 5)] = 1.0
    cut_reach_m: Annotated[float, within(0.5, 20)] = 5.0
    cut_clearance_m: Annotated[float, within(0, 2)] = 0.4
    speed_hold_s: Annotated[float, within(0, 2)] = 0.3

    def steering_checkpoints(self, speed: float) -> float:
        reach = self.steering_horizon * speed
        return math.floor(reach) + 1 if self.whole_checkpoints else max(reach + 0.5, 1)

    @property
    def clearance_m(self) -> float:
        """Aiming ahead cuts corners too, by the square of the distance."""
        aim_m = self.spacing_m * self.steering_checkpoints(_DAMPED_MPS)
        aim_m += self.steering_lead_s * _DAMPED_MPS
        return self.cut_clearance_m * max(aim_m / _USUAL_AIM_M, 1.0) ** 2


class _SpeedLimits(NamedTuple):
    top_speed: float
    cornering: float  # m/s²
    braking: float
    curvature_rate: float  # 1/m a second
    exponent: float


class LookaheadTracker:
    Tuning = LookaheadTuning

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, LookaheadTuning)
        self._adopt(briefing.vehicle)
        self._period_s, body = briefing.period_s, briefing.vehicle.body
        self._cuts = tuning.max_cut_m > 0 and briefing.mission in ("autocross", "trackdrive")
        beside = body.width_m / 2 + CONE_RADIUS_M + tuning.clearance_m
        self._cutting = Cutting(tuning.max_cut_m, tuning.cut_reach_m, beside, body.nose_m)
        self._slip_control, self._pedals = SlipControl(), SteadyPedals(_COAST, briefing.period_s)
        self._resampler = Resampler(briefing)
        self._path = self._resampler.example
        route = self._route = self._path.route
        self._checkpoints = compiled_for(checkpoints_around, route, 0.0, 0.0, 0.0, 0.0, 0, 0.0)
        points = self._points = np.zeros((3, 2))
        self._cut_corners = compiled_for(cut_corners, route, 0.0, points, points, self._cutting)
        self._target_speed = compiled_for(_target_speed, points, self._limits)
        self._soon, self._aim, self._for_speed = Pose(0.0, 0.0, 0.0), (0.0, 0.0), 1
        self._targets: deque[float] = deque(maxlen=round(tuning.speed_hold_s / self._period_s) + 1)

    def _adopt(self, vehicle: Vehicle) -> None:
        tuning, self._vehicle = self._tuning, vehicle
        self._limits = _SpeedLimits(
            tuning.max_speed_mps,
            tuning.cornering_share * vehicle.grip_mps2,
            tuning.braking_share * min(vehicle.grip_mps2, vehicle.brakes.deceleration_mps2),
            tuning.steering_rate_share * vehicle.steering.rate_rad_per_s / vehicle.wheelbase_m,
            tuning.grip_exponent,
        )

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        if estimate.vehicle is not None and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        tuning, steering = self._tuning, self._vehicle.steering
        pose, speed, slide, yaw_rate = estimate.odometry
        followed, speed = self._resampler.resampled(trajectory, pose), max(speed, 0.0)
        if followed.path is not self._path:
            self._path, self._route = followed.path, self._route_along(followed.path)

        # Plan from where the car will be when this command takes hold.
        lead = steering.delay_s + steering.lag_s + tuning.steering_lead_s
        self._soon = Pose(
            speed * lead, (slide + speed * yaw_rate * lead / 2) * lead, yaw_rate * lead
        )
        self._for_speed = math.floor(tuning.speed_horizon * speed) + 1
        for_steering = tuning.steering_checkpoints(speed)
        whole, part = int(for_steering), for_steering % 1
        station, self._points = self._checkpoints(
            self._route,
            *pose.compose(self._soon),
            followed.station,
            max(self._for_speed, whole) + 1,
            tuning.spacing_m,
        )
        (x, y), (next_x, next_y) = self._points[whole + 1 : whole + 3].tolist()
        self._aim = x + part * (next_x - x), y + part * (next_y - y)

        target = self._target_speed(self._points, self._limits)
        target = 0.0 if observation.chequered_flag else min(target, self._speed_allowed(station))
        # The path grows a gate at a time, and the pedals are not to follow each one.
        self._targets.append(target)
        pedals = self._pedals_for(min(self._targets), observation, estimate.odometry)
        return Command(self._steering_for(speed, slide, yaw_rate), *pedals)

    def _route_along(self, path: EvenPath) -> Route:
        """A planner that gives speeds has chosen its line."""
        sides = path.given.boundaries
        if not self._cuts or path.is_timed or sides is None or min(map(len, sides)) < 2:
            return path.route
        left, right = (np.array(side, float, order="C") for side in sides)
        points, spacing = self._cut_corners(path.route, path.end_m, left, right, self._cutting)
        return path.route._replace(points=points, spacing=spacing)

    def _steering_for(self, speed: float, slide: float, yaw_rate: float) -> float:
        vehicle, (x, y), moving = self._vehicle, self._aim, max(speed, _MIN_SPEED_MPS)
        heading_error = math.atan2(y, x) - math.atan2(slide, moving)
        # Turning by twice the error within the time to react arrives on the checkpoint.
        curvature = 2 * heading_error / math.hypot(x, y)
        # More lock than the tyres can use only leaves the rack too far to come back.
        usable = _USABLE_SHARE * vehicle.grip_mps2 / moving**2
        curvature = min(max(curvature, -usable), usable)
        damping = self._tuning.yaw_damping * min(speed / _DAMPED_MPS, 1.0) ** 2
        curvature += damping * (speed * curvature - yaw_rate) / moving
        return vehicle.steering.as_measured(math.atan(vehicle.wheelbase_m * curvature))

    def _pedals_for(
        self, target: float, observation: Observation, motion: Odometry
    ) -> tuple[float, float]:
        vehicle, spacing, speed = self._vehicle, self._tuning.spacing_m, max(motion.vx, 0.0)
        wanted = (target - speed) / (spacing / max(speed, spacing)) if target else -math.inf
        used = abs(speed * motion.yaw_rate) / vehicle.grip_mps2
        limit = _grip_left(used, self._limits.exponent) * vehicle.grip_mps2
        wanted = min(max(wanted, -limit), limit)
        wanted = self._slip_control.limit(vehicle, observation, motion, wanted, self._period_s)
        _, throttle, brake = command_for_acceleration(vehicle, 0.0, wanted, speed)
        return self._pedals.follow(throttle - brake)

    def _speed_allowed(self, station: float) -> float:
        """The planner's; or one from which the car can slow to a creep where the path ends."""
        path, spacing = self._path, self._tuning.spacing_m
        room = path.end_m - station
        if room < -RUN_OUT_M:
            return 0.0
        if path.is_timed:
            index = round((station + spacing) / path.route.spacing)
            return float(path.line.speeds.take(index, mode="wrap" if path.route.closed else "clip"))
        return math.sqrt(_CREEP_MPS**2 + 2 * self._limits.braking * max(room - spacing, 0.0))

    @property
    def plan(self) -> Plan:
        points = self._soon.to_parent(self._points[1:])
        targets = np.array([self._aim, self._points[1 + self._for_speed]])
        return Plan(points, self._soon.to_parent(targets))


@inline
def _grip_left(used: float, exponent: float) -> float:
    """The share for the pedals. Braking unloads the rear tyres, so it is less than a circle's."""
    return max(math.pow(1 - math.pow(min(used, 1.0), exponent), 1 / exponent), _MIN_GRIP_LEFT)


@kernel
def _target_speed(points: Floats, limits: _SpeedLimits) -> float:
    """The speed at the next checkpoint from which the car can slow for every later one."""
    target, later_curvature = math.sqrt(limits.cornering * _UNSEEN_CORNER_M), math.nan
    for row in range(len(points) - 2, 0, -1):
        in_x, in_y = points[row, 0] - points[row - 1, 0], points[row, 1] - points[row - 1, 1]
        out_x, out_y = points[row + 1, 0] - points[row, 0], points[row + 1, 1] - points[row, 1]
        spacing = (math.hypot(in_x, in_y) + math.hypot(out_x, out_y)) / 2
        curvature = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y) / spacing
        if row > 1:
            spare = _grip_left(target**2 * abs(curvature) / limits.cornering, limits.exponent)
            target = math.sqrt(target**2 + 2 * spare * limits.braking * spacing)
        target = min(target, math.sqrt(limits.cornering / abs(curvature)))
        if not math.isnan(later_curvature):  # the steering needs time to swing
            target = min(target, limits.curvature_rate * spacing / abs(curvature - later_curvature))
        later_curvature = curvature
    return min(target, limits.top_speed)
