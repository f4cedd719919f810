"""The car's motion as its sensors have it, for topics that another simulator takes from the truth.

They stay true here as well, unless the conditions hide the side slip.
"""

from typing import Any

from sensor_msgs.msg import Imu

from fsai_sim.nodes import topics
from fsai_sim.nodes.base import SimNode
from fsai_sim.race import decoding
from fsai_sim.race.config import RunConfig
from fsai_sim.sensors.readings import Odometry
from fsai_sim.support.clock import to_seconds
from fsai_sim.support.geometry import Pose


class MeasuredMotion:
    def __init__(self, node: SimNode, config: RunConfig) -> None:
        self.hides_truth = not config.conditions.sensing.true_side_slip
        self._mount = config.sensors.ground_speed.mount
        self._to_car_axes = self._mount.rotation.as_matrix()[:2, :2]
        self._imu: Any = Imu()
        self._odometry: Any = None
        if self.hides_truth or config.sensors.ground_speed.enabled:
            node.listen(topics.IMU, self._on_imu, topics.NEWEST)
        if self.hides_truth:
            node.listen(topics.ODOMETRY, self._on_odometry, topics.NEWEST)

    @property
    def acceleration(self) -> tuple[float, float]:
        return self._imu.linear_acceleration.x, self._imu.linear_acceleration.y

    def heading(self, now: int, origin: int) -> float:
        """From the start's, by the gyro. The newest odometry may be a step older than `now`."""
        if self._odometry is None or (then := decoding.time_of(self._odometry)) < origin:
            return 0.0
        odometry = decoding.odometry_from(self._odometry)
        return odometry.pose.yaw + odometry.yaw_rate * to_seconds(now - then)

    def over_ground(self, twist: Any) -> Odometry:
        """A ground-speed message, moved to the rear axle with the gyro's yaw rate. No pose."""
        velocity, yaw_rate = twist.twist.twist.linear, self._imu.angular_velocity.z
        vx, vy = (self._to_car_axes @ (velocity.x, velocity.y)).tolist()
        vx, vy = vx + yaw_rate * self._mount.y_m, vy - yaw_rate * self._mount.x_m
        return Odometry(Pose(0.0, 0.0, 0.0), vx, vy, yaw_rate)

    def _on_imu(self, message: Any) -> None:
        self._imu = message

    def _on_odometry(self, message: Any) -> None:
        self._odometry = message
