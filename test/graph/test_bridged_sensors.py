"""The optional sensors under the other simulators' names, in a race that follows the wall clock.

A controller drives, so all three bridges can show the one race.
"""

import numpy as np
import pytest
from fsai_sim.srv import SelectMission
from geometry_msgs.msg import TwistWithCovarianceStamped as Twist
from sensor_msgs.msg import CameraInfo, Image, Imu, NavSatFix, PointCloud2
from sensor_views import SMALL_SENSORS, depth_points_of, pixels_of, points_of, through
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.inputs.sensor_settings import OPTIONAL_SENSORS
from fsai_sim.nodes.interfaces import topics
from fsai_sim.sim.sensors.heading import HeadingNoise
from harness import Domain
from helpers import eufs_file, race_of, stadium

eufs, _, pacsim = map(pytest.importorskip, ("eufs_msgs.msg", "fs_msgs.msg", "pacsim.msg"))
pytestmark = pytest.mark.slow
AHEAD_M = 0.765  # each simulator's car frame, from the rear axle
NAMES = {
    PointCloud2: ["velodyne_points", "fsds/lidar/Lidar1"],
    Image: [
        "zed/left/image_rect_color",
        "zed/depth/image_raw",
        "fsds/cam1/image_color",
        "fsds/depth/image_color",
    ],
    CameraInfo: ["zed/left/camera_info", "zed/depth/camera_info", "fsds/cam1/camera_info"],
    NavSatFix: ["gps", "ros_can/fix", "fsds/gps"],
    Twist: ["fsds/gss", "pacsim/velocity", "ros_can/twist"],
    Imu: ["imu/data"],
    pacsim.GNSS: ["pacsim/gnss/gnss_front"],
}
OWN = topics.STATE, topics.ODOMETRY, topics.CLOUD, topics.IMAGE, topics.DEPTH, topics.FIX


@pytest.fixture(scope="module")
def ros(tmp_path_factory):
    """Paused, after the car has turned into the first corner."""
    folder = tmp_path_factory.mktemp("bridged")
    with Domain(folder) as domain:
        states, *streams = (domain.watch(topic, "fsai/") for topic in OWN)
        for kind, names in NAMES.items():
            streams += [domain.watch(topics.Topic(name, kind, 100)) for name in names]
        latched = topics.QoSProfile(depth=3, durability=topics.LATCHED.durability)
        mounts = domain.watch(topics.Topic("tf_static", TFMessage, latched))
        domain.launch(
            interface="eufs",
            controller="lookahead",
            lockstep=False,
            track=eufs_file(folder / "oval.csv", *stadium(straight=18)),
            laps=50,
            conditions="race_day",
            sensors="noiseless",
            auto_start=False,
            control__rate_hz=25,
            sensors__motion__gyro_bias_rad_per_s=0.01,
            sensors__motion__heading_noise_rad=0.005,
            bridge__eufs__variant="ros_can",
            sensors__ground_speed__mount__x_m=2.0,
            sensors__ground_speed__mount__yaw_deg=30,
            **{f"sensors__{name}__enabled": True for name in OPTIONAL_SENSORS},
            **SMALL_SENSORS,
        )
        for name in "fsds_bridge", "pacsim_bridge":
            domain.start(name, "-m", "fsai_sim.nodes", name, "--ros-args", "-r", "__ns:=/fsai")
        domain.until(lambda: all(streams) and len(mounts) == 3)
        assert domain.call("/fsai/vehicle/select_mission", SelectMission, mission=3).success
        domain.until(lambda: domain.call("/fsai/vehicle/go").success)
        domain.until(lambda: states[-1].yaw > 0.5)
        domain.call("/fsai/sim/pause", SetBool, data=True)
        domain.mounts = [each for message in mounts for each in message.transforms]
        yield domain


def together(ros, *names):
    """The newest messages of these topics that share a stamp."""
    stamped = [{time_of(message): message for message in ros.seen[name]} for name in names]
    now = max(set.intersection(*map(set, stamped)))
    return [each[now] for each in stamped]


@pytest.mark.parametrize(
    ("name", "frame", "body", "point_step"),
    [
        ("velodyne_points", "velodyne", "base_footprint", 24),
        ("fsds/lidar/Lidar1", "fsds/Lidar1", "fsds/FSCar", 12),
    ],
)
def test_clouds(ros, name, frame, body, point_step):
    theirs, ours = together(ros, name, "fsai/lidar/points")
    assert (theirs.header.frame_id, theirs.point_step) == (frame, point_step)
    placed = through(ros.mounts, frame, body, points_of(theirs))
    assert np.allclose(placed - points_of(ours), (2.1 - AHEAD_M, 0, 0.35), atol=1e-4)


@pytest.mark.parametrize("camera", ["zed/left/image_rect_color", "fsds/cam1/image_color"])
def test_colour_images_are_bgr(ros, camera):
    info = camera.rpartition("/")[0] + "/camera_info"
    theirs, info, ours = together(ros, camera, info, "fsai/camera/image")
    assert (theirs.encoding, theirs.header, theirs.width) == ("bgr8", info.header, info.width)
    assert np.array_equal(pixels_of(theirs)[..., ::-1], pixels_of(ours))


def test_eufs_gives_depth_along_the_axis_and_fsds_along_the_ray(ros):
    names = "zed/depth/image_raw", "zed/left/camera_info", "fsds/depth/image_color"
    depth, info, ranges = together(ros, *names)
    points = depth_points_of(depth, info)
    placed = through(ros.mounts, info.header.frame_id, "base_footprint", points)
    assert np.median(placed[:, 2]) == pytest.approx(0, abs=0.05)
    assert np.allclose(pixels_of(ranges)[pixels_of(depth) < 8], np.linalg.norm(points, axis=1))


@pytest.mark.parametrize("name", ["gps", "ros_can/fix", "fsds/gps", "pacsim/gnss/gnss_front"])
def test_fixes(ros, name):
    theirs, ours = together(ros, name, "fsai/gnss/fix")
    assert (theirs.latitude, theirs.longitude) == (ours.latitude, ours.longitude)


def test_pacsims_fix_has_the_velocity(ros):
    fix, car = together(ros, "pacsim/gnss/gnss_front", "fsai/vehicle/state")
    velocity = complex(car.vx, car.vy) * np.exp(1j * car.yaw)
    assert complex(fix.velocity_east, fix.velocity_north) == pytest.approx(velocity)


@pytest.mark.parametrize("name", ["fsds/gss", "pacsim/velocity"])
def test_ground_speed_is_moved_to_the_cars_frame(ros, name):
    states, errors = {time_of(car): car for car in ros.seen["fsai/vehicle/state"]}, []
    for message in ros.seen[name]:
        if (car := states.get(time_of(message))) and car.yaw_rate > 0.3:
            twist = message.twist.twist
            wanted = car.vx, car.vy + AHEAD_M * car.yaw_rate, car.yaw_rate
            errors.append(np.subtract((twist.linear.x, twist.linear.y, twist.angular.z), wanted))
    assert np.median(np.abs(errors), axis=0).max() < 0.03  # the gyro has a bias


def test_under_race_day_the_twist_and_the_heading_are_the_odometrys(ros):
    names = "ros_can/twist", "imu/data", "fsai/odom", "fsai/vehicle/state"
    message, imu, odometry, car = together(ros, *names)
    twist = message.twist.twist
    assert twist.linear.y == pytest.approx(AHEAD_M * twist.angular.z)
    assert abs(car.vy) > 0.001
    measured = odometry.pose.pose.orientation.z
    noise = HeadingNoise(race_of().config).at(car.tick)
    assert 2 * np.arcsin(imu.orientation.z) == pytest.approx(2 * np.arcsin(measured) + noise)
    assert imu.orientation_covariance[8] == pytest.approx(
        odometry.pose.covariance[35] + 0.005**2, rel=0.001
    )
