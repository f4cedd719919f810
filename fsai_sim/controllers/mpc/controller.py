"""Ties the navigator to the horizon, and falls back on pursuit when the solver fails."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fsai_sim.controllers.mpc.navigator import Navigator
from fsai_sim.controllers.protocol import Briefing, Explanation, Observation, Plan, Survey
from fsai_sim.sensors.settings import SensorSettings
from fsai_sim.stack.tracking.mpc.grip import GripEstimate
from fsai_sim.stack.tracking.mpc.horizon import Horizon
from fsai_sim.stack.tracking.mpc.model import STATES
from fsai_sim.stack.tracking.mpc.qp import MIN_SPEED_MPS, Aim, sample
from fsai_sim.stack.tracking.mpc.tuning import MpcTuning
from fsai_sim.stack.vehicle_limits import most_drive, vehicle_limits_of
from fsai_sim.support.geometry import Pose
from fsai_sim.support.settings import Tree, to_tree, validate
from fsai_sim.vehicle.command import Command, braking_to_stop

_STALE_S = 0.2  # for so long after its last solve, the old plan serves
_FALLBACK_MPS, _PURSUIT_M, _PURSUIT_S = 3.0, 2.2, 0.3
_STOPPING_SHARE, _HALTING_MPS = 0.6, 2.5
_OVERRUN_S = 0.3  # after its own count of the last lap, in case the line is a little further
_RACING_LOOSENESS_M, _EXPLORING_LOOSENESS_M = 0.2, 0.5


class MpcController:
    maps = ("perceived", "known")

    @staticmethod
    def complete_tuning(tuning: Mapping[str, Any], sensors: SensorSettings) -> Tree:
        return to_tree(validate(tuning, MpcTuning, "tuning"))

    def reset(self, briefing: Briefing) -> None:
        tuning = self._tuning = validate(briefing.tuning, MpcTuning, "tuning")
        vehicle = self._vehicle = tuning.assume(briefing.vehicle)
        car = self._car = vehicle_limits_of(vehicle, tuning.grip_share)
        self._briefing, self.navigator = briefing, Navigator(briefing, tuning, car)
        line, boundaries = self.navigator.line, self.navigator.boundaries
        self._horizon = Horizon(car, tuning, vehicle.steering.delay_s, line, boundaries)
        self._grip = GripEstimate(car, np.zeros(STATES))
        self._pose, self._push, self._request = Pose(0.0, 0.0, 0.0), 0.0, math.nan
        self._tried_at, self._counted_at, self._falling_back = -math.inf, math.inf, False
        self._odometry = self._pose
        most_drive(car, 0.0), sample(line, self._aim(0.0, False), 0.0)  # compiles them

    def step(self, observation: Observation) -> Command:
        time_s, period_s, navigator = observation.time_s, self._briefing.period_s, self.navigator
        self._pose, speed, slide, yaw_rate = navigator.update(observation)
        self._odometry, wheels = observation.odometry.pose, observation.wheels.steering_angle
        self._request = wheels if math.isnan(self._request) else self._request
        state = np.array([*self._pose, max(speed, MIN_SPEED_MPS / 2), slide, yaw_rate, wheels])
        self._grip.update(state, observation.imu, self._push, period_s)
        stopping = self._is_over(observation)

        if time_s - self._tried_at > self._tuning.solve_every_s - 1e-6:
            self._tried_at, aim = time_s, self._aim(speed, stopping)
            self._horizon.solve(
                time_s, state, self._request, navigator.line, navigator.boundaries, aim
            )
        self._falling_back = time_s - self._horizon.solved_at > _STALE_S
        if self._falling_back:
            self._request, self._push = self._pursue(speed, stopping)
        else:
            self._request, self._push = self._horizon.demand(time_s, period_s)
        lock = self._vehicle.max_steer_rad
        self._request = min(max(self._request, -lock), lock)
        if stopping and speed < _HALTING_MPS:
            return Command(self._request, 0.0, braking_to_stop(self._vehicle, 0.0, 0.0))
        return self._pedals(speed)

    def _is_over(self, observation: Observation) -> bool:
        navigator, route = self.navigator, self.navigator.line.route
        if not route.closed and navigator.station > (len(route.points) - 3) * route.spacing:
            return True
        if self._tuning.heed_flag or self._briefing.mission in ("skidpad", "acceleration"):
            return observation.chequered_flag
        if self._laps_left <= 0:
            self._counted_at = min(self._counted_at, observation.time_s)
        return observation.time_s > self._counted_at + _OVERRUN_S

    @property
    def _laps_left(self) -> int:
        laps = self.navigator.laps
        return self._briefing.laps - (laps.laps_done if laps else 0)

    def _aim(self, speed: float, stopping: bool) -> Aim:
        navigator, grip = self.navigator, self._grip.share
        braking = min(grip * self._vehicle.grip_mps2, self._vehicle.brakes.deceleration_mps2)
        top, slowing = self._tuning.max_speed_mps, 0.0
        if stopping:
            top, slowing = max(speed - 0.3, 0.0), _STOPPING_SHARE * braking
        looseness = _RACING_LOOSENESS_M if navigator.racing else _EXPLORING_LOOSENESS_M
        limits = float(top), slowing, navigator.clearance_m, looseness
        return Aim(navigator.station, grip, math.sqrt(grip), *limits, self._push)

    def _pursue(self, speed: float, stopping: bool) -> tuple[float, float]:
        """Slow to a jog and steer at a point on the line."""
        navigator, vehicle = self.navigator, self._vehicle
        ahead = navigator.station + _PURSUIT_M + _PURSUIT_S * speed
        point = np.array(sample(navigator.line, self._aim(speed, False), ahead)[:2])
        x, y = self._pose.to_local(point).tolist()
        steer = math.atan2(2 * vehicle.wheelbase_m * y, x * x + y * y)
        hardest = braking_to_stop(vehicle, steer, speed) * vehicle.brakes.deceleration_mps2
        return steer, min(max(3 * (_FALLBACK_MPS * (not stopping) - speed), -hardest), 2.0)

    def _pedals(self, speed: float) -> Command:
        vehicle, drive = self._vehicle, self._vehicle.drive
        if self._push <= 0:
            return Command(self._request, 0.0, -self._push / vehicle.brakes.deceleration_mps2)
        torque = self._push * vehicle.mass_kg * vehicle.wheel_radius_m / drive.axle_count
        # The plan blurs the steps of the torque caps: at its limit, take what there is.
        torque *= 1.0 + 0.15 * (self._push > 0.98 * most_drive(self._car, float(speed)))
        return Command(self._request, torque / max(drive.axle_torque_nm, torque), 0.0)

    @property
    def plan(self) -> Plan | None:
        if self._falling_back or self._horizon.solved_at < 0:
            return None
        points = self._pose.to_local(self._horizon.plan.states[:, :2])
        return Plan(points, points[-1:])

    @property
    def explanation(self) -> Explanation:
        doing = "racing" if self.navigator.racing else "exploring"
        doing = "falling back" if self._falling_back else doing
        done = self._briefing.laps - self._laps_left
        return Explanation(f"{doing}, laps counted: {done}", {"grip": self._grip.share})

    @property
    def survey(self) -> Survey:
        navigator = self.navigator
        cones = navigator.scout.mapper.cones() if navigator.scout else None
        line = navigator.line.route.points[::3] if navigator.racing else np.zeros((0, 2))
        return Survey(self._pose.compose(self._odometry.inverse()), cones, line)
