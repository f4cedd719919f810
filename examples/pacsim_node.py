"""One lap on PacSim's topics: follow the landmarks with motor torques, and call the finish.

fsai launch interface:=pacsim
python3 examples/pacsim_node.py
"""

from geometry_msgs.msg import TwistWithCovarianceStamped
from one_lap import OneLap, run
from pacsim.msg import Landmark, PerceptionDetections, StampedScalar, Wheels
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage

STEERING_RATIO = 0.23
MOTOR_NM_PER_MPS2 = 300 / 4 * 0.206 / 12.23  # a wheel's share of the mass, its radius, the gear
LANDMARKS = "/pacsim/perception/livox_front/landmarks"


class PacsimLap(OneLap):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.heard = set()
        self.steering = self.create_publisher(StampedScalar, "/pacsim/steering_setpoint", 1)
        self.torques = self.create_publisher(Wheels, "/pacsim/torques_max", 1)
        self.finish = self.create_client(Empty, "/pacsim/finish_signal")
        self.create_subscription(PerceptionDetections, LANDMARKS, self.on_landmarks, 1)
        self.create_subscription(TwistWithCovarianceStamped, "/pacsim/velocity", self.on_twist, 1)
        self.create_subscription(TFMessage, "/tf", self.on_tf, 1)

    def on_landmarks(self, message: PerceptionDetections) -> None:
        sides = {Landmark.CLASS_BLUE: [], Landmark.CLASS_YELLOW: []}
        for landmark in message.detections:
            place = landmark.pose.pose.position
            sides.get(landmark.class_probabilities.argmax(), []).append((place.x, place.y))
        self.see(*sides.values())
        self.heard.add("landmarks")

    def on_twist(self, message: TwistWithCovarianceStamped) -> None:
        self.speed = message.twist.twist.linear.x
        self.heard.add("velocity")

    def on_tf(self, message: TFMessage) -> None:
        for each in message.transforms:
            if each.child_frame_id == "car":
                self.locate(each.transform.translation.x, each.transform.translation.y)

    def control(self) -> None:
        if self.heard != {"landmarks", "velocity"}:
            return
        torque = self.acceleration * MOTOR_NM_PER_MPS2
        self.steering.publish(StampedScalar(value=self.steer / STEERING_RATIO))
        self.torques.publish(Wheels(fl=torque, fr=torque, rl=torque, rr=torque))
        if self.is_done:
            self.finish.call_async(Empty.Request())


if __name__ == "__main__":
    run(PacsimLap)
