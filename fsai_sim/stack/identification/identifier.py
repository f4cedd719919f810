"""The actual car, learned from the stack's estimates, the IMU, the wheels and its own commands."""

import math
import struct

import numpy as np
from msgspec.structs import replace

from fsai_sim.inputs.briefing import Observation
from fsai_sim.inputs.readings import Odometry
from fsai_sim.stack.identification import tyre_filter as tyres
from fsai_sim.stack.identification.review import review
from fsai_sim.stack.identification.steering_lag import start_lag_fit
from fsai_sim.stack.identification.tyre_filter import UNKNOWNS
from fsai_sim.stack.vehicle_limits import vehicle_limits_of
from fsai_sim.support.compiling import compiled_for
from fsai_sim.support.geometry import Floats
from fsai_sim.support.records import record_of
from fsai_sim.vehicle.command import Command
from fsai_sim.vehicle.parameters import RearTyre, Vehicle

_REVIEW_S, _ANSWER_S = 0.1, 0.06
_SAMPLE = struct.Struct("15d24x")  # as `tyres.SAMPLE`, with the rims in rpm and nothing derived
_UNKNOWN = Command(math.nan, math.nan, 0.0)


def _prior() -> Floats:
    """The road and the tyres are the same under both axles, but for a little."""
    covariance = np.diag(np.square([0.03, 0.03, 0.04, 0.04, 0.2, 0.07, 0.012, 0.05, 0.012]))
    covariance[:2, :2] += 0.2**2
    covariance[2:4, 2:4] += 0.1**2
    return covariance


class VehicleIdentifier:
    """`vehicle` is a new object whenever it has changed enough to matter."""

    def __init__(self, told: Vehicle) -> None:
        self._told, self._car = told, vehicle_limits_of(told, 1.0)
        mean, drive = np.zeros(UNKNOWNS), told.drive
        mean[tyres.GAIN :] = told.steering.gain, math.radians(told.steering.offset_deg)
        memory = record_of(
            lock=told.max_steer_rad,
            rpm_per_mps=told.rpm_per_mps,
            drive=drive.axle_count * drive.axle_torque_nm / (told.mass_kg * told.wheel_radius_m),
            answer_s=_ANSWER_S + max(each.delay_s + each.lag_s for each in (drive, told.brakes)),
            slipped_s=math.inf if told.model == "four_wheel" else 0,
            time_s=math.nan,
            gyro=0,
            push=0,
        )
        self._shown = np.full(UNKNOWNS + 3, math.inf)
        self._state = memory, *start_lag_fit(told.steering), mean, _prior(), self._shown
        self._samples, self._time_s, self._reviewed_s = bytearray(), math.nan, 0.0
        self._take_in = compiled_for(review, self._car, np.zeros(0, tyres.SAMPLE), self._state)
        self.vehicle = told
        self._review()

    def update(self, observation: Observation, motion: Odometry, held: Command | None) -> None:
        """`held` is the command of the last period, if the stack knows it."""
        time_s, (rpm, _, steer) = observation.time_s, observation.wheels
        sample = *rpm, time_s, *observation.imu, steer, *motion[1:], *(held or _UNKNOWN)
        self._samples += _SAMPLE.pack(*sample)
        is_later, self._time_s = time_s > self._time_s, time_s
        if is_later and time_s > self._reviewed_s + _REVIEW_S:
            self._reviewed_s = time_s
            self._review()

    def _review(self) -> None:
        samples, self._samples = np.frombuffer(self._samples, tyres.SAMPLE), bytearray()
        if self._take_in(self._car, samples, self._state):
            model, self.vehicle = self.vehicle.model, self._vehicle_of(self._shown.tolist())
            if model != self.vehicle.model:
                self._car = vehicle_limits_of(replace(self._told, model=self.vehicle.model), 1.0)

    def _vehicle_of(self, values: list[float]) -> Vehicle:
        told, (front, rear) = self._told, self._told.axle_tyres
        grip, rear_grip, stiffness, rear_stiffness, _, mass, _ = map(math.exp, values[: tyres.GAIN])
        gain, offset, lag_s, rate, slips = values[tyres.GAIN :]
        offset_deg = math.degrees(offset)
        return replace(
            told,
            model="four_wheel" if slips else told.model,
            mass_kg=told.mass_kg * mass,
            yaw_inertia_kgm2=told.yaw_inertia_kgm2 * mass,
            brakes=replace(told.brakes, deceleration_mps2=told.brakes.deceleration_mps2 / mass),
            # In steps, since each B needs a curve to be fitted.
            tyre=replace(front, B=round(4 * front.B * stiffness) / 4, D=front.D * grip),
            rear_tyre=RearTyre(
                round(4 * rear.B * rear_stiffness) / 4, rear.C, rear.D * rear_grip, rear.E
            ),
            steering=replace(
                told.steering, gain=gain, offset_deg=offset_deg, lag_s=lag_s, rate_rad_per_s=rate
            ),
        )
