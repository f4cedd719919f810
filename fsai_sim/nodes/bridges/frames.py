"""Another simulator's two frames: one on the car, and a map that begins where that one starts."""

from typing import Any, NamedTuple

from geometry_msgs.msg import TwistWithCovarianceStamped
from nav_msgs.msg import Odometry as OdometryMessage

from fsai_sim.analysis.bags import decoding
from fsai_sim.inputs.readings import DetectedCones, Odometry
from fsai_sim.nodes.interfaces import messages, tick_messages
from fsai_sim.support.geometry import Floats, Pose
from fsai_sim.vehicle.state import CarState


class Frames(NamedTuple):
    map: str
    body: str
    ahead_m: float  # of the rear axle
    start: Pose  # of the rear axle, in the track's frame

    @property
    def origin(self) -> Pose:
        return self.start.ahead(self.ahead_m)

    def on_map(self, points: Floats) -> Floats:
        return self.origin.to_local(points)

    def truth(self, car: CarState) -> Odometry:
        pose = self.start.inverse().compose(car.pose)
        return self._of_body(Odometry(pose, car.vx, car.vy, car.yaw_rate))

    def estimate(self, odometry: Any) -> Odometry:
        """From a message on `odom`, whose frame begins at the rear axle's start."""
        return self._of_body(decoding.odometry_from(odometry))

    def detections(self, cones: Any) -> DetectedCones:
        seen = decoding.detections_from(cones, 0)
        return seen._replace(positions=seen.positions - (self.ahead_m, 0.0))

    def measured_twist(self, axle: Odometry, source: Any) -> TwistWithCovarianceStamped:
        """With the stamp and the covariance of the message that it was worked out from."""
        message = self.twist_message(self._of_body(axle), decoding.time_of(source))
        message.twist.covariance = source.twist.covariance
        return message

    def odometry_message(self, odometry: Odometry, now: int) -> OdometryMessage:
        message = tick_messages.to_rclpy(tick_messages.odometry_message(odometry, now, self.map))
        message.child_frame_id = self.body
        return message

    def twist_message(self, odometry: Odometry, now: int) -> TwistWithCovarianceStamped:
        message = TwistWithCovarianceStamped(header=messages.header(now, self.body))
        twist = message.twist.twist
        twist.linear.x, twist.linear.y, twist.angular.z = odometry[1:]
        return message

    def _of_body(self, axle: Odometry) -> Odometry:
        x, y, yaw = axle.pose.ahead(self.ahead_m)
        return axle._replace(
            pose=Pose(x - self.ahead_m, y, yaw), vy=axle.vy + axle.yaw_rate * self.ahead_m
        )
