"""A planner as a node of its own: the midpoints of the nearest pairs of cones ahead.

fsai launch planner:=none
python3 examples/planner_node.py
"""

from contextlib import suppress
from itertools import combinations

import numpy as np
import rclpy
from fsai_sim.msg import ConeArray
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node


class Midpoints(Node):
    def __init__(self) -> None:
        super().__init__("midpoints")
        self.newest: dict[type, Odometry | ConeArray] = {}
        self.paths = self.create_publisher(Path, "planning/path", 10)
        self.create_subscription(Odometry, "mapping/odom", self.on_input, 10)
        self.create_subscription(ConeArray, "mapping/cones", self.on_input, 10)

    def on_input(self, message: Odometry | ConeArray) -> None:
        self.newest[type(message)] = message
        odometry, cones = self.newest.get(Odometry), self.newest.get(ConeArray)
        if not (odometry and cones and odometry.header.stamp == cones.header.stamp):
            return  # each map has a pose of the same stamp, and either may come first
        at, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        here, heading = complex(at.x, at.y), complex(turn.w, turn.z) ** 2
        places, colours = np.array(cones.x) + 1j * np.array(cones.y), np.array(cones.colour)
        blue, yellow = places[colours == ConeArray.BLUE], places[colours == ConeArray.YELLOW]
        middles = [(b + min(yellow, key=lambda y: abs(y - b))) / 2 for b in blue if len(yellow)]
        orange = places[np.isin(colours, (ConeArray.ORANGE, ConeArray.BIG_ORANGE))]  # at a finish
        middles += [(a + b) / 2 for a, b in combinations(orange, 2) if 2.5 < abs(a - b) < 4.5]
        path = Path(header=odometry.header)  # in lockstep, its stamp says which map this answers
        here -= 5 * heading  # from behind the car, so that the path passes it
        for _ in range(6):
            steps = [m - here for m in middles if abs(np.angle((m - here) / heading)) < 1]
            reach = 9 if path.poses else 14  # at a start, no pair may stand behind the car
            if step := min((s for s in steps if 1.5 < abs(s) < reach), key=abs, default=None):
                here, heading = here + step, step
                path.poses.append(PoseStamped(pose=Pose(position=Point(x=here.real, y=here.imag))))
        self.paths.publish(path)  # an empty one keeps the last


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Midpoints())
