"""A controller as a node of its own: steer towards the longer rays, at a steady speed.

fsai launch program:="python3 examples/ackermann_node.py"
"""

import math
from contextlib import suppress

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from fsai_sim.msg import RaceStatus, Rays
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

SPEED_MPS = 4.0
SIGHT_M = 6.0
ANY_NUMBER = ParameterDescriptor(dynamic_typing=True)  # 4 as well as 4.0


class RayFollower(Node):
    def __init__(self) -> None:
        super().__init__("ray_follower")
        self.steer, self.speed = 0.0, 0.0
        self.cruise = self.declare_parameter("speed", SPEED_MPS, ANY_NUMBER).value
        self.commands = self.create_publisher(AckermannDriveStamped, "cmd", 10)
        self.create_subscription(Rays, "perception/rays", self.on_rays, 10)
        self.create_subscription(RaceStatus, "race/status", self.on_status, 10)
        self.create_subscription(Odometry, "odom", self.on_odometry, 10)

    def on_rays(self, rays: Rays) -> None:
        reaches = [(min(r, SIGHT_M), a) for r, a in zip(rays.ranges, rays.angles, strict=True)]
        gain = 0.15 * (SPEED_MPS / max(self.cruise, SPEED_MPS)) ** 2  # or a fast car would weave
        self.steer = gain * sum(reach * math.sin(angle) for reach, angle in reaches)

    def on_status(self, status: RaceStatus) -> None:
        self.speed = float(self.cruise) if status.phase == RaceStatus.RACING else 0.0

    def on_odometry(self, odometry: Odometry) -> None:
        command = AckermannDriveStamped()
        command.header.stamp = odometry.header.stamp  # in lockstep, the tick that this answers
        command.header.frame_id = self.get_name()  # tells this sender from any other
        command.drive.steering_angle, command.drive.speed = self.steer, self.speed
        self.commands.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(RayFollower())
