"""Wheel speeds, an IMU, and the odometry that drifts because of their errors."""

import math
from collections.abc import Iterator

import numpy as np

from fsai_sim.inputs.readings import Imu, MotionReadings, Odometry, Wheels
from fsai_sim.inputs.sensor_settings import MotionSettings
from fsai_sim.sim.car.stands import WheelModel
from fsai_sim.sim.sensors.noise import gyro_bias, measured_speed, measured_yaw_rate, wheel_scale
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose, round_yaw, wrap_angle
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import CarState

_PULSES_PER_TURN = 20
_PULSE_COUNTER = 1 << 16
_DRAWS_A_READING, _READINGS_A_BATCH = 8, 128


def _draws_from(rng: np.random.Generator) -> Iterator[list[float]]:
    while True:
        yield from rng.standard_normal((_READINGS_A_BATCH, _DRAWS_A_READING)).tolist()


class MotionSensors:
    """Odometry starts at the origin of its own frame, wherever the car is."""

    def __init__(
        self,
        settings: MotionSettings,
        vehicle: Vehicle,
        rng: np.random.Generator,
        model: WheelModel | None = None,
        *,
        told: Vehicle | None = None,
        true_side_slip: bool = True,
    ) -> None:
        """Odometry takes the wheels' size from `told`."""
        self._size_error = (told or vehicle).wheel_radius_m / vehicle.wheel_radius_m
        self._true_side_slip, self._as_measured = true_side_slip, vehicle.steering.as_measured
        self._settings = settings
        self._model: WheelModel = model or model_of(vehicle)
        self._rpm_per_mps = vehicle.rpm_per_mps
        self._scale = wheel_scale(settings.wheel_scale_error, rng.standard_normal())
        self._gyro_bias = gyro_bias(settings.gyro_bias_rad_per_s, rng.standard_normal())
        self._draws = _draws_from(rng)
        self._odometry = Odometry(Pose(0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
        self._turns = [0.0] * 4
        self._tick = 0

    def measure(self, car: CarState) -> MotionReadings:
        settings, scale = self._settings, self._scale
        elapsed, self._tick = to_seconds(car.tick - self._tick), car.tick
        *wheel_draws, vy_draw, gyro_draw, ax_draw, ay_draw = next(self._draws)
        # An encoder that does not turn reads exactly zero, and holds the odometry still.
        rolling = 0.0 if car.at_rest else 1.0
        noise = rolling * settings.wheel_noise_mps
        true_speeds = self._model.wheel_speeds(car.vx, car.vy, car.yaw_rate, car.steer, car.extra)
        speeds, rpm, pulses, turns = [], [], [], self._turns
        for wheel in range(4):
            speed = measured_speed(true_speeds[wheel], scale, noise, wheel_draws[wheel])
            rate = speed * self._rpm_per_mps
            turns[wheel] += abs(rate) * elapsed / 60
            speeds.append(speed)
            rpm.append(rate)
            pulses.append(int(turns[wheel] * _PULSES_PER_TURN) % _PULSE_COUNTER)
        yaw_rate = measured_yaw_rate(
            car.yaw_rate, self._gyro_bias, settings.gyro_noise_rad_per_s, gyro_draw
        )
        vx = self._size_error * (speeds[2] + speeds[3]) / 2
        vy = measured_speed(car.vy, scale, noise, vy_draw) if self._true_side_slip else 0.0
        self._integrate(vx, vy, rolling * yaw_rate, elapsed)

        shake = settings.accelerometer_noise_mps2
        imu = Imu(car.ax + shake * ax_draw, car.ay + shake * ay_draw, yaw_rate)
        wheels = Wheels(tuple(rpm), tuple(pulses), self._as_measured(car.steer))
        return MotionReadings(car.tick, self._odometry, imu, wheels)

    def _integrate(self, vx: float, vy: float, yaw_rate: float, elapsed: float) -> None:
        (x, y, yaw), last_vx, last_vy, last_yaw_rate = self._odometry
        forward, left = (vx + last_vx) * elapsed / 2, (vy + last_vy) * elapsed / 2
        turn = (yaw_rate + last_yaw_rate) * elapsed / 2
        cos, sin = math.cos(yaw + turn / 2), math.sin(yaw + turn / 2)
        pose = Pose(
            x + cos * forward - sin * left,
            y + sin * forward + cos * left,
            round_yaw(wrap_angle(yaw + turn)),
        )
        self._odometry = Odometry(pose, vx, vy, yaw_rate)


def true_odometry(car: CarState) -> Odometry:
    return Odometry(Pose(car.x, car.y, round_yaw(car.yaw)), car.vx, car.vy, car.yaw_rate)
