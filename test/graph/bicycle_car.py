"""A team's car, on a ring of cones: a bicycle model that shares no code with the simulator.

Its topics are best effort, its cones have no colours, and its lidar is 1 m ahead of the rear axle.
A name sent on /car/mute silences that topic, and any other word ends the silence.
"""

import math
import sys
import time
from contextlib import suppress

import numpy as np
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from fsai_sim.msg import DriveCommand
from geometry_msgs.msg import Point, Pose, PoseArray, TransformStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

RADIUS_M, HALF_LANE_M, WHEELBASE_M, LIDAR_M, STEP_S = 11.0, 2.0, 1.53, 1.0, 0.02


def ring(radius, count):
    angles = np.arange(count) * math.tau / count + np.random.default_rng(count).uniform(
        0, 0.06, count
    )
    return np.column_stack([radius * np.sin(angles), RADIUS_M - radius * np.cos(angles)])


CONES = np.vstack([ring(RADIUS_M - HALF_LANE_M, 19), ring(RADIUS_M + HALF_LANE_M, 25)])


class Car:
    def __init__(self, node, has_own_clock):
        self.x = self.y = self.yaw = self.speed = self.steer = self.wanted_steer = 0.0
        self.push, self.muted, self.steps = lambda: 0.0, "", 0
        self.has_own_clock = has_own_clock
        best_effort, latched = qos_profile_sensor_data, DurabilityPolicy.TRANSIENT_LOCAL
        self.out = {
            "odom": node.create_publisher(Odometry, "/car/odom", best_effort),
            "cones": node.create_publisher(PoseArray, "/lidar/cones", best_effort),
            "clock": node.create_publisher(Clock, "/clock", best_effort),
            "tf": node.create_publisher(
                TFMessage, "/tf_static", QoSProfile(depth=1, durability=latched)
            ),
        }
        mount = TransformStamped(child_frame_id="lidar")
        mount.header.frame_id, mount.transform.translation.x = "base_link", LIDAR_M
        self.out["tf"].publish(TFMessage(transforms=[mount]))
        node.create_subscription(AckermannDriveStamped, "/cmd", self.on_speed, 1)
        node.create_subscription(DriveCommand, "/command", self.on_pedals, 1)
        node.create_subscription(String, "/car/mute", lambda m: setattr(self, "muted", m.data), 1)
        node.create_timer(STEP_S, self.step)
        self.time_s = 100.0 if has_own_clock else time.time()

    def on_speed(self, message):
        """It has no watchdog: it obeys its last command for ever."""
        self.wanted_steer = message.drive.steering_angle
        self.push = lambda: min(max((message.drive.speed - self.speed) / 0.2, -7.0), 4.0)

    def on_pedals(self, message):
        self.wanted_steer = message.steering_angle
        self.push = lambda: 6.0 * message.throttle - 8.0 * message.brake

    def step(self):
        if self.muted == "clock":
            return
        dt = STEP_S if self.has_own_clock else time.time() - self.time_s
        self.time_s, self.steps = self.time_s + dt, self.steps + 1
        self.steer += min(max(self.wanted_steer - self.steer, -dt), dt)
        self.speed = max(self.speed + self.push() * dt, 0.0)
        yaw_rate = self.speed * math.tan(self.steer) / WHEELBASE_M
        self.x += self.speed * dt * math.cos(self.yaw + yaw_rate * dt / 2)
        self.y += self.speed * dt * math.sin(self.yaw + yaw_rate * dt / 2)
        self.yaw += yaw_rate * dt
        stamp = Time(seconds=self.time_s).to_msg()
        if self.has_own_clock:
            self.out["clock"].publish(Clock(clock=stamp))
        self.send("odom", "odom", stamp, self.odometry(yaw_rate))
        if self.steps % 5 == 0:
            self.send("cones", "lidar", stamp, self.cones())

    def send(self, name, frame, stamp, message):
        message.header.frame_id, message.header.stamp = frame, stamp
        if self.muted != name:
            self.out[name].publish(message)

    def odometry(self, yaw_rate):
        message = Odometry(child_frame_id="base_link")
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = self.x, self.y
        pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        twist.linear.x, twist.angular.z = self.speed, yaw_rate
        return message

    def cones(self):
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        seen = (CONES - (self.x, self.y)) @ [[cos, -sin], [sin, cos]] - (LIDAR_M, 0)
        seen = seen[(seen[:, 0] > 0) & (np.hypot(*seen.T) < 15)]
        return PoseArray(poses=[Pose(position=Point(x=x, y=y)) for x, y in seen.tolist()])


if __name__ == "__main__":
    rclpy.init()
    car_node = rclpy.create_node("car")
    Car(car_node, has_own_clock="clock" in sys.argv)
    with suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
        rclpy.spin(car_node)
