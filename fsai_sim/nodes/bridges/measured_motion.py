"""The car's motion as its sensors have it, for topics that another simulator takes from the truth.

They stay true here as well, unless the conditions hide the side slip or events disturb it.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import Imu

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.mount import MountPose
from fsai_sim.inputs.readings import Odometry
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.runtime.base import SimNode
from fsai_sim.race.config import RunConfig
from fsai_sim.sim.events.kinds import MOTION, disturbs
from fsai_sim.support.geometry import Pose

_KEPT = 100  # messages, for when one topic is ahead of the other
_PULSES_PER_TURN = 20


def wheel_angles(wheels: Any) -> list[float]:
    """Within a turn, from a message of the wheels' sensors."""
    return [pulses / _PULSES_PER_TURN % 1 * math.tau for pulses in wheels.pulse_counts.tolist()]


class MeasuredMotion:
    def __init__(self, node: SimNode, config: RunConfig) -> None:
        self.hides_truth = not config.conditions.sensing.true_side_slip or disturbs(
            config.events, *MOTION
        )
        self._imu: Any = Imu()
        self.steering_angle = 0.0
        if self.hides_truth:
            node.listen(topics.IMU, self._on_imu, topics.NEWEST)
            node.listen(topics.WHEELS, self._on_wheels, topics.NEWEST)

    @property
    def acceleration(self) -> tuple[float, float]:
        return self._imu.linear_acceleration.x, self._imu.linear_acceleration.y

    def _on_imu(self, message: Any) -> None:
        self._imu = message

    def _on_wheels(self, message: Any) -> None:
        self.steering_angle = message.steering_angle


class AxleVelocity:
    """The ground speed, moved to the rear axle. Each waits for the gyro's reading of its moment."""

    def __init__(
        self, node: SimNode, mount: MountPose, send: Callable[[Odometry, Any], None]
    ) -> None:
        """`send` gets the velocities, with no pose, and the message that they came from."""
        self._mount, self._send = mount, send
        self._to_car_axes = mount.rotation.as_matrix()[:2, :2]
        self._yaw_rates: deque[tuple[int, float]] = deque(maxlen=_KEPT)
        self._waiting: deque[Any] = deque(maxlen=_KEPT)
        node.listen(topics.IMU, self._on_imu)
        node.listen(topics.GROUND_SPEED, self._on_ground_speed)

    def _on_imu(self, imu: Any) -> None:
        self._yaw_rates.append((decoding.time_of(imu), imu.angular_velocity.z))
        self._send_ready()

    def _on_ground_speed(self, twist: Any) -> None:
        self._waiting.append(twist)
        self._send_ready()

    def _send_ready(self) -> None:
        waiting, rates = self._waiting, self._yaw_rates
        while waiting and rates and (then := decoding.time_of(waiting[0])) <= rates[-1][0]:
            twist = waiting.popleft()
            stamps, values = zip(*rates, strict=True)
            velocity, yaw_rate = twist.twist.twist.linear, float(np.interp(then, stamps, values))
            vx, vy = (self._to_car_axes @ (velocity.x, velocity.y)).tolist()
            vx, vy = vx + yaw_rate * self._mount.y_m, vy - yaw_rate * self._mount.x_m
            self._send(Odometry(Pose(0.0, 0.0, 0.0), vx, vy, yaw_rate), twist)
