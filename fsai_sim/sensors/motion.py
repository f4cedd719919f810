"""Wheel speeds, an IMU, and the odometry that drifts because of their errors."""

import math

import numpy as np

from fsai_sim.sensors.readings import Imu, MotionReadings, Odometry, Wheels
from fsai_sim.sensors.settings import MotionSettings
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose, round_yaw, wrap_angle
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import CarState, wheel_speeds

_PULSES_PER_TURN = 20
_PULSE_COUNTER = 1 << 16


class MotionSensors:
    """Odometry starts at the origin of its own frame, wherever the car is."""

    def __init__(
        self, settings: MotionSettings, vehicle: Vehicle, rng: np.random.Generator
    ) -> None:
        self._settings = settings
        self._vehicle = vehicle
        self._rng = rng
        self._scale = 1 + rng.normal(0, settings.wheel_scale_error)
        self._gyro_bias = rng.normal(0, settings.gyro_bias_rad_per_s)
        self._odometry = Odometry(Pose(0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
        self._turns = [0.0] * 4
        self._tick = 0

    def measure(self, car: CarState) -> MotionReadings:
        settings = self._settings
        elapsed, self._tick = to_seconds(car.tick - self._tick), car.tick
        *wheel_noise, vy_noise, gyro_noise, ax_noise, ay_noise = self._rng.standard_normal(
            8
        ).tolist()
        # An encoder that does not turn reads exactly zero, and holds the odometry still.
        rolling = 0.0 if car.at_rest else 1.0
        speeds = [
            self._scale * speed + rolling * settings.wheel_noise_mps * noise
            for speed, noise in zip(wheel_speeds(self._vehicle, car), wheel_noise, strict=True)
        ]
        yaw_rate = car.yaw_rate + self._gyro_bias + settings.gyro_noise_rad_per_s * gyro_noise
        vy = self._scale * car.vy + rolling * settings.wheel_noise_mps * vy_noise
        self._integrate((speeds[2] + speeds[3]) / 2, vy, rolling * yaw_rate, elapsed)

        rpm_per_mps = self._vehicle.rpm_per_mps
        rpm = tuple([speed * rpm_per_mps for speed in speeds])
        self._turns = [
            turns + abs(rate) * elapsed / 60 for turns, rate in zip(self._turns, rpm, strict=True)
        ]
        pulses = tuple([int(turns * _PULSES_PER_TURN) % _PULSE_COUNTER for turns in self._turns])
        shake = settings.accelerometer_noise_mps2
        imu = Imu(car.ax + shake * ax_noise, car.ay + shake * ay_noise, yaw_rate)
        return MotionReadings(car.tick, self._odometry, imu, Wheels(rpm, pulses, car.steer))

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
