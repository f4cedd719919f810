"""The sensors and the ground truth, on the topics of eufs_sim, eufs_sim2 and ros_can."""

import math
from typing import Any

import numpy as np
from eufs_msgs.msg import CarState, ConeArrayWithCovariance, WheelSpeedsStamped
from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from fsai_sim.nodes import messages, topics
from fsai_sim.nodes.bridges import eufs_messages
from fsai_sim.nodes.bridges.simulator import SimulatorBridge
from fsai_sim.race import decoding
from fsai_sim.support.geometry import lengths


class EufsSensors:
    def __init__(self, bridge: SimulatorBridge) -> None:
        self._bridge, self._frames, self._cones = bridge, bridge.frames, bridge.race.track.cones
        self._per_rpm = 1 / 60 if bridge.config.bridge.eufs.variant == "eufs_sim2" else 1.0
        self._track = eufs_messages.cone_array(
            messages.header(bridge.now, self._frames.map),
            self._frames.on_map(self._cones.positions),
            self._cones.colours,
        )
        relay, cones = bridge.stack.relay, ConeArrayWithCovariance
        relay(topics.CONES, "cones", cones, self._detections, yields=True)
        relay(topics.IMU, "imu/data", Imu, bridge.body_imu)
        relay(topics.IMU, "ros_can/imu", Imu, bridge.body_imu)
        relay(topics.WHEELS, "ros_can/wheel_speeds", WheelSpeedsStamped, self._wheels)
        relay(topics.ODOMETRY, "ros_can/twist", TwistWithCovarianceStamped, self._twist)
        relay(topics.ODOMETRY, "odometry_integration/car_state", CarState, self._state)
        # The truth is the newest, and only takes its rate from the source.
        relay(topics.CONES, "ground_truth/cones", cones, self._true_cones)
        relay(topics.CONES, "ground_truth/track", cones, self._true_track)
        relay(topics.WHEELS, "ground_truth/wheel_speeds", WheelSpeedsStamped, self._true_wheels)
        relay(topics.WHEELS, "ground_truth/state", CarState, self._true_state)
        relay(topics.WHEELS, "ground_truth/odom", Odometry, self._true_odometry)
        relay(topics.WHEELS, "odom", Odometry, self._true_odometry, yields=True)

    def _detections(self, cones: Any) -> Any:
        seen = self._frames.detections(cones)
        return eufs_messages.cone_array(messages.header(seen.tick, self._frames.body), *seen[1:])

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

    def _true_cones(self, _: Any) -> Any:
        bridge, sensor = self._bridge, self._bridge.config.sensors.cones
        local = bridge.car.pose.ahead(self._frames.ahead_m).to_local(self._cones.positions)
        bearings = np.abs(np.arctan2(local[:, 1], local[:, 0]))
        seen = (lengths(local) <= sensor.range_m) & (bearings <= math.radians(sensor.view_deg / 2))
        head = messages.header(bridge.now, self._frames.body)
        return eufs_messages.cone_array(head, local[seen], self._cones.colours[seen])

    def _true_track(self, _: Any) -> Any:
        self._track.header.stamp = messages.stamp(self._bridge.now)
        return self._track

    def _true_wheels(self, _: Any) -> Any:
        car, vehicle = self._bridge.car, self._bridge.config.vehicle
        across = car.yaw_rate * vehicle.wheel_track_m / 2
        scale = vehicle.rpm_per_mps * self._per_rpm
        speeds = [(car.vx - across) * scale, (car.vx + across) * scale] * 2
        head = messages.header(self._bridge.now, self._frames.body)
        return eufs_messages.wheel_speeds(head, car.steer, speeds)

    def _true_odometry(self, _: Any) -> Any:
        return self._frames.odometry_message(self._frames.truth(self._bridge.car), self._bridge.now)

    def _true_state(self, _: Any) -> Any:
        car = self._bridge.car
        return eufs_messages.car_state(self._true_odometry(None), car.ax, car.ay)
