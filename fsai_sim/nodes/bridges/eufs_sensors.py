"""The car's sensors and its true motion, on the topics of eufs_sim, eufs_sim2 and ros_can."""

from typing import Any

from eufs_msgs.msg import CarState, WheelSpeedsStamped
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from fsai_sim.nodes import messages, topics
from fsai_sim.nodes.bridges import eufs_messages
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.race import decoding


class EufsSensors:
    def __init__(self, bridge: SimulatorBridge) -> None:
        self._bridge, self._frames = bridge, bridge.frames
        self._per_rpm = 1 / 60 if bridge.config.bridge.eufs.variant == "eufs_sim2" else 1.0
        relay = bridge.stack.relay
        relay(topics.IMU, "imu/data", Imu, bridge.body_imu)
        relay(topics.IMU, "ros_can/imu", Imu, bridge.body_imu)
        relay(topics.WHEELS, "ros_can/wheel_speeds", WheelSpeedsStamped, self._wheels)
        relay(
            topics.ODOMETRY, "ros_can/twist", TwistWithCovarianceStamped, self._twist, yields=True
        )
        relay(topics.ODOMETRY, "odometry_integration/car_state", CarState, self._state)
        # The truth is the newest, and only takes its rate from the source.
        relay(topics.WHEELS, "ground_truth/wheel_speeds", WheelSpeedsStamped, self._true_wheels)
        relay(topics.WHEELS, "ground_truth/state", CarState, self._true_state)
        relay(topics.WHEELS, "ground_truth/odom", Odometry, self._true_odometry)
        relay(topics.WHEELS, "odom", Odometry, self._true_odometry, yields=True)

    def _wheels(self, wheels: Any) -> Any:
        wheels.header.frame_id = self._frames.body
        speeds = (wheels.rpm * self._per_rpm).tolist()
        return eufs_messages.wheel_speeds(wheels.header, wheels.steering_angle, speeds)

    def _twist(self, odometry: Any) -> Any:
        frames = self._frames
        message = frames.twist_message(frames.estimate(odometry), decoding.time_of(odometry))
        message.twist.covariance = odometry.twist.covariance
        return message

    def _state(self, odometry: Any) -> Any:
        frames, car = self._frames, self._bridge.car
        message = frames.odometry_message(frames.estimate(odometry), decoding.time_of(odometry))
        message.pose.covariance = odometry.pose.covariance
        message.twist.covariance = odometry.twist.covariance
        return eufs_messages.car_state(message, car.ax, car.ay)

    def _true_wheels(self, _: Any) -> Any:
        bridge = self._bridge
        scale = bridge.config.vehicle.rpm_per_mps * self._per_rpm
        speeds = [speed * scale for speed in bridge.wheel_speeds]
        head = messages.header(bridge.now, self._frames.body)
        return eufs_messages.wheel_speeds(head, bridge.car.steer, speeds)

    def _true_odometry(self, _: Any) -> Any:
        return self._frames.odometry_message(self._frames.truth(self._bridge.car), self._bridge.now)

    def _true_state(self, _: Any) -> Any:
        car = self._bridge.car
        return eufs_messages.car_state(self._true_odometry(None), car.ax, car.ay)
