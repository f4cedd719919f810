"""Every topic, with its type and quality of service. Names are relative to the namespace."""

from typing import Any, NamedTuple

from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, Imu, Joy, LaserScan, NavSatFix, PointCloud2
from std_msgs.msg import Bool, Empty, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import ImageMarker, MarkerArray

from fsai_sim import msg

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=1000)
NEWEST = QoSProfile(depth=1)
BULKY = QoSProfile(depth=20)  # clouds and images
SAMPLED = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# A best-effort subscription hears reliable and best-effort publishers alike.
ANY_SENDER = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)


class Topic(NamedTuple):
    name: str
    type: Any
    qos: QoSProfile = STREAM


CONFIG = Topic("race/config", String, LATCHED)
TRACK = Topic("track", msg.Track, LATCHED)
CLOCK = Topic("clock", Clock, QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT))
STATE = Topic("vehicle/state", msg.VehicleState)
MODEL_STATE = Topic("vehicle/model_state", msg.ModelState)
VEHICLE_STATUS = Topic("vehicle/status", msg.VehicleStatus)
GROUND_TRUTH = Topic("ground_truth/odom", Odometry)
# Where cones can move. Unlike a LATCHED topic, each message is recorded and played at its time.
CONE_POSES = Topic(
    "ground_truth/cone_poses",
    PoseArray,
    QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
)
EVENTS = Topic("ground_truth/events", String, CONE_POSES.qos)  # those that have begun, as JSON
CONES = Topic("perception/cones", msg.ConeArray)
SIMULATED_CONES = Topic("perception/simulated_cones", msg.ConeArray)  # for another detector
RAYS = Topic("perception/rays", msg.Rays)
SCAN = Topic("scan", LaserScan, QoSProfile(depth=100))
ODOMETRY = Topic("odom", Odometry)
IMU = Topic("imu", Imu)
WHEELS = Topic("wheel_speeds", msg.WheelSpeeds)
TF = Topic("tf", TFMessage)
TF_STATIC = Topic("tf_static", TFMessage, LATCHED)
COMMAND = Topic("command", msg.DriveCommand)
WHEEL_COMMAND = Topic("wheel_command", msg.WheelCommand)
MISSION_REQUEST = Topic("mission_request", msg.MissionRequest, QoSProfile(depth=10))
SHUTDOWN = Topic("vehicle/shutdown", msg.Shutdown, QoSProfile(depth=10))
ACKERMANN = Topic("cmd", AckermannDriveStamped)
PLAN = Topic("plan", Path, QoSProfile(depth=100))
TARGETS = Topic("plan/targets", PoseArray, QoSProfile(depth=100))
EXPLANATION = Topic("explanation", msg.Explanation, QoSProfile(depth=100))
ESTIMATE = Topic("mapping/odom", Odometry)
MAPPED = Topic("mapping/cones", msg.ConeArray, QoSProfile(depth=100))
LINE = Topic("mapping/line", Path, QoSProfile(depth=10))
PATH = Topic("planning/path", Path, QoSProfile(depth=100))
TRAJECTORY = Topic("planning/trajectory", msg.Trajectory, QoSProfile(depth=100))
STACK_STATUS = Topic("stack/status", msg.StackStatus, QoSProfile(depth=100))
RACE_STATUS = Topic("race/status", msg.RaceStatus)
STEPS = Topic("race/steps", String, CONE_POSES.qos)  # of an inspection, as in result.json
VIZ_CONES = Topic("viz/cones", MarkerArray, LATCHED)
VIZ_LANE = Topic("viz/lane", MarkerArray, LATCHED)
VIZ_CAR, VIZ_DETECTIONS, VIZ_RAYS, VIZ_TARGETS, VIZ_TRAIL, VIZ_OVERLAY, VIZ_EXPLANATION = (
    Topic(f"viz/{name}", MarkerArray, QoSProfile(depth=10))
    for name in ("car", "detections", "rays", "targets", "trail", "overlay", "explanation")
)
VIZ_MAP, VIZ_GNSS, VIZ_GROUND_SPEED = (
    Topic(f"viz/{name}", MarkerArray, QoSProfile(depth=10))
    for name in ("map", "gnss", "ground_speed")
)

# Those of a race.
ALL = [value for value in list(globals().values()) if isinstance(value, Topic)]
OF_STAGE = {
    "detector": [CONES],
    "slam": [ESTIMATE, MAPPED],
    "planner": [PATH, TRAJECTORY],
    "tracker": [COMMAND, WHEEL_COMMAND],
}
JOY = Topic("joy", Joy)  # another program's, and so not among them
INITIAL_POSE = Topic("initialpose", PoseWithCovarianceStamped, ANY_SENDER)  # likewise

# Not among them either: while a sensor is off, its names are free for a team's own.
CLOUD = Topic("lidar/points", PointCloud2, BULKY)
IMAGE = Topic("camera/image", Image, BULKY)
DEPTH = Topic("camera/depth", Image, BULKY)
CAMERA_INFO = Topic("camera/camera_info", CameraInfo)
BOXES = Topic("ground_truth/boxes", ImageMarker, QoSProfile(depth=100))
FIX = Topic("gnss/fix", NavSatFix)
GNSS_VELOCITY = Topic("gnss/velocity", TwistWithCovarianceStamped)
GROUND_SPEED = Topic("ground_speed", TwistWithCovarianceStamped)
OF_SENSOR = {
    "lidar3d": [CLOUD],
    "camera": [IMAGE, DEPTH, CAMERA_INFO, BOXES],
    "gnss": [FIX, GNSS_VELOCITY],
    "ground_speed": [GROUND_SPEED],
}

# For the car and the referee alone: the result keeps its text.
COMMAND_ERROR = Topic("vehicle/command_error", msg.StackStatus, QoSProfile(depth=10))
# From a bridge to the referee: whether the stack has sent a command in the last second.
HAS_COMMANDS = Topic("stack/_has_commands", Bool, LATCHED)
# To the car, for a program's report: in lockstep, the stack went on without a stage's answer.
MISSED_ANSWER = Topic("stack/_missed_answer", Empty, LATCHED)
SCORES_SERVICE = "race/scores"
# Of the live view.
OPEN_PAGE = Topic("live/_open_page", Empty, NEWEST)
PAGE_KEYS = Topic("live/_keys", String, QoSProfile(depth=10))
REPLAY_POSITION = Topic("replay/_position", String, CONE_POSES.qos)  # JSON: [now, length] in s
SEEK_SERVICE = "replay/_seek"  # a Step, whose ticks count from the bag's start

CITY_CONFIG = Topic("city/config", String, LATCHED)
CITY_CARS = Topic("city/cars", msg.CityCars)
CITY_GRID = Topic("city/grid", msg.BearingGrid)
CITY_LIGHTS = Topic("city/lights", String, CONE_POSES.qos)  # G, A or R for each stop line
CITY_OUTPUTS = CITY_CONFIG, CLOCK, TF, ODOMETRY, PLAN, CITY_GRID, CITY_LIGHTS, CITY_CARS
CITY_VIEWS = (
    Topic("viz/roads", MarkerArray, LATCHED),
    Topic("viz/cars", MarkerArray, QoSProfile(depth=10)),
    Topic("viz/grid", MarkerArray, QoSProfile(depth=10)),
)


def relayed(topic: Topic) -> Topic:
    """From the stack to the referee: a team's stage's messages, as the stack heard them."""
    return Topic(f"stack/_relayed/{topic.name}", topic.type)
