"""The actual car, learned from the stack's estimates, the IMU, the wheels and its own commands."""

import math
from operator import gt, sub

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.identification import tyre_filter as tyres
from fsai_sim.stack.identification.steering_lag import SteeringLag
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import ModelName, RearTyre, Vehicle

_DOUBT, _SURE = 0.8, 0.012  # it understates the grip by this share of its doubt beyond that
_LEAST = np.array([-1.2, -1.2, -0.7, -0.7, -0.7, -0.4, 0.5, -0.1])
_MOST = np.array([0.2, 0.2, 0.7, 0.7, 0.7, 0.4, 1.6, 0.1])
_WORTH_TELLING = 0.005, 0.005, 0.03, 0.03, math.inf, 0.015, 0.01, 0.002, 0.01
_REVIEW_S, _ANSWER_S, _SLIPPED_S = 0.1, 0.06, 0.2


def _prior() -> Floats:
    """The road and the tyres are the same under both axles, but for a little."""
    covariance = np.diag(np.square([0.03, 0.03, 0.04, 0.04, 0.2, 0.07, 0.05, 0.012]))
    covariance[:2, :2] += 0.2**2
    covariance[2:4, 2:4] += 0.1**2
    return covariance


def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class VehicleIdentifier:
    """`vehicle` is a new object whenever it has changed enough to matter."""

    def __init__(self, told: Vehicle) -> None:
        self._told, self._car = told, vehicle_limits_of(told, 1.0)
        self._mean, self._covariance = np.zeros(tyres.UNKNOWNS), _prior()
        self._mean[tyres.GAIN :] = told.steering.gain, math.radians(told.steering.offset_deg)
        self._lag, self._mps_per_rpm = SteeringLag(told.steering), 1 / told.rpm_per_mps
        self._time_s, self._reviewed_s, self._gyro = math.nan, 0.0, 0.0
        self._push = self._slipped_s = 0.0
        self._drive_mps2 = (
            told.drive.axle_count * told.drive.axle_torque_nm / (told.mass_kg * told.wheel_radius_m)
        )
        self._answer_s = _ANSWER_S + max(
            pedal.delay_s + pedal.lag_s for pedal in (told.drive, told.brakes)
        )
        self._lock, self._braking = told.max_steer_rad, self._car.chassis.braking
        self._axle_tyres = told.axle_tyres
        self._samples: list[float] = []  # since the last review, as `tyres.SAMPLE`
        example = np.zeros(0, tyres.SAMPLE)
        self._learn = compiled_for(tyres.learn, self._car, example, self._mean, _prior())
        self._shown = [math.inf] * len(_WORTH_TELLING)
        self.vehicle = told
        self._review()

    def update(self, observation: Observation, motion: Odometry, held: Command | None) -> None:
        """`held` is the command of the last period, if the stack knows it."""
        time_s, (ax, ay, gyro) = observation.time_s, observation.imu
        (rpm, _, steer), (_, vx, vy, yaw_rate) = observation.wheels, motion
        dt, self._time_s = time_s - self._time_s, time_s
        turning, self._gyro = gyro - self._gyro, gyro
        if not dt > 0:
            return
        throttle, brake, change = math.nan, 0.0, 0.0
        if held is not None:
            self._lag.update(_within(held[0], -self._lock, self._lock), steer, dt)
            brake = _within(held[2], 0.0, 1.0)
            throttle = 0.0 if brake else _within(held[1], 0.0, 1.0)
            change = throttle * self._drive_mps2 - brake * self._braking - self._push
            self._push += change * dt / (dt + self._answer_s)
        scale, samples = self._mps_per_rpm, self._samples
        samples += dt, vx, vy, yaw_rate, turning / dt, ax, ay, steer, throttle, brake, abs(change)
        samples += scale * rpm[0], scale * rpm[1], scale * rpm[2], scale * rpm[3]
        if time_s > self._reviewed_s + _REVIEW_S:
            self._reviewed_s = time_s
            self._review()

    def _review(self) -> None:
        samples, self._samples = np.array(self._samples, float).view(tyres.SAMPLE), []
        self._slipped_s += self._learn(self._car, samples, self._mean, self._covariance)
        self._mean = np.minimum(np.maximum(self._mean, _LEAST), _MOST)
        values = [*self._mean.tolist(), self._lag.lag_s]
        for grip in (tyres.GRIP, tyres.REAR_GRIP):
            values[grip] -= _DOUBT * max(math.sqrt(self._covariance.item(grip, grip)) - _SURE, 0.0)
        # The rear seldom reaches its limit, and to be wrong about it is to spin.
        unproven = max(values[tyres.REAR_GRIP] - values[tyres.GRIP], 0.0)
        values[tyres.REAR_GRIP] -= unproven
        values[tyres.REAR_STIFFNESS] += unproven
        model = "four_wheel" if self._slipped_s > _SLIPPED_S else self._told.model
        if model != self.vehicle.model:
            self._car = vehicle_limits_of(replace(self._told, model=model), 1.0)
        changes = map(abs, map(sub, values, self._shown))
        if any(map(gt, changes, _WORTH_TELLING)) or model != self.vehicle.model:
            self._shown, self.vehicle = values, self._vehicle_of(values, model)

    def _vehicle_of(self, values: list[float], model: ModelName) -> Vehicle:
        told, (front, rear) = self._told, self._axle_tyres
        grip, rear_grip, stiffness, rear_stiffness, _, mass = map(math.exp, values[: tyres.GAIN])
        gain, offset, lag_s = values[tyres.GAIN :]
        return replace(
            told,
            model=model,
            mass_kg=told.mass_kg * mass,
            yaw_inertia_kgm2=told.yaw_inertia_kgm2 * mass,
            brakes=replace(told.brakes, deceleration_mps2=told.brakes.deceleration_mps2 / mass),
            # In steps, since each B needs a curve to be fitted.
            tyre=replace(front, B=round(4 * front.B * stiffness) / 4, D=front.D * grip),
            rear_tyre=RearTyre(
                round(4 * rear.B * rear_stiffness) / 4, rear.C, rear.D * rear_grip, rear.E
            ),
            steering=replace(
                told.steering, gain=gain, offset_deg=math.degrees(offset), lag_s=lag_s
            ),
        )
