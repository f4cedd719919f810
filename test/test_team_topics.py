"""Choosing a team's topics, and reading each type of message."""

import math

import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg
from team_bags import (
    TYPES,
    header,
    message,
    odometry_message,
    pose_message,
    poses_message,
)

from fsai_sim.analysis.drives.cloud_messages import sweep_in
from fsai_sim.analysis.drives.cone_messages import cones_in
from fsai_sim.analysis.drives.motion_messages import wheels_in
from fsai_sim.analysis.drives.topics import choose_topics, parse_topic_choices
from fsai_sim.support.errors import InputError
from fsai_sim.track.cones import Colour

for name, text in {
    "Cone": "uint8 YELLOW=1\nuint8 BLUE=2\ngeometry_msgs/Point centre\nuint8 color",
    "Seen": "std_msgs/Header header\nCone[] found",
}.items():
    TYPES.register(get_types_from_msg(text, f"ours/msg/{name}"))
PLACES, HEAD = [(4.0, 1.5), (6.0, -1.5)], header(3, "/lidar")
POINTS = [message("geometry_msgs/msg/Point", x=x, y=y) for x, y in PLACES]
PAINTS = [
    message("std_msgs/msg/ColorRGBA", r=0.1, g=0.2, b=1),
    message("std_msgs/msg/ColorRGBA", r=1, g=0.9),
]
POSES, ODOMETRY = poses_message(3, "lidar", PLACES), odometry_message(3, (0, 0, 0), (0, 0, 0))
IMU = message("sensor_msgs/msg/Imu")
OURS = message(
    "ours/msg/Seen",
    header=HEAD,
    found=[
        message("ours/msg/Cone", centre=p, color=c) for p, c in zip(POINTS, (2, 1), strict=True)
    ],
)


def marker(**fields):
    return message("visualization_msgs/msg/Marker", header=HEAD, **fields)


def markers(*shown):
    return message("visualization_msgs/msg/MarkerArray", markers=[marker(action=3), *shown])


def landmark(place, kind):
    chances = np.eye(7)[kind]
    return message(
        "pacsim/msg/Landmark", pose__pose=pose_message(*place), class_probabilities=chances
    )


def cloud(**columns):
    table = np.rec.fromarrays(columns.values(), names=list(columns))
    codes = {"uint32": 6, "float32": 7, "float64": 8}
    fields = [
        message("sensor_msgs/msg/PointField", name=name, offset=at, datatype=codes[kind.name])
        for name, (kind, at) in table.dtype.fields.items()
    ]
    layout = {"height": 1, "width": len(table), "point_step": table.itemsize, "fields": fields}
    data = np.frombuffer(table.tobytes(), np.uint8)
    return message("sensor_msgs/msg/PointCloud2", header=HEAD, data=data, **layout)


def chosen(topics, *asked):
    types = {topic: each.__msgtype__ for topic, each in topics.items()}
    found = choose_topics(types, topics.get, parse_topic_choices(asked))
    return {role: str(choice) for role, choice in found.chosen.items()}


@pytest.mark.parametrize(
    ("sent", "field"),
    [
        (OURS, "found[].centre"),
        (markers(marker(type=6, points=POINTS, colors=PAINTS)), ""),
        (
            markers(
                marker(type=9, text="cone 1"),
                *(
                    marker(type=3, pose=pose_message(*p), color=c)
                    for p, c in zip(PLACES, PAINTS, strict=True)
                ),
                marker(type=3, pose=pose_message(math.nan, 0)),
            ),
            "",
        ),
        (
            message(
                "eufs_msgs/msg/ConeArrayWithCovariance",
                header=HEAD,
                blue_cones=[message("eufs_msgs/msg/ConeWithCovariance", point=POINTS[0])],
                yellow_cones=[message("eufs_msgs/msg/ConeWithCovariance", point=POINTS[1])],
            ),
            "",
        ),
        (
            message(
                "pacsim/msg/PerceptionDetections",
                header=HEAD,
                detections=[*map(landmark, [*PLACES, (9, 9)], (2, 3, 6))],
            ),
            "",
        ),
    ],
    ids=["field", "list marker", "markers", "eufs", "pacsim"],
)
def test_each_type_gives_the_same_cones(sent, field):
    seen = cones_in(sent, field)
    assert (seen.frame, seen.stamp_s % 10) == ("lidar", 3)
    assert seen.points[:, :2] == pytest.approx(np.array(PLACES))
    assert seen.colours.tolist() == [Colour.BLUE, Colour.YELLOW]


def test_markers_that_only_delete_are_no_frame():
    assert cones_in(markers()) is None


@pytest.mark.parametrize(
    "times",
    [
        {"time": np.float32([0, 0.02, 0.05])},
        {"t": np.uint32([0, 2e7, 5e7])},
        {"timestamp": HEAD.stamp.sec + np.array([0, 0.02, 0.05])},
    ],
)
def test_a_sweep_keeps_its_points_times(times):
    sweep = sweep_in(cloud(x=np.float32([0, 1, 2]), y=np.zeros(3), z=np.zeros(3), **times))
    assert sweep.points[:, 0].tolist() == [1, 2]
    assert sweep.times == pytest.approx([0.02, 0.05], abs=1e-6)


def test_joints_are_told_apart_by_their_names():
    names = ["left_steering_hinge", "wheel_RR", "left_rear_wheel_joint", "fan"]
    speeds = {"velocity": math.tau * np.array([0, 2, 1, 9]), "position": np.array([0.1, 0, 0, 0])}
    rpm, steering = wheels_in(message("sensor_msgs/msg/JointState", name=names, **speeds))
    assert (rpm, steering) == (pytest.approx((60, 120, 60, 120)), 0.1)


def test_detections_and_measurements_are_chosen_before_maps_and_the_truth():
    topics = {
        "/perception/cones_raw": POSES,
        "/slam/cones": poses_message(3, "map", PLACES),
        "/particles": POSES,
        "/points": cloud(x=np.ones(3), y=np.ones(3), z=np.ones(3)),
        "/ground_truth/odom": ODOMETRY,
        "/ekf/odom": ODOMETRY,
        "/imu/a": IMU,
        "/imu/b": IMU,
    }
    assert chosen(topics) == {"cones": "/perception/cones_raw", "odom": "/ekf/odom"}
    assert list(chosen(topics, "cloud=points", "imu=/imu/b")) == ["cloud", "odom", "imu"]
    assert "cloud" in chosen(topics, "cones=none")
    assert chosen({"/tracked": POSES, "/odom": ODOMETRY})["cones"] == "/tracked"


@pytest.mark.parametrize(
    ("topics", "asked", "said"),
    [
        ({"/a/cones": POSES, "/b/cones": POSES}, [], "--topic cones= from /a/cones, /b/cones"),
        ({"/slam/cones": poses_message(3, "map", PLACES)}, [], "no topic has detected cones"),
        ({"/cones": OURS}, [], r"perhaps from /cones \(ours/msg/Seen\)"),
        ({"/ours": OURS}, ["cones=/ours"], "name the field"),
        ({"/ours": OURS}, ["cones=/ours:found[].place"], "no field place; there are centre, color"),
        ({"/ours": OURS}, ["cones=/ours:found.centre"], r"put \[\] after"),
        ({"/cones": POSES}, ["odom=/cones"], "no pose .* choose from /odom"),
        ({"/cones": POSES}, ["odom=none"], "no topic has the car's motion"),
        ({"/cones": POSES}, ["imu=/imu"], "no such topic"),
        ({}, ["/cones"], "expected ROLE=TOPIC"),
        ({}, ["cone=/cones"], "choose from cones, cloud"),
    ],
)
def test_what_cannot_be_chosen_is_said(topics, asked, said):
    with pytest.raises(InputError, match=said):
        chosen({"/odom": ODOMETRY, **topics}, *asked)
