"""What a running graph publishes: to RViz, through TF, and as parameters."""

import math
import re
from collections import Counter

import numpy as np
import pytest
import yaml
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from scipy.spatial import KDTree
from std_srvs.srv import SetBool

from fsai_sim.analysis.bags import decoding
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.viz import overlay
from fsai_sim.support.geometry import Pose
from fsai_sim.track.sources import load_track
from harness import Domain
from helpers import ROOT, eufs_file, stadium

VIEW = yaml.safe_load((ROOT / "rviz/race.rviz").read_text())["Visualization Manager"]
OPTIONAL = "lidar/", "camera/", "viz/gnss", "viz/ground_speed"  # test_race_day.py has these
DISPLAYS = [
    display
    for display in VIEW["Displays"]
    if "Topic" in display and not display["Topic"]["Value"].startswith(OPTIONAL)
]
TYPES = {
    "MarkerArray": "visualization_msgs/msg/MarkerArray",
    "Odometry": "nav_msgs/msg/Odometry",
    "Path": "nav_msgs/msg/Path",
    "LaserScan": "sensor_msgs/msg/LaserScan",
}


@pytest.fixture(scope="module")
def ros(tmp_path_factory):
    """Paused, away from the origin, after running over a cone. The test's node joins late."""
    folder, start = tmp_path_factory.mktemp("graph"), Pose(120.0, -45.0, 0.7)
    big = [f"big_orange,{x},{y},0" for x, y in start.to_parent(np.array([(7.0, 2), (7, -2)]))]
    extra = ["car_start,120,-45,0.7", "orange,{},{},0".format(*start.ahead(9)[:2]), *big]
    path = eufs_file(folder / "moved.csv", *map(start.to_parent, stadium()), extra)
    with Domain(folder) as domain:
        domain.track = load_track(path)
        states = domain.watch(topics.STATE)
        mapping = {"controller": "mpc", "graph__map_to_odom": "truth", "speed": 2}
        domain.launch(
            track=path, sensors="noiseless", laps=50, tuning__avoid_obstacles=False, **mapping
        )
        domain.until(lambda: states and states[-1].vx)
        domain.start("standby", "-m", "fsai_sim.nodes", "fuzzy_controller")
        for topic in topics.ALL:
            if topic is not topics.STATE:
                domain.watch(topic)
        # Each node discovers the test's in its own time.
        needed = [d["Topic"]["Value"] for d in DISPLAYS] + ["track", "tf_static"]
        streams = "tf", "odom", "ground_truth/odom", "perception/cones"
        domain.until(lambda: all(domain.seen[name] for name in needed))
        domain.until(lambda: all(len(domain.seen[name]) > 10 for name in streams))
        domain.until(lambda: any(each.text.startswith("if") for each in domain.seen["explanation"]))
        domain.until(lambda: abs(states[-1].steer) > 0.1)
        domain.call("sim/pause", SetBool, data=True)
        yield domain


@pytest.mark.parametrize("display", DISPLAYS, ids=lambda display: display["Name"])
def test_each_display_matches_its_topic(ros, display):
    wanted = display["Topic"]
    publisher = ros.node.get_publishers_info_by_topic("/" + wanted["Value"])[0]
    assert display["Enabled"] is True
    assert publisher.topic_type == TYPES[display["Class"].removeprefix("rviz_default_plugins/")]
    assert (wanted["Reliability Policy"], publisher.qos_profile.reliability) == (
        "Reliable",
        ReliabilityPolicy.RELIABLE,
    )
    latched = publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    assert wanted["Durability Policy"] == ("Transient Local" if latched else "Volatile")

    transforms = ros.seen["tf"][-1].transforms + ros.seen["tf_static"][-1].transforms
    parents = {transform.child_frame_id: transform.header.frame_id for transform in transforms}
    message = ros.seen[wanted["Value"]][-1]
    for frame in {part.header.frame_id for part in getattr(message, "markers", [message])}:
        while frame in parents:
            frame = parents[frame]
        assert frame == VIEW["Global Options"]["Fixed Frame"]


def test_the_fuzzy_driver_explains_itself(ros):
    said = next(each for each in ros.seen["explanation"] if each.text.startswith("if"))
    assert said.names[:4] == ["left red", "left yellow", "left green", "front red"]
    assert np.reshape(said.values, (3, 3)).sum(axis=1) == pytest.approx(1)
    assert re.match(r"if left \w+, front \w+, right \w+\nthen .+ and .+ \(strength", said.text)
    drawn = Counter(marker.ns for marker in overlay.explanation_markers(said))
    assert drawn == {"text": 1, "bars": 9, "names": 9}


def test_the_explanation_is_within_the_chase_view(ros):
    said = next(each for each in ros.seen["explanation"] if each.text.startswith("if"))
    view = VIEW["Views"]["Current"]
    distance, pitch = view["Distance"], view["Pitch"]
    eye_x = view["Focal Point"]["X"] - distance * np.cos(pitch)
    eye_z = distance * (np.sin(pitch) + 0.2)  # RViz lifts a following camera
    for marker in overlay.explanation_markers(said):
        at = marker.pose.position
        assert abs(np.arctan2(eye_z - at.z, at.x - eye_x) - pitch) < np.radians(45 / 2)


def test_there_is_a_chase_view_and_a_top_view():
    assert {view["Name"]: view["Target Frame"] for view in VIEW["Views"]["Saved"]} == {
        "Chase": "base_link",
        "Top": "base_link",
    }


def test_a_late_node_gets_the_track_and_colours_agree_in_file_topic_and_markers(ros):
    counts = ros.track.cones.counts()
    assert counts["big_orange"] == 2
    assert decoding.track_from(ros.seen["track"][0]).cones.counts() == counts
    drawn = Counter(marker.ns for marker in ros.seen["viz/cones"][-1].markers)
    assert {colour: drawn[colour] for colour in counts} == counts


def test_the_hit_cone_is_toppled_and_the_front_wheels_are_steered(ros):
    cones = ros.seen["viz/cones"][-1].markers
    assert [cone.ns for cone in cones if cone.pose.orientation.w < 0.9] == ["orange", "stripe"]
    assert all(
        (ROOT / cone.mesh_resource.removeprefix("package://fsai_sim/")).is_file() for cone in cones
    )

    def wheel_angles():
        wheels = [
            marker.pose.orientation
            for marker in ros.seen["viz/car"][-1].markers
            if marker.ns == "wheels"
        ]
        return [2 * math.atan2(wheel.z, wheel.w) for wheel in wheels]

    assert ros.until(
        lambda: wheel_angles() == pytest.approx([ros.seen["vehicle/state"][-1].steer] * 2 + [0, 0])
    )


def test_noiseless_detections_through_tf_lie_on_the_cones(ros):
    poses = {}
    for message in ros.seen["tf"]:
        to_odom, to_base = (
            Pose(
                t.transform.translation.x,
                t.transform.translation.y,
                2 * math.atan2(t.transform.rotation.z, t.transform.rotation.w),
            )
            for t in message.transforms
        )
        poses[decoding.time_of(message.transforms[0])] = to_odom.compose(to_base)
    frames = [frame for frame in ros.seen["perception/cones"] if decoding.time_of(frame) in poses]
    points = [
        poses[decoding.time_of(frame)].to_parent(np.column_stack([frame.x, frame.y]))
        for frame in frames
    ]
    assert len(frames) > 5
    assert KDTree(ros.track.cones.positions).query(np.vstack(points))[0].max() < 1e-6


def test_twists_are_in_base_link(ros):
    truth, odometry = ros.seen["ground_truth/odom"][-1], ros.seen["odom"][-1]
    assert [(m.header.frame_id, m.child_frame_id) for m in (truth, odometry)] == [
        ("map", "base_link"),
        ("odom", "base_link"),
    ]
    for twist in (truth.twist.twist, odometry.twist.twist):
        assert twist.linear.x > 4 > 1 > abs(twist.linear.y)


def test_settings_are_read_only_parameters_and_speed_can_be_set(ros):
    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return (
            ros.call("vehicle_dynamics/set_parameters", SetParameters, parameters=parameters)
            .results[0]
            .successful
        )

    (mass,) = ros.call(
        "vehicle_dynamics/get_parameters", GetParameters, names=["vehicle.mass_kg"]
    ).values
    assert mass.double_value == 300
    changes = ("vehicle.mass_kg", 1.0), ("speed", 2.0), ("speed", "max"), ("speed", -1.0)
    assert [set_parameter(*change) for change in changes] == [False, True, True, False]
