"""Carries on an IMU's reading that has stopped changing, by the steering."""

import math

from fsai_sim.inputs.readings import Imu
from fsai_sim.vehicle.parameters import Vehicle


class StaleImu:
    """A working IMU is noisy, so a reading that repeats exactly is an old one."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._wheelbase_m, self._grip_mps2 = vehicle.wheelbase_m, vehicle.grip_mps2
        self._fresh: Imu | None = None
        self._then = 0.0, 0.0, 0.0  # the time, steering angle and speed of that reading

    def bridge(self, time_s: float, imu: Imu, steer: float, speed: float) -> tuple[Imu, float]:
        """The reading to use, and the age of the one given."""
        if imu != self._fresh or not (imu.ay or imu.yaw_rate):  # an exact one, on a straight
            self._fresh, self._then = imu, (time_s, steer, speed)
            return imu, 0.0
        then_s, then_steer, then_speed = self._then
        turning = speed * math.tan(steer) - then_speed * math.tan(then_steer)
        most = max(self._grip_mps2 / max(speed, 1.0), abs(imu.yaw_rate))
        yaw_rate = min(max(imu.yaw_rate + turning / self._wheelbase_m, -most), most)
        ay = imu.ay + speed * yaw_rate - then_speed * imu.yaw_rate
        return Imu(imu.ax, ay, yaw_rate), time_s - then_s
