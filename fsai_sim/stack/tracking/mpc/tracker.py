"""Model predictive control: linearise about the last answer, solve one QP, apply its start.

State     the rear axle's x, y and yaw, its velocity vx and vy, the yaw rate, the steering angle
Controls  the steering's rate, and the pedals' push as an acceleration
Model     z[k+1] = f(z[k], u[k]): the vehicle model's own, over each of `stages` steps
Cost      the squares of: the distance from the line, the errors of course and speed, the
          steering's rate, each control's change, and the slacks below
Hard      the steering's lock and rate, and the motors', brakes' and tyres' limit on the push
Soft      the body's clearance from the track boundaries, and each axle's slip angle

The first step is the steering's delay. When the solver fails, pure pursuit takes over.
"""

import math

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.stack.boundaries import Boundaries, boundaries_beside, sure_cones
from fsai_sim.stack.identification.steering_lag import Rack
from fsai_sim.stack.protocols import Estimate, Explanation, Plan, Trajectory
from fsai_sim.stack.resampled import EvenPath, ResampledTrajectory, Resampler
from fsai_sim.stack.tracking.mpc.horizon import Horizon
from fsai_sim.stack.tracking.mpc.qp import MIN_SPEED_MPS, Aim, sample
from fsai_sim.stack.tracking.mpc.tuning import MpcTuning
from fsai_sim.stack.tracking.pure_pursuit import pursuit_steering
from fsai_sim.stack.tracking.slip_control import SlipControl
from fsai_sim.stack.tuning import own_tuning
from fsai_sim.stack.vehicle_limits import most_drive, vehicle_limits_of
from fsai_sim.support.clock import to_seconds, to_ticks
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Pose
from fsai_sim.vehicle.command import Command, braking_to_stop

_STALE_S = 0.2  # for so long after its last solve, the old plan serves
_FALLBACK_MPS, _PURSUIT_M, _PURSUIT_S = 3.0, 2.2, 0.3
_STOPPING_SHARE, _HALTING_MPS, _HALTED_MPS = 0.6, 2.5, 0.05
# A path without speeds is a rough one, among cones whose places are rough.
_ROUGH_LOOSENESS_M, _ROUGH_CLEARANCE_M = 0.5, 0.25
_SURE_SIGHTINGS, _ROUGH_SIGHTINGS = 5, 3
_NEW_LANE_M = 0.1  # more clearance, while neither the cones nor the car are well known
# Between frames the pose drifts. For each metre, more clearance; for each second, less speed.
_DRIFT_SHARE, _MOST_DRIFT_M, _EASING_PER_S, _MOST_EASING = 0.025, 0.35, 0.12, 0.12
_RECOVERY_PER_S = 1.5  # of the grip, once a wheel has stopped slipping
_BELOW_LIMITER = 0.97  # at the motors' rev limit the torque chatters, which misleads the IMU


class MpcTracker:
    Tuning = MpcTuning
    keeps_to_boundaries = True

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = own_tuning(briefing.tuning, MpcTuning)
        vehicle = self._vehicle = briefing.vehicle
        car = self._car = vehicle_limits_of(vehicle, 1.0)
        self._period_s, self._briefing = briefing.period_s, briefing
        self._resampler = Resampler(briefing)
        self._told_grip, self._time_s = vehicle.grip_mps2, math.nan
        self._rack = Rack(vehicle.steering)
        self._slip_control = SlipControl(_RECOVERY_PER_S * vehicle.grip_mps2)
        self._pose, self._push, self._request = Pose(0.0, 0.0, 0.0), 0.0, 0.0
        self._tried_at, self._falling_back = -math.inf, False
        cones = briefing.sensors.cones
        self._frame_due_s = math.inf if briefing.known_track else cones.delay_s + 2 / cones.rate_hz
        self._overdue_s = 0.0
        # Compiled now, and not while the car waits for a command.
        path = self._path = self._resampler.example
        unbounded = Boundaries(np.zeros((0, 3)), np.zeros((0, 2, 2), np.intp))
        self._horizon = Horizon(car, tuning, vehicle.steering.delay_s, path.line, unbounded)
        rows, no_colours = (np.eye(2), np.eye(2)), np.zeros(0, np.uint8)
        self._boundaries = boundaries_beside(path.route, rows, np.zeros((0, 2)), no_colours)
        self._most_drive = compiled_for(most_drive, car, 0.0)

    def step(self, observation: Observation, estimate: Estimate, trajectory: Trajectory) -> Command:
        time_s, period_s = observation.time_s, self._period_s
        self._pose, speed, slide, yaw_rate = estimate.odometry
        followed = self._resampler.resampled(trajectory, self._pose)
        if estimate.vehicle and estimate.vehicle is not self._vehicle:
            self._vehicle = estimate.vehicle
            self._car = self._horizon.car = vehicle_limits_of(self._vehicle, 1.0)
            self._rack.retune(self._vehicle.steering)
        limits, measured = self._car.limits, observation.wheels.steering_angle
        if time_s > self._time_s:
            self._rack.send(self._request, to_ticks(time_s - self._time_s), 0.0)
        self._time_s, coming = time_s, self._rack.after_delay(measured)
        wheels, turned = (limits.steer_gain * a + limits.steer_offset for a in (measured, coming))
        stopping = observation.chequered_flag or _asks_to_halt(followed)
        self._overdue_s = max(time_s - to_seconds(observation.cones.tick) - self._frame_due_s, 0.0)

        if time_s - self._tried_at > self._tuning.solve_every_s - 1e-6:
            self._tried_at, aim = time_s, self._aim(followed, speed, stopping)
            boundaries = self._boundaries_of(followed.path, estimate)
            state = np.array([*self._pose, max(speed, MIN_SPEED_MPS / 2), slide, yaw_rate, wheels])
            self._horizon.solve(time_s, state, turned, followed.path.line, boundaries, aim)
        self._falling_back = time_s - self._horizon.solved_at > _STALE_S
        if self._falling_back:
            steer, self._push = self._pursue(followed, speed, stopping)
        else:
            steer, self._push = self._horizon.demand(time_s, period_s)
        # Asked for more than it is to reach, a rack that lags gets there in time.
        lead = 1 if self._falling_back else 1 / (1 - limits.steer_lag ** to_ticks(period_s))
        self._request = coming + lead * (self._vehicle.steering.as_measured(steer) - coming)
        self._push = self._slip_control.limit(
            self._vehicle, observation, estimate.odometry, self._push, period_s
        )
        lock = self._vehicle.max_steer_rad
        self._request = min(max(self._request, -lock), lock)
        if stopping and speed < _HALTING_MPS:
            return Command(self._request, 0.0, braking_to_stop(self._vehicle, 0.0, 0.0))
        return self._pedals(speed)

    def _boundaries_of(self, path: EvenPath, estimate: Estimate) -> Boundaries:
        if path is not self._path:
            cones = sure_cones(estimate, _SURE_SIGHTINGS if path.is_timed else _ROUGH_SIGHTINGS)
            self._boundaries = boundaries_beside(path.route, path.given.boundaries, *cones)
            self._path = path
        return self._boundaries

    def _aim(self, followed: ResampledTrajectory, speed: float, stopping: bool) -> Aim:
        path, grip, tuning = followed.path, self._vehicle.grip_mps2, self._tuning
        braking = min(grip, self._vehicle.brakes.deceleration_mps2)
        limiter_mps = self._vehicle.drive.max_rpm / self._vehicle.rpm_per_mps
        top, slowing = min(tuning.max_speed_mps, _BELOW_LIMITER * limiter_mps), 0.0
        if stopping:
            top, slowing = max(speed - 0.3, 0.0), _STOPPING_SHARE * braking
        clearance = tuning.clearance_for(self._briefing, self._vehicle)
        looseness = tuning.line_error_m
        if not path.is_timed and path.given.boundaries:
            clearance, looseness = clearance + _ROUGH_CLEARANCE_M, _ROUGH_LOOSENESS_M
        elif not (path.route.closed or self._briefing.known_track):
            clearance += _NEW_LANE_M
        clearance += min(_DRIFT_SHARE * speed * self._overdue_s, _MOST_DRIFT_M)
        limits = float(top), slowing, clearance, float(looseness), float(tuning.speed_error_mps)
        pace = math.sqrt(min(grip / (path.given.grip_mps2 or self._told_grip), 1.0))
        pace *= 1 - min(_EASING_PER_S * self._overdue_s, _MOST_EASING)
        return Aim(followed.station, pace, *limits, self._push)

    def _pursue(
        self, followed: ResampledTrajectory, speed: float, stopping: bool
    ) -> tuple[float, float]:
        """Slow down and steer at a point on the line."""
        vehicle, ahead = self._vehicle, followed.station + _PURSUIT_M + _PURSUIT_S * speed
        target = sample(followed.path.line, self._aim(followed, speed, False), ahead)[:2]
        steer = pursuit_steering(self._pose, target, vehicle.wheelbase_m)
        hardest = braking_to_stop(vehicle, steer, speed) * vehicle.brakes.deceleration_mps2
        return steer, min(max(3 * (_FALLBACK_MPS * (not stopping) - speed), -hardest), 2.0)

    def _pedals(self, speed: float) -> Command:
        vehicle, drive = self._vehicle, self._vehicle.drive
        if self._push <= 0:
            return Command(self._request, 0.0, -self._push / vehicle.brakes.deceleration_mps2)
        torque = self._push * vehicle.mass_kg * vehicle.wheel_radius_m / drive.axle_count
        # The plan blurs the steps of the torque caps: at its limit, take what there is.
        torque *= 1.0 + 0.15 * (self._push > 0.98 * self._most_drive(self._car, float(speed)))
        return Command(self._request, torque / max(drive.axle_torque_nm, torque), 0.0)

    @property
    def plan(self) -> Plan | None:
        if self._falling_back or self._horizon.solved_at < 0:
            return None
        points = self._pose.to_local(self._horizon.plan.states[:, :2])
        return Plan(points, points[-1:])

    @property
    def explanation(self) -> Explanation:
        grip = min(self._vehicle.grip_mps2 / self._told_grip, 1.0)
        return Explanation("falling back" * self._falling_back, {"grip": grip})


def _asks_to_halt(followed: ResampledTrajectory) -> bool:
    """The QP keeps the car rolling, so a speed of zero is obeyed apart from it."""
    route, _, _, speeds = followed.path.line
    index, count = round(followed.station / route.spacing) + 2, len(speeds)
    for i in index, index + 1:
        if speeds.item(i % count if route.closed else min(max(i, 0), count - 1)) >= _HALTED_MPS:
            return False
    return True
