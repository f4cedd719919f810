"""Follow checkpoints along the path, with one horizon for speed and one for steering."""

import math

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, Resampler
from fsai_sim.stack.tracking.corner_cutting import Cutting, cut_corners
from fsai_sim.stack.tracking.lookahead_law import Course, Law, follow
from fsai_sim.stack.tracking.lookahead_tuning import LookaheadTuning
from fsai_sim.stack.tracking.slip_control import SlipControl
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.compiling import compiled_for
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.steady_pedals import SteadyPedals

_STOP_WITHIN_M, _STOPPING_SHARE = 25.0, 0.45
_COAST = 0.08  # of a pedal's travel
_HOLD_S = 0.4  # the path grows a gate at a time, and the pedals are not to follow each one
_MOST_CHECKPOINTS = 504  # for the longest horizon, at 100 m/s
_NO_SPEEDS = np.zeros(0)


class LookaheadTracker:
    Tuning = LookaheadTuning

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, LookaheadTuning)
        self._told_grip = briefing.vehicle.grip_mps2
        self._tuned = [float(getattr(tuning, key)) for key in Law._fields if hasattr(tuning, key)]
        self._adopt(briefing.vehicle)
        self._period_s, body = briefing.period_s, briefing.vehicle.body
        on_a_circuit = briefing.mission in ("autocross", "trackdrive")
        self._cuts = tuning.max_cut_m > 0 and on_a_circuit
        self._laps, self._last_lap = RaceLaps(briefing) if on_a_circuit else None, briefing.laps
        beside = body.width_m / 2 + CONE_RADIUS_M + tuning.cut_clearance_m
        self._cutting = Cutting(tuning.max_cut_m, tuning.cut_reach_m, beside, body.nose_m)
        self._slip_control, self._pedals = SlipControl(), SteadyPedals(_COAST, briefing.period_s)
        self._resampler = Resampler(briefing)
        self._path = self._resampler.example
        self._course = self._course_along(self._path)
        self._rooms = np.full(round(_HOLD_S / self._period_s) + 1, math.inf)
        points = self._points = np.zeros((_MOST_CHECKPOINTS, 2))
        self._shown = 3, 2, 0.0, 0.0
        route, at_rest = self._path.route, ((0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
        self._cut_corners = compiled_for(cut_corners, route, 0.0, points, points, self._cutting)
        held = self._law, self._course, self._rooms, points
        self._follow = compiled_for(follow, *held, at_rest, 0.0, 0.0)

    def _adopt(self, vehicle: Vehicle) -> None:
        tuning, steering, grip = self._tuning, vehicle.steering, vehicle.grip_mps2
        self._vehicle = vehicle
        self._law = Law(
            float(vehicle.wheelbase_m),
            grip,
            self._told_grip,
            tuning.cornering_share * grip,
            float(min(grip, vehicle.brakes.deceleration_mps2)),
            tuning.steering_rate_share * steering.rate_rad_per_s / vehicle.wheelbase_m,
            float(steering.delay_s + steering.lag_s + tuning.steering_lead_s),
            *self._tuned,
        )

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        if estimate.vehicle is not None and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        vehicle, motion = self._vehicle, estimate.odometry
        followed = self._resampler.resampled(trajectory, motion.pose)
        if followed.path is not self._path:
            self._path, self._course = followed.path, self._course_along(followed.path)
        most_speed = self._speed_for_the_finish(observation, estimate)
        steer, push, self._shown = self._follow(
            self._law, self._course, self._rooms, self._points, motion, followed.station, most_speed
        )
        push = self._slip_control.limit(vehicle, observation, motion, push, self._period_s)
        _, throttle, brake = command_for_acceleration(vehicle, 0.0, push, max(motion.vx, 0.0))
        return Command(vehicle.steering.as_measured(steer), *self._pedals.follow(throttle - brake))

    def _speed_for_the_finish(self, observation: Observation, estimate: Estimate) -> float:
        """On the last lap: no faster over the line than it can stop from in time, in a bend too."""
        if observation.chequered_flag:
            return 0.0
        if self._laps is None:
            return math.inf
        self._laps.update(observation, estimate)
        laps = self._laps.counter
        if laps.crossings < self._last_lap or laps.since_line_m < _STOP_WITHIN_M:
            return math.inf
        room_m = math.dist(estimate.odometry.pose[:2], laps.line[:2]) + _STOP_WITHIN_M
        return math.sqrt(2 * _STOPPING_SHARE * self._law.grip * room_m)

    def _course_along(self, path: EvenPath) -> Course:
        """A planner that gives speeds has chosen its line."""
        route, sides = path.route, path.given.boundaries
        if path.is_timed:
            return Course(route, path.end_m, path.line.speeds, route.spacing)
        if self._cuts and sides and len(sides[0]) > 1 and len(sides[1]) > 1:
            rows = np.ascontiguousarray(sides[0], float), np.ascontiguousarray(sides[1], float)
            route = Route(*self._cut_corners(route, path.end_m, *rows, self._cutting), *route[2:])
        return Course(route, path.end_m, _NO_SPEEDS, route.spacing)

    @property
    def plan(self) -> Plan:
        count, for_speed, *aim = self._shown
        targets = np.array([aim, self._points[for_speed].tolist()])
        return Plan(self._points[1:count].copy(), targets)
