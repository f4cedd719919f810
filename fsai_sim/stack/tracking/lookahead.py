"""Follow checkpoints along the path, with one horizon for speed and one for steering."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, Resampler
from fsai_sim.stack.resampling import RUN_OUT_M
from fsai_sim.stack.tracking.checkpoints import checkpoints_around
from fsai_sim.stack.tracking.corner_cutting import Cutting, cut_corners
from fsai_sim.stack.tracking.lookahead_tuning import LookaheadTuning
from fsai_sim.stack.tracking.slip_control import SlipControl
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.compiling import compiled_for, inline, kernel
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_MIN_SPEED_MPS = 1.0  # keeps the time to react finite at rest
_MIN_GRIP_LEFT = 0.25
_SLIDING_RAD, _SPINNING_RAD = 0.08, 0.14  # of the rear axle: between them the pedals are eased
_COUNTERSTEER = 1.5  # for each radian of slip beyond the first of those
_DAMPED_MPS = 10.0  # slower, the yaw follows the late steering at once, and damping would shake it
_CREEP_MPS = 2.5  # past the last cones in sight
_UNSEEN_CORNER_M = 15.0  # the radius assumed for what lies beyond the horizon
_STOP_WITHIN_M, _STOPPING_SHARE = 25.0, 0.45
_COAST = 0.08  # of a pedal's travel
_HOLD_S = 0.4  # the path grows a gate at a time, and the pedals are not to follow each one


class _SpeedLimits(NamedTuple):
    top_speed: float
    cornering: float  # m/s²
    braking: float
    curvature_rate: float  # 1/m a second
    exponent: float
    unseen_radius: float


class LookaheadTracker:
    Tuning = LookaheadTuning

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, LookaheadTuning)
        self._adopt(briefing.vehicle)
        self._told_grip = briefing.vehicle.grip_mps2
        self._period_s, body = briefing.period_s, briefing.vehicle.body
        on_a_circuit = briefing.mission in ("autocross", "trackdrive")
        self._cuts = tuning.max_cut_m > 0 and on_a_circuit
        self._laps, self._last_lap = RaceLaps(briefing) if on_a_circuit else None, briefing.laps
        beside = body.width_m / 2 + CONE_RADIUS_M + tuning.cut_clearance_m
        self._cutting = Cutting(tuning.max_cut_m, tuning.cut_reach_m, beside, body.nose_m)
        self._slip_control, self._pedals = SlipControl(), SteadyPedals(_COAST, briefing.period_s)
        self._resampler = Resampler(briefing)
        self._path = self._resampler.example
        route = self._route = self._path.route
        self._checkpoints = compiled_for(checkpoints_around, route, 0.0, 0.0, 0.0, 0.0, 0, 0.0)
        points = self._points = np.zeros((3, 2))
        self._cut_corners = compiled_for(cut_corners, route, 0.0, points, points, self._cutting)
        self._target_speed = compiled_for(_target_speed, points, 0.0, self._limits)
        self._soon, self._aim, self._for_speed = Pose(0.0, 0.0, 0.0), (0.0, 0.0), 1
        self._rooms: deque[float] = deque(maxlen=round(_HOLD_S / self._period_s) + 1)

    def _adopt(self, vehicle: Vehicle) -> None:
        tuning, self._vehicle = self._tuning, vehicle
        self._limits = _SpeedLimits(
            tuning.max_speed_mps,
            tuning.cornering_share * vehicle.grip_mps2,
            tuning.braking_share * min(vehicle.grip_mps2, vehicle.brakes.deceleration_mps2),
            tuning.steering_rate_share * vehicle.steering.rate_rad_per_s / vehicle.wheelbase_m,
            tuning.grip_exponent,
            tuning.unseen_radius_m,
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

        self._rooms.append(self._path.end_m - station)
        target = 0.0 if observation.chequered_flag else self._speed_allowed(station)
        target = min(target, self._speed_for_the_finish(observation, estimate))
        slip = math.atan2(slide, max(speed, _CREEP_MPS))
        usual_slip = min(max(slip, -_SLIDING_RAD), _SLIDING_RAD)
        curvature = self._curvature_for(speed, usual_slip)
        pedals = self._pedals_for(target, curvature, observation, estimate.odometry)
        damping = tuning.yaw_damping * min(speed / _DAMPED_MPS, 1.0) ** 2
        curvature += damping * (speed * curvature - yaw_rate) / max(speed, _MIN_SPEED_MPS)
        steer = math.atan(self._vehicle.wheelbase_m * curvature)
        steer += _COUNTERSTEER * (slip - usual_slip)
        return Command(steering.as_measured(steer), *pedals)

    def _speed_for_the_finish(self, observation: Observation, estimate: Estimate) -> float:
        """On the last lap: no faster over the line than it can stop from in time, in a bend too."""
        if self._laps is None:
            return math.inf
        self._laps.update(observation, estimate)
        laps = self._laps.counter
        if laps.crossings < self._last_lap or laps.since_line_m < _STOP_WITHIN_M:
            return math.inf
        room_m = math.dist(estimate.odometry.pose[:2], laps.line[:2]) + _STOP_WITHIN_M
        return math.sqrt(2 * _STOPPING_SHARE * self._vehicle.grip_mps2 * room_m)

    def _route_along(self, path: EvenPath) -> Route:
        """A planner that gives speeds has chosen its line."""
        sides = path.given.boundaries
        if not self._cuts or path.is_timed or sides is None or min(map(len, sides)) < 2:
            return path.route
        left, right = (np.array(side, float, order="C") for side in sides)
        points, spacing = self._cut_corners(path.route, path.end_m, left, right, self._cutting)
        return path.route._replace(points=points, spacing=spacing)

    def _curvature_for(self, speed: float, slip: float) -> float:
        vehicle, (x, y), moving = self._vehicle, self._aim, max(speed, _MIN_SPEED_MPS)
        heading_error = math.atan2(y, x) - slip
        # Turning by twice the error within the time to react arrives on the checkpoint.
        curvature = 2 * heading_error / math.hypot(x, y)
        # More lock than the tyres can use only leaves the rack too far to come back.
        usable = vehicle.grip_mps2 / moving**2
        return min(max(curvature, -usable), usable)

    def _pedals_for(
        self, target: float, curvature: float, observation: Observation, motion: Odometry
    ) -> tuple[float, float]:
        vehicle, spacing, speed = self._vehicle, self._tuning.spacing_m, max(motion.vx, 0.0)
        wanted = (target - speed) / (spacing / max(speed, spacing)) if target else -math.inf
        used = speed * max(abs(motion.yaw_rate), speed * abs(curvature)) / vehicle.grip_mps2
        # Too fast in a bend, it would have no grip left to slow with, and so stay too fast.
        least = max(
            _MIN_GRIP_LEFT, min(-wanted / vehicle.grip_mps2 / 2, self._tuning.late_braking_share)
        )
        limit = max(_grip_left(used, self._limits.exponent), least) * vehicle.grip_mps2
        if not target:  # a straight teaches nothing of the grip, and the stop cannot wait
            limit *= max(self._told_grip / vehicle.grip_mps2, 1.0)
        slip = abs(motion.vy) / max(speed, _CREEP_MPS)
        limit *= min(max((_SPINNING_RAD - slip) / (_SPINNING_RAD - _SLIDING_RAD), 0.5), 1.0)
        wanted = min(max(wanted, -limit), limit)
        wanted = self._slip_control.limit(vehicle, observation, motion, wanted, self._period_s)
        _, throttle, brake = command_for_acceleration(vehicle, 0.0, wanted, speed)
        return self._pedals.follow(throttle - brake)

    def _speed_allowed(self, station: float) -> float:
        """For the corners; and the planner's, or one that lets it creep where the path ends."""
        path, spacing, room = self._path, self._tuning.spacing_m, min(self._rooms)
        if self._rooms[-1] < -RUN_OUT_M:
            return 0.0
        if path.is_timed:
            index = round((station + spacing) / path.route.spacing)
            planned = path.line.speeds.take(index, mode="wrap" if path.route.closed else "clip")
            return min(self._target_speed(self._points, math.inf, self._limits), float(planned))
        # The end nearly always moves on, so its stop may take all that the brakes have.
        braking = self._limits.braking / self._tuning.braking_share
        stopping = math.sqrt(_CREEP_MPS**2 + 2 * braking * max(room - spacing, 0.0))
        seen = (room - self._tuning.doubted_m) / spacing
        return min(self._target_speed(self._points, seen, self._limits), stopping)

    @property
    def plan(self) -> Plan:
        points = self._soon.to_parent(self._points[1:])
        targets = np.array([self._aim, self._points[1 + self._for_speed]])
        return Plan(points, self._soon.to_parent(targets))


@inline
def _grip_left(used: float, exponent: float) -> float:
    """The share for the pedals. Braking unloads the rear tyres, so it is less than a circle's."""
    return math.pow(1 - math.pow(min(used, 1.0), exponent), 1 / exponent)


@kernel
def _target_speed(points: Floats, seen: float, limits: _SpeedLimits) -> float:
    """The speed at the next checkpoint from which the car can slow for every later one.

    The path ends `seen` checkpoints ahead.
    """
    target, later_curvature = math.sqrt(limits.cornering * _UNSEEN_CORNER_M), math.nan
    for row in range(len(points) - 2, 0, -1):
        in_x, in_y = points[row, 0] - points[row - 1, 0], points[row, 1] - points[row - 1, 1]
        out_x, out_y = points[row + 1, 0] - points[row, 0], points[row + 1, 1] - points[row, 1]
        spacing = (math.hypot(in_x, in_y) + math.hypot(out_x, out_y)) / 2
        curvature = math.atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y) / spacing
        if row > 1:
            braking_m = spacing
            if row - 1 <= max(seen, 1.0) < row:
                target = min(target, math.sqrt(limits.cornering * limits.unseen_radius))
                braking_m *= 1 + max(seen - row + 1, 0.0)
            later = target
            for _ in range(2):  # the second time, with the speed halfway
                used = (target**2 + later**2) / 2 * abs(curvature) / limits.cornering
                slowing = _grip_left(used, limits.exponent) * limits.braking
                target = math.sqrt(later**2 + 2 * slowing * braking_m)
        target = min(target, math.sqrt(limits.cornering / abs(curvature)))
        if not math.isnan(later_curvature):  # the steering needs time to swing
            target = min(target, limits.curvature_rate * spacing / abs(curvature - later_curvature))
        later_curvature = curvature
    return min(target, limits.top_speed)
