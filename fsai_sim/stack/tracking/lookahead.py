"""Follow checkpoints along the path, with one horizon for speed and one for steering."""

import math

import numpy as np
from msgspec.structs import asdict

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.lap_counter import RaceLaps
from fsai_sim.stack.protocols import Estimate, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, Resampler
from fsai_sim.stack.tracking.corner_cutting import Cutting, cut_corners
from fsai_sim.stack.tracking.lookahead_law import Course, follow
from fsai_sim.stack.tracking.lookahead_tuning import LookaheadTuning
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.records import record_of
from fsai_sim.track.cones import CONE_RADIUS_M
from fsai_sim.track.lane import Route
from fsai_sim.vehicle.command import Command, command_for_acceleration
from fsai_sim.vehicle.parameters import GRAVITY, Vehicle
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
        self._briefing, body = briefing, briefing.vehicle.body
        self._adopt(briefing.vehicle)
        on_a_circuit = briefing.mission in ("autocross", "trackdrive")
        self._cuts = tuning.max_cut_m > 0 and on_a_circuit
        self._laps = RaceLaps(briefing) if on_a_circuit else None
        beside = body.width_m / 2 + CONE_RADIUS_M + tuning.cut_clearance_m
        self._cutting = Cutting(
            tuning.max_cut_m, tuning.cut_reach_m, beside, body.nose_m, tuning.cut_exit_m
        )
        self._pedals, self._resampler = SteadyPedals(_COAST, briefing.period_s), Resampler(briefing)
        self._path, self._shown = self._resampler.example, (3, 2, 0.0, 0.0)
        route, points = self._path.route, np.zeros((_MOST_CHECKPOINTS, 2))
        rooms = np.full(round(_HOLD_S / briefing.period_s) + 1, math.inf)
        self._course = Course(route, 0.0, _NO_SPEEDS, rooms, points, np.full(2, math.inf))
        self._cut_corners = compiled_for(cut_corners, route, 0.0, points, points, self._cutting)
        at_rest = ((0.0, 0.0, 0.0), 0.0, 0.0, 0.0), (0.0,) * 5
        self._follow = compiled_for(follow, self._law, self._course, *at_rest, 0.0, 0.0)

    def _adopt(self, vehicle: Vehicle) -> None:
        tuning, steering, grip = self._tuning, vehicle.steering, vehicle.grip_mps2
        self._vehicle, weight = vehicle, vehicle.mass_kg * GRAVITY
        self._law = record_of(
            **asdict(tuning),
            period_s=self._briefing.period_s,
            wheelbase=vehicle.wheelbase_m,
            turning_radius=vehicle.turning_radius_m,
            track=vehicle.wheel_track_m,
            rpm_per_mps=vehicle.rpm_per_mps,
            grip=grip,
            told_grip=self._briefing.vehicle.grip_mps2,
            cornering=tuning.cornering_share * grip,
            brakes=vehicle.brakes.deceleration_mps2,
            downforce=tuning.downforce_share * vehicle.downforce_kg_per_m / weight,
            steer_rate=tuning.steering_rate_share * steering.rate_rad_per_s,
            lead_s=steering.delay_s + steering.lag_s + tuning.steering_lead_s,
        )

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        if estimate.vehicle and estimate.vehicle is not self._vehicle:
            self._adopt(estimate.vehicle)
        vehicle, motion, (rpm, _, angle) = self._vehicle, estimate.odometry, observation.wheels
        followed = self._resampler.resampled(trajectory, motion.pose)
        if followed.path is not self._path:
            self._path, self._course = followed.path, self._course_along(followed.path)
        most_speed = self._speed_for_the_finish(observation, estimate)
        steer, push, self._shown = self._follow(
            self._law, self._course, motion, (*rpm, angle), followed.station, most_speed
        )
        _, throttle, brake = command_for_acceleration(vehicle, 0.0, push, max(motion.vx, 0.0))
        return Command(vehicle.steering.as_measured(steer), *self._pedals.follow(throttle - brake))

    def _speed_for_the_finish(self, observation: Observation, estimate: Estimate) -> float:
        """On the last lap: no faster over the line than it can stop from in time, in a bend too."""
        if observation.chequered_flag or self._laps is None:
            return 0.0 if observation.chequered_flag else math.inf
        self._laps.update(observation, estimate)
        laps = self._laps.counter
        if laps.crossings < self._briefing.laps or laps.since_line_m < _STOP_WITHIN_M:
            return math.inf
        room_m = math.dist(estimate.odometry.pose[:2], laps.line[:2]) + _STOP_WITHIN_M
        return math.sqrt(2 * _STOPPING_SHARE * self._vehicle.grip_mps2 * room_m)

    def _course_along(self, path: EvenPath) -> Course:
        """A planner that gives speeds has chosen its line."""
        route, sides, speeds = path.route, path.given.boundaries, _NO_SPEEDS
        if path.is_timed:
            speeds = path.line.speeds
        elif self._cuts and sides and len(sides[0]) > 1 and len(sides[1]) > 1:
            rows = np.ascontiguousarray(sides[0], float), np.ascontiguousarray(sides[1], float)
            points, spacing = self._cut_corners(route, path.end_m, *rows, self._cutting)
            route = Route(points, spacing, *route[2:])
        return Course(route, path.end_m, speeds, *self._course[3:])

    @property
    def plan(self) -> Plan:
        (count, for_speed, *aim), points = self._shown, self._course.points
        return Plan(points[1:count].copy(), np.array([aim, points[for_speed].tolist()]))
