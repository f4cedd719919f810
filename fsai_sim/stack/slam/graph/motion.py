"""The car's dead reckoning over the last few seconds, for frames that arrive late."""

import math
from bisect import bisect_left

import numpy as np

from fsai_sim.inputs.briefing import Briefing, Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.slam.inertial_mapper import InertialMapper
from fsai_sim.support.geometry import Floats, Pose, wrap_angle

_KEPT_SAMPLES = 256
_SMOOTHING_S = 0.04  # each way: a real yaw rate is too rough to take at one instant
_DISAGREES_MPS, _DISAGREES_S = 1.0, 2.0  # longer than wheels spin or lock


def has_inertial_sensors(briefing: Briefing) -> bool:
    return not briefing.absent


class Motion:
    """By the IMU and the wheels where the car has both, and else by its odometry."""

    def __init__(self, briefing: Briefing) -> None:
        self._inertial: InertialMapper | None = None
        if has_inertial_sensors(briefing):
            self._inertial = InertialMapper(briefing.vehicle, briefing.sensors, False)
        self._times: list[float] = []
        self._samples: list[tuple[float, ...]] = []  # each as a keyframe's state, from ODOM_X on
        self._agreed_s = math.inf
        self._shift: Pose | None = None  # keeps the pose whole, once the IMU has been given up

    @property
    def newest(self) -> tuple[float, ...]:
        return self._samples[-1]

    def update(self, observation: Observation) -> None:
        time_s, ((x, y, yaw), *velocity) = observation.time_s, self._odometry(observation)
        travel_m = drift_s = 0.0
        if self._samples:
            last_x, last_y, last_yaw, travel_m, drift_s, last_s, *_ = self._samples[-1]
            turn = wrap_angle(yaw - last_yaw)
            yaw, travel_m = last_yaw + turn, travel_m + math.hypot(x - last_x, y - last_y)
            drift_s += (time_s - last_s) * (abs(turn) > 1e-12 or (x, y) != (last_x, last_y))
        self._times.append(time_s)
        self._samples.append((x, y, yaw, travel_m, drift_s, time_s, *velocity))
        if len(self._times) > 2 * _KEPT_SAMPLES:
            del self._times[:_KEPT_SAMPLES], self._samples[:_KEPT_SAMPLES]

    def at(self, time_s: float) -> Floats:
        times, samples = self._times, self._samples
        after = min(bisect_left(times, time_s), len(times) - 1)
        first, last = max(after - 1, 0), bisect_left(times, time_s + _SMOOTHING_S)
        state = np.array(samples[after])
        if times[after] > times[first]:
            state += (
                (times[after] - time_s) / (times[after] - times[first]) * (samples[first] - state)
            )
        elif (early_s := times[after] - time_s) > 0:  # a frame from before the first observation
            vx, vy, yaw_rate = state[-3:]
            state[:2] = Pose(*state[:3]).compose(Pose(-vx * early_s, -vy * early_s, 0.0))[:2]
            state[2:6] -= early_s * np.array([yaw_rate, math.hypot(vx, vy), 1, 1])
        around = samples[min(bisect_left(times, time_s - _SMOOTHING_S), after) : last + 1]
        state[-3:] = [sum(column) / len(around) for column in list(zip(*around, strict=True))[-3:]]
        return state

    def _odometry(self, observation: Observation) -> Odometry:
        own, time_s = observation.odometry, observation.time_s
        if self._inertial:
            inertial = self._inertial.dead_reckon(observation)
            if abs(inertial.vx - own.vx) < _DISAGREES_MPS or time_s < self._agreed_s:
                self._agreed_s = time_s
            if time_s - self._agreed_s > _DISAGREES_S:
                self._inertial, self._shift = None, inertial.pose.compose(own.pose.inverse())
            return inertial
        return own._replace(pose=self._shift.compose(own.pose)) if self._shift else own
