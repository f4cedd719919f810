"""One lap on eufs_sim's topics: pick the mission, wait for DRIVING, follow the cones, finish.

fsai launch interface:=eufs
python3 examples/eufs_node.py
"""

from ackermann_msgs.msg import AckermannDriveStamped
from eufs_msgs.msg import CanState, CarState, ConeArrayWithCovariance
from eufs_msgs.srv import SetCanState
from one_lap import OneLap, run
from std_msgs.msg import Bool


class EufsLap(OneLap):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.state, self.has_cones = None, False
        self.commands = self.create_publisher(AckermannDriveStamped, "/cmd", 1)
        self.completed = self.create_publisher(Bool, "/ros_can/mission_completed", 1)
        self.set_mission = self.create_client(SetCanState, "/ros_can/set_mission")
        self.create_subscription(CanState, "/ros_can/state", self.on_state, 1)
        self.create_subscription(ConeArrayWithCovariance, "/cones", self.on_cones, 1)
        self.create_subscription(CarState, "/ground_truth/state", self.on_car, 1)

    def on_state(self, state: CanState) -> None:
        self.state = state.as_state

    def on_cones(self, cones: ConeArrayWithCovariance) -> None:
        self.has_cones = True
        sides = cones.blue_cones, cones.yellow_cones
        self.see(*([(cone.point.x, cone.point.y) for cone in side] for side in sides))

    def on_car(self, car: CarState) -> None:
        self.speed = car.twist.twist.linear.x
        self.locate(car.pose.pose.position.x, car.pose.pose.position.y)

    def control(self) -> None:
        if self.state == CanState.AS_OFF and self.set_mission.service_is_ready():
            self.set_mission.call_async(SetCanState.Request(ami_state=CanState.AMI_AUTOCROSS))
        elif self.state == CanState.AS_DRIVING and self.has_cones:
            command = AckermannDriveStamped()
            command.drive.steering_angle, command.drive.acceleration = self.steer, self.acceleration
            self.commands.publish(command)
            self.completed.publish(Bool(data=self.is_done))


if __name__ == "__main__":
    run(EufsLap)
