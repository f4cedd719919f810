"""One lap on FSDS's topics: wait for Go, follow the known track, and signal the finish.

fsai launch interface:=fsds
python3 examples/fsds_node.py
"""

import cmath
import math

from fs_msgs.msg import Cone, ControlCommand, FinishedSignal, GoSignal, Track
from nav_msgs.msg import Odometry
from one_lap import OneLap, run
from rclpy.qos import DurabilityPolicy, QoSProfile

FULL_LOCK_RAD = math.radians(25)
FULL_THROTTLE_MPS2 = 5.0


class FsdsLap(OneLap):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.cones, self.pose, self.has_go = [], None, False
        self.commands = self.create_publisher(ControlCommand, "/fsds/control_command", 1)
        self.finished = self.create_publisher(FinishedSignal, "/fsds/signal/finished", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Track, "/fsds/testing_only/track", self.on_track, latched)
        self.create_subscription(Odometry, "/fsds/testing_only/odom", self.on_odometry, 1)
        self.create_subscription(GoSignal, "/fsds/signal/go", self.on_go, 1)

    def on_track(self, track: Track) -> None:
        self.cones = [(c.color, complex(c.location.x, c.location.y)) for c in track.track]

    def on_odometry(self, odometry: Odometry) -> None:
        self.pose, self.speed = odometry.pose.pose, odometry.twist.twist.linear.x

    def on_go(self, _: GoSignal) -> None:
        self.has_go = True

    def control(self) -> None:
        if not (self.has_go and self.cones and self.pose):
            return
        place = complex(self.pose.position.x, self.pose.position.y)
        turn = cmath.rect(1, 2 * math.atan2(self.pose.orientation.z, self.pose.orientation.w))
        local = [(colour, (cone - place) / turn) for colour, cone in self.cones]
        sides = Cone.BLUE, Cone.YELLOW
        self.see(*([(c.real, c.imag) for colour, c in local if colour == side] for side in sides))
        self.locate(place.real, place.imag)
        throttle = max(self.acceleration / FULL_THROTTLE_MPS2, 0.0)
        self.commands.publish(
            ControlCommand(throttle=throttle, steering=-self.steer / FULL_LOCK_RAD)
        )
        if self.is_done:
            self.finished.publish(FinishedSignal())


if __name__ == "__main__":
    run(FsdsLap)
