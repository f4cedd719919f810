"""The actual car, learned from the stack's estimates, the IMU, the wheels and its own commands."""

import math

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
from fsai_sim.vehicle.parameters import RearTyre, Vehicle

_DOUBT, _SURE = 0.8, 0.012  # it understates the grip by this share of its doubt beyond that
_LEAST = np.array([-1.2, -1.2, -0.7, -0.7, -0.7, -0.4, 0.5, -0.1])
_MOST = np.array([0.2, 0.2, 0.7, 0.7, 0.7, 0.4, 1.6, 0.1])
_WORTH_TELLING = np.array([0.005, 0.005, 0.03, 0.03, math.inf, 0.015, 0.01, 0.002, 0.01])
_REVIEW_S, _ANSWER_S, _SLIPPED_S = 0.1, 0.06, 0.2


def _prior() -> Floats:
    """The road and the tyres are the same under both axles, but for a little."""
    covariance = np.diag(np.square([0.03, 0.03, 0.04, 0.04, 0.2, 0.07, 0.05, 0.012]))
    covariance[:2, :2] += 0.2**2
    covariance[2:4, 2:4] += 0.1**2
    return covariance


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
        example = tyres.Sample(*[0.0] * 11, (0.0,) * 4)  # type: ignore[arg-type,call-arg]
        self._learn = compiled_for(tyres.learn, self._car, example, self._mean, _prior())
        self._shown = np.full(len(_WORTH_TELLING), math.inf)
        self.vehicle = told
        self._review()

    def update(self, observation: Observation, motion: Odometry, held: Command | None) -> None:
        """`held` is the command of the last period, if the stack knows it."""
        time_s, (ax, ay, gyro), (rpm, _, steer) = (
            observation.time_s,
            observation.imu,
            observation.wheels,
        )
        dt, self._time_s = time_s - self._time_s, time_s
        turning, self._gyro = gyro - self._gyro, gyro
        if not dt > 0:
            return
        throttle, brake, change = math.nan, 0.0, 0.0
        if held is not None:
            lock = self._told.max_steer_rad
            self._lag.update(min(max(held[0], -lock), lock), steer, dt)
            brake = min(max(held[2], 0.0), 1.0)
            throttle = 0.0 if brake else min(max(held[1], 0.0), 1.0)
            change = throttle * self._drive_mps2 - brake * self._car.chassis.braking - self._push
            self._push += change * dt / (dt + self._answer_s)
        scale = self._mps_per_rpm
        rims = scale * rpm[0], scale * rpm[1], scale * rpm[2], scale * rpm[3]
        sample = tyres.Sample(
            dt, *motion[1:], turning / dt, ax, ay, steer, throttle, brake, abs(change), rims
        )
        slip = self._learn(self._car, sample, self._mean, self._covariance)
        self._slipped_s += dt * (slip > tyres.SLIPPING)
        if time_s > self._reviewed_s + _REVIEW_S:
            self._reviewed_s = time_s
            self._review()

    def _review(self) -> None:
        np.clip(self._mean, _LEAST, _MOST, out=self._mean)
        values = np.append(self._mean, self._lag.lag_s)
        values[:2] -= _DOUBT * np.maximum(np.sqrt(self._covariance.diagonal()[:2]) - _SURE, 0.0)
        # The rear seldom reaches its limit, and to be wrong about it is to spin.
        unproven = max(values[tyres.REAR_GRIP] - values[tyres.GRIP], 0.0)
        values[[tyres.REAR_GRIP, tyres.REAR_STIFFNESS]] += -unproven, unproven
        model = "four_wheel" if self._slipped_s > _SLIPPED_S else self._told.model
        if model != self.vehicle.model:
            self._car = vehicle_limits_of(replace(self._told, model=model), 1.0)
        if np.any(np.abs(values - self._shown) > _WORTH_TELLING) or model != self.vehicle.model:
            self._shown, self.vehicle = values, replace(self._vehicle_of(values), model=model)

    def _vehicle_of(self, values: Floats) -> Vehicle:
        told, (front, rear) = self._told, self._told.axle_tyres
        grip, rear_grip, stiffness, rear_stiffness, _, mass = np.exp(values[: tyres.GAIN]).tolist()
        gain, offset, lag_s = values[tyres.GAIN :].tolist()
        return replace(
            told,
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
