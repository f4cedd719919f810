"""Wheel speeds, an IMU, and the odometry that drifts because of their errors."""

import math
from typing import Any, NamedTuple

import numpy as np

from fsai_sim.inputs.readings import Imu, MotionReadings, Odometry, Wheels
from fsai_sim.inputs.sensor_settings import MotionSettings
from fsai_sim.sim import tick_log
from fsai_sim.sim.car.stands import Stands, WheelModel
from fsai_sim.sim.sensors.noise import gyro_bias, measured_speed, measured_yaw_rate, wheel_scale
from fsai_sim.support.clock import TICKS_PER_SECOND
from fsai_sim.support.compiling import compiled_for, inline
from fsai_sim.support.geometry import YAW_DIGITS, Floats, Pose, round_yaw
from fsai_sim.support.trigonometry import wrap
from fsai_sim.vehicle.model import model_of
from fsai_sim.vehicle.parameters import Vehicle
from fsai_sim.vehicle.state import AT_REST_MPS, CarState

_PULSES_PER_TURN = 20
_PULSE_COUNTER = 1 << 16
_VY_DRAW, _GYRO_DRAW, _AX_DRAW, _AY_DRAW, _DRAWS_A_READING = range(4, 9)  # after the wheels' four
_READINGS_A_BATCH = 128
_YAW_GRID = 10.0**YAW_DIGITS
_MEMORY = np.dtype(
    [
        *((name, float) for name in ("tick", "x", "y", "yaw", "vx", "vy", "yaw_rate")),
        ("turns", float, 4),
    ]
)
_make = tuple.__new__  # a third of the cost of a named tuple's own constructor


class _Errors(NamedTuple):
    wheel_scale: float
    wheel_noise: float
    wheel_size: float  # as told, over the actual one
    rpm_per_mps: float
    gyro_bias: float
    gyro_noise: float
    accelerometer_noise: float
    steering_offset: float
    steering_gain: float
    true_side_slip: bool


def true_odometry(car: CarState) -> Odometry:
    return Odometry(Pose(car.x, car.y, round_yaw(car.yaw)), car.vx, car.vy, car.yaw_rate)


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
        self._drawn_once = rng.standard_normal(), rng.standard_normal()
        self._stands = model if isinstance(model, Stands) else None
        self._told, self._true_side_slip = told or vehicle, true_side_slip
        self.adjust(settings, vehicle, model)
        self._rng, self._used = rng, _READINGS_A_BATCH
        self._draws = np.zeros((_READINGS_A_BATCH, _DRAWS_A_READING))
        self._memory = np.zeros(1, _MEMORY)
        self._row = np.zeros((1, tick_log.EXTRA + self._model.extra_rows))
        own = self._model, self._errors, self._memory, self._draws
        self._measure = compiled_for(_measure, *own, 0, self._row, 0)

    def adjust(
        self, settings: MotionSettings, vehicle: Vehicle, model: WheelModel | None = None
    ) -> None:
        self._model: WheelModel = model or self._stands or model_of(vehicle)
        self._errors = _Errors(
            wheel_scale(settings.wheel_scale_error, self._drawn_once[0]),
            float(settings.wheel_noise_mps),
            self._told.wheel_radius_m / vehicle.wheel_radius_m,
            vehicle.rpm_per_mps,
            gyro_bias(settings.gyro_bias_rad_per_s, self._drawn_once[1]),
            float(settings.gyro_noise_rad_per_s),
            float(settings.accelerometer_noise_mps2),
            math.radians(vehicle.steering.offset_deg),
            float(vehicle.steering.gain),
            self._true_side_slip,
        )

    def stamp_of(self, name: str) -> int:
        """The tick at which the newest `odometry`, `imu` or `wheels` was measured."""
        return int(self._memory["tick"][0])

    def measure(self, car: CarState) -> MotionReadings:
        tick_log.write_row(self._row[0], car)
        return self.measure_row(self._row, 0)

    def measure_row(self, rows: Floats, index: int) -> MotionReadings:
        """Of a tick log."""
        used = self._used % _READINGS_A_BATCH
        if not used:
            self._rng.standard_normal(out=self._draws)
        self._used = used + 1
        tick, pose, vx, vy, yaw_rate, imu, wheels = self._measure(
            self._model, self._errors, self._memory, self._draws, used, rows, index
        )
        odometry = _make(Odometry, (_make(Pose, pose), vx, vy, yaw_rate))
        return _make(MotionReadings, (tick, odometry, _make(Imu, imu), _make(Wheels, wheels)))


@inline
def _measure(
    model: WheelModel,
    errors: _Errors,
    memories: Any,
    batch: Floats,
    used: int,
    rows: Floats,
    i: int,
) -> Any:
    memory, draws, car = memories[0], batch[used], rows[i]
    true_vx, true_vy, true_yaw_rate = car[tick_log.VX], car[tick_log.VY], car[tick_log.YAW_RATE]
    elapsed, memory.tick = (car[tick_log.TICK] - memory.tick) / TICKS_PER_SECOND, car[tick_log.TICK]
    # An encoder that does not turn reads exactly zero, and holds the odometry still.
    rolling = 0.0 if math.hypot(true_vx, true_vy) < AT_REST_MPS else 1.0
    scale, noise, steer = errors.wheel_scale, rolling * errors.wheel_noise, car[tick_log.STEER]
    true = model.wheel_speeds(true_vx, true_vy, true_yaw_rate, steer, car[tick_log.EXTRA :])
    fl, fr, rl, rr = (
        measured_speed(true[0], scale, noise, draws[0]),
        measured_speed(true[1], scale, noise, draws[1]),
        measured_speed(true[2], scale, noise, draws[2]),
        measured_speed(true[3], scale, noise, draws[3]),
    )
    per_mps, turns = errors.rpm_per_mps, memory.turns
    rpm = fl * per_mps, fr * per_mps, rl * per_mps, rr * per_mps
    for wheel in range(4):
        turns[wheel] += abs(rpm[wheel]) * elapsed / 60
    pulses = _pulses(turns[0]), _pulses(turns[1]), _pulses(turns[2]), _pulses(turns[3])
    gyro = measured_yaw_rate(true_yaw_rate, errors.gyro_bias, errors.gyro_noise, draws[_GYRO_DRAW])
    vy = measured_speed(true_vy, scale, noise, draws[_VY_DRAW]) if errors.true_side_slip else 0.0
    integrate(memory, errors.wheel_size * (rl + rr) / 2, vy, rolling * gyro, elapsed)

    shake = errors.accelerometer_noise
    imu = (
        car[tick_log.AX] + shake * draws[_AX_DRAW],
        car[tick_log.AY] + shake * draws[_AY_DRAW],
        gyro,
    )
    wheels = rpm, pulses, (steer - errors.steering_offset) / errors.steering_gain
    pose = memory.x, memory.y, memory.yaw
    return int(memory.tick), pose, memory.vx, memory.vy, memory.yaw_rate, imu, wheels


@inline
def _pulses(turns: float) -> int:
    return int(turns * _PULSES_PER_TURN) % _PULSE_COUNTER


@inline
def integrate(odometry: Any, vx: float, vy: float, yaw_rate: float, elapsed: float) -> None:
    forward, left = (vx + odometry.vx) * elapsed / 2, (vy + odometry.vy) * elapsed / 2
    turn = (yaw_rate + odometry.yaw_rate) * elapsed / 2
    cos, sin = math.cos(odometry.yaw + turn / 2), math.sin(odometry.yaw + turn / 2)
    odometry.x += cos * forward - sin * left
    odometry.y += sin * forward + cos * left
    odometry.yaw = np.rint(wrap(odometry.yaw + turn) * _YAW_GRID) / _YAW_GRID  # as `round_yaw`
    odometry.vx, odometry.vy, odometry.yaw_rate = vx, vy, yaw_rate
