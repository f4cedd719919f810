"""A team's stages as plain rclpy nodes, each rough in its own way: `own_nodes.py NAME`."""

import math
import sys
from contextlib import suppress

import numpy as np
import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from fsai_sim.msg import ConeArray, RaceStatus, Trajectory
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data


def places(message):
    return np.array(message.x) + 1j * np.array(message.y)


def place_and_heading(odometry):
    at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
    return complex(at.x, at.y), complex(turn.w, turn.z) ** 2


def path_of(header, points):
    positions = [Point(x=float(point.real), y=float(point.imag)) for point in points]
    return Path(header=header, poses=[PoseStamped(pose=Pose(position=p)) for p in positions])


def coarse_planner(node):
    """Three points in base_link, the first behind the car: best effort, on its own 10 Hz timer."""
    frames, out = [], node.create_publisher(Path, "planning/path", qos_profile_sensor_data)

    def plan():
        for cones in frames[-1:]:
            blue, yellow = (places(cones)[np.array(cones.colour) == c] for c in (0, 1))
            if len(blue) > 1 and len(yellow) > 1:
                near = [sorted(row, key=abs)[:2] for row in (blue, yellow)]
                out.publish(path_of(cones.header, [-1 + 0j, *np.mean(near, axis=0)]))

    node.create_subscription(ConeArray, "perception/cones", frames.append, 10)
    node.create_timer(0.1, plan)


def nan_planner(node):
    out = node.create_publisher(Path, "planning/path", 10)

    def plan(odometry):
        here, heading = place_and_heading(odometry)
        reach = math.nan if odometry.twist.twist.linear.x > 2 else 20
        out.publish(path_of(odometry.header, [here, here + reach * heading]))

    node.create_subscription(Odometry, "mapping/odom", plan, 10)


def one_path_planner(node):
    """A straight line, sent once: as soon as it has a pose and has discovered the stack."""
    out, sent = node.create_publisher(Path, "planning/path", 10), []

    def plan(odometry):
        if not sent and out.get_subscription_count():
            here, heading = place_and_heading(odometry)
            sent.append(path_of(odometry.header, [here, here + 170 * heading]))
            out.publish(sent[0])

    node.create_subscription(Odometry, "mapping/odom", plan, 10)


def dead_reckoning(node):
    """The odometry as it is, and the cones in sight."""
    poses, frames = {}, []
    pose_out = node.create_publisher(Odometry, "mapping/odom", 10)
    map_out = node.create_publisher(ConeArray, "mapping/cones", 10)

    def stamp(message):
        return message.header.stamp.sec, message.header.stamp.nanosec

    def on_input(message):
        if isinstance(message, Odometry):
            poses[stamp(message)] = message
            pose_out.publish(message)
        else:
            frames[:] = [message]
        if frames and (then := poses.get(stamp(frames[0]))):
            cones, (here, heading) = frames.pop(), place_and_heading(then)
            laid = here + heading * places(cones)
            x, y = laid.real.tolist(), laid.imag.tolist()
            map_out.publish(ConeArray(header=then.header, x=x, y=y, colour=cones.colour))

    node.create_subscription(Odometry, "odom", on_input, 100)
    node.create_subscription(ConeArray, "perception/cones", on_input, 10)


def certain_detector(node):
    out = node.create_publisher(ConeArray, "perception/cones", 10)

    def detect(cones):
        cones.covariance = [0.0] * len(cones.covariance)
        out.publish(cones)

    node.create_subscription(ConeArray, "perception/simulated_cones", detect, 10)


def pursuit_tracker(node):
    trajectories, statuses = [], []
    out = node.create_publisher(AckermannDriveStamped, "cmd", 10)

    def track(odometry):
        command = AckermannDriveStamped()
        command.header.stamp, command.header.frame_id = odometry.header.stamp, node.get_name()
        if trajectories and statuses and statuses[-1].phase == RaceStatus.RACING:
            here, heading = place_and_heading(odometry)
            ahead = (places(trajectories[-1]) - here) / heading
            target = next((p for p in ahead if p.real > 0 and abs(p) > 3), ahead[-1])
            command.drive.steering_angle = math.atan(3 * target.imag / abs(target) ** 2)
            command.drive.speed = 5.0
        out.publish(command)

    node.create_subscription(Trajectory, "planning/trajectory", trajectories.append, 10)
    node.create_subscription(RaceStatus, "race/status", statuses.append, 10)
    node.create_subscription(Odometry, "mapping/odom", track, 10)


if __name__ == "__main__":
    rclpy.init()
    own = rclpy.create_node(sys.argv[1])
    globals()[sys.argv[1]](own)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(own)
