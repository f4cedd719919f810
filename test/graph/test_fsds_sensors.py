"""A stack that mixes FSDS's two namings, and has a settings.json of its own."""

import numpy as np
import pytest
from geometry_msgs.msg import TwistWithCovarianceStamped
from sensor_msgs.msg import CameraInfo, Image, NavSatFix, PointCloud2
from sensor_views import pixels_of, points_of, through
from tf2_msgs.msg import TFMessage

from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.nodes.interfaces import topics
from helpers import ROOT

fsds, fsds_srv = map(pytest.importorskip, ("fs_msgs.msg", "fs_msgs.srv"))


def watch(ros, name, kind, qos=10):
    return ros.watch(topics.Topic(name, kind, qos))


def keep_sending(ros, name, **fields):
    publisher = ros.node.create_publisher(fsds.ControlCommand, name, 1)
    ros.node.create_timer(0.02, lambda: publisher.publish(fsds.ControlCommand(**fields)))


def test_a_teams_sensors_are_served_under_both_namings(ros):
    states = ros.watch(topics.STATE, "/fsai/")
    mounts = watch(ros, "/tf_static", TFMessage, topics.LATCHED)
    clouds, prefixed = (watch(ros, f"{root}/lidar/Nose", PointCloud2) for root in ("", "/fsds"))
    images, ranges = (watch(ros, f"/fsds/{name}/image_color", Image) for name in ("left", "ranger"))
    infos = watch(ros, "/fsds/ranger/camera_info", CameraInfo)
    speeds = watch(ros, "/gss", TwistWithCovarianceStamped)
    keep_sending(ros, "/control_command", throttle=0.3)
    ros.launch(
        interface="fsds",
        track="acceleration",
        sensors="noiseless",
        lockstep=True,
        one_process=True,
        speed=5,
        bridge__fsds__settings=ROOT / "test" / "fsds_settings.json",
    )
    ros.until(lambda: mounts and clouds and prefixed and images and ranges and infos)
    links, cloud = mounts[0].transforms, points_of(clouds[0])
    azimuths = np.degrees(np.arctan2(cloud[:, 1], cloud[:, 0]))
    assert (azimuths.min(), azimuths.max()) == pytest.approx((-30, 70), abs=0.3)
    assert through(links, "fsds/Nose", "fsds/FSCar", np.zeros((1, 3)))[0] == pytest.approx(
        (1.25, 0.125, 0.25)
    )
    heights = through(links, clouds[0].header.frame_id, "fsds/FSCar", cloud)[:, 2]
    assert np.median(heights) == pytest.approx(0, abs=0.02)
    assert (images[0].encoding, pixels_of(images[0]).shape) == ("bgr8", (64, 96, 3))
    ray = np.linalg.solve(infos[0].k.reshape(3, 3), (5, 40, 1))
    point = ray / np.linalg.norm(ray) * pixels_of(ranges[0])[40, 5]
    assert through(links, "fsds/ranger", "fsds/FSCar", point[None])[0, 2] == pytest.approx(
        0, abs=0.03
    )

    ros.until(lambda: speeds and speeds[-1].twist.twist.linear.x > 1)
    assert np.median(np.diff([time_of(each) for each in clouds])) == 5
    keep_sending(ros, "/fsds/control_command", brake=1.0)  # now the root's is the stack's own
    ros.until(lambda: states[-1].vx == 0)
    before = states[-1]
    ros.call("/reset", fsds_srv.Reset)
    ros.until(lambda: states[-1].x < before.x and time_of(clouds[-1]) > time_of(before) + 100)


@pytest.mark.slow
def test_the_stock_sensors_come_in_real_time_to_a_late_subscriber(ros):
    states = ros.watch(topics.STATE, "/fsai/")
    keep_sending(ros, "/fsds/control_command", throttle=0.1)
    ros.launch(interface="fsds", track="acceleration")
    ros.until(lambda: states and states[-1].vx > 0.1)
    cameras = [watch(ros, f"/fsds/cam{number}/image_color", Image) for number in (1, 2)]
    clouds = [watch(ros, f"/fsds/lidar/Lidar{number}", PointCloud2) for number in (1, 2)]
    fixes = watch(ros, "/fsds/gps", NavSatFix)
    ros.until(lambda: fixes and all(len(each) > 5 for each in cameras + clouds))
    assert set.intersection(*({time_of(image) for image in each} for each in cameras))
    assert pixels_of(cameras[1][-1]).shape == (785, 785, 3)
    assert all(1500 < each[-1].width <= 4096 for each in clouds)
    assert not states[-1].fault
