"""The IMU, the wheels and the steering: the car's own where it has them, or else its odometry's."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from fsai_sim.inputs.readings import Imu, Odometry, Wheels
from fsai_sim.vehicle.parameters import Vehicle

_STALE_S = 0.5
_SMOOTHING_S = 0.06
_AT_REST_MPS, _MOVING_MPS = 0.02, 1.0
_WRONG_SCALE = 0.08  # more than wear and slip explain
_SPINNING_STEPS = 20  # the first few may be of a launch
_PULSES_PER_TURN, _PULSE_COUNTER = 20, 1 << 16


class CarReadings:
    def __init__(self, vehicle: Vehicle, note: Callable[[str], None]) -> None:
        self._vehicle, self._note = vehicle, note
        self._readings: dict[str, deque[tuple[float, Any]]] = {}
        self._last: tuple[float, float, float] | None = None  # time, vx and vy at the centre
        self._rates = 0.0, 0.0  # of those two
        self._steering = 0.0
        self._turns = [0.0] * 4
        self._speed_sum = self._wheel_sum = 0.0
        self._compared, self._twist_turns = 0, False

    def add(self, name: str, time_s: float, value: Any) -> None:
        """Of `yaw_rate`, `acceleration`, `rpm`, `steering` or `velocity`."""
        if name == "steering" and not (value or self.has(name)):
            return  # many leave it at zero
        self._readings.setdefault(name, deque(maxlen=500)).append((time_s, value))

    def has(self, name: str) -> bool:
        return name in self._readings

    def newest(self, name: str, time_s: float = math.inf) -> Any:
        """As at that time. None if there is none, or it is stale by then."""
        for taken_s, value in reversed(self._readings.get(name, ())):
            if taken_s <= time_s + 1e-4:
                return None if _STALE_S < time_s - taken_s < math.inf else value
        return None

    def dead_reckoning(self, time_s: float) -> tuple[float, float, float] | None:
        """vx, vy and the yaw rate, for a car that has no odometry."""
        vehicle, rpm, gyro = self._vehicle, self.newest("rpm"), self.newest("yaw_rate")
        if velocity := self.newest("velocity"):
            vx, vy, yaw_rate = velocity
        elif rpm:
            vx, vy, yaw_rate = (rpm[2] + rpm[3]) / 2 / vehicle.rpm_per_mps, 0.0, 0.0
        else:
            return None
        if time_s - self._readings["velocity" if velocity else "rpm"][-1][0] > _STALE_S:
            self._note(f"The speed falls silent before {time_s:.1f} s, and its last is kept.")
        self._twist_turns |= bool(yaw_rate)
        if gyro is not None:
            return vx, vy, gyro if abs(vx) > _AT_REST_MPS else 0.0  # at rest it is all bias
        if self._twist_turns:
            return vx, vy, yaw_rate
        if (steering := self.newest("steering")) is not None:
            return vx, vy, vx * math.tan(steering) / vehicle.wheelbase_m
        if rpm and rpm[2] != rpm[3]:
            return vx, vy, (rpm[3] - rpm[2]) / vehicle.rpm_per_mps / vehicle.wheel_track_m
        if abs(vx) > _MOVING_MPS and time_s > _STALE_S:
            self._note("Nothing tells how the car turns: name an imu or a steering topic.")
        return vx, vy, 0.0

    def at(self, time_s: float, odometry: Odometry) -> tuple[Imu, Wheels]:
        """Ask in the order of time."""
        _, vx, vy, yaw_rate = odometry
        sideways = vy + yaw_rate * self._vehicle.cog_to_rear_m
        last_s, last_vx, last_sideways = self._last or (time_s, vx, sideways)
        self._last, dt = (time_s, vx, sideways), time_s - last_s
        self._rates = (
            (_SMOOTHING_S * self._rates[0] + vx - last_vx) / (_SMOOTHING_S + dt),
            (_SMOOTHING_S * self._rates[1] + sideways - last_sideways) / (_SMOOTHING_S + dt),
        )
        derived = self._rates[0] - yaw_rate * sideways, self._rates[1] + yaw_rate * vx
        ax, ay = self.newest("acceleration", time_s) or derived
        gyro = self.newest("yaw_rate", time_s)
        steering = self._steering_at(time_s, odometry)
        rpm = self._rpm_at(time_s, odometry, steering)
        self._turns = [old + abs(new) * dt / 60 for old, new in zip(self._turns, rpm, strict=True)]
        pulses = tuple(int(turns * _PULSES_PER_TURN) % _PULSE_COUNTER for turns in self._turns)
        return Imu(ax, ay, yaw_rate if gyro is None else gyro), Wheels(rpm, pulses, steering)

    def _steering_at(self, time_s: float, odometry: Odometry) -> float:
        if (measured := self.newest("steering", time_s)) is not None:
            self._steering = measured
        elif abs(odometry.vx) > _MOVING_MPS / 2:
            angle = math.atan(self._vehicle.wheelbase_m * odometry.yaw_rate / odometry.vx)
            lock = self._vehicle.max_steer_rad
            self._steering = min(max(angle, -lock), lock)
        return self._steering

    def _rpm_at(self, time_s: float, odometry: Odometry, steering: float) -> tuple[float, ...]:
        vehicle, (_, vx, vy, yaw_rate) = self._vehicle, odometry
        if (measured := self.newest("rpm", time_s)) and (scale := self._wheel_scale(vx, measured)):
            return tuple(scale * each for each in measured)
        if abs(vx) < _AT_REST_MPS:
            return 0.0, 0.0, 0.0, 0.0
        rear = [vx + side * yaw_rate * vehicle.wheel_track_m / 2 for side in (-1, 1)]
        across = math.sin(steering) * (vy + yaw_rate * vehicle.wheelbase_m)
        front = [speed * math.cos(steering) + across for speed in rear]
        return tuple(speed * vehicle.rpm_per_mps for speed in (*front, *rear))

    def _wheel_scale(self, vx: float, rpm: tuple[float, ...]) -> float | None:
        """For a wrong unit, gear or radius. None for wheels that have not turned with the car."""
        if abs(vx) > _MOVING_MPS:
            self._compared += 1
            self._speed_sum += abs(vx) * self._vehicle.rpm_per_mps
            self._wheel_sum += math.copysign(1, vx) * (rpm[2] + rpm[3]) / 2
        if not self._wheel_sum:
            return None if self._compared else 1.0
        scale = self._speed_sum / self._wheel_sum
        if scale > 0 and abs(math.log(scale)) < _WRONG_SCALE + _SPINNING_STEPS / self._compared:
            return 1.0
        self._note("The wheels' speeds do not match the odometry's, and are scaled to it.")
        return scale
