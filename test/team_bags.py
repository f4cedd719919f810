"""A team's messages and bags, made from a simulated race.

drive = simulated_drive(20, track="random:1")           # the stack's observations
write_bag(tmp_path / "bag", team_records(drive))        # /lidar/cones, /car/odom, /tf_static
"""

import math
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from fsai_sim.controllers import Driver
from fsai_sim.inputs.copies import own_copy
from fsai_sim.sim import Simulation
from fsai_sim.support.geometry import Pose
from helpers import ROOT, race_of

TYPES = get_typestore(Stores.ROS2_HUMBLE)
for file in [*ROOT.glob("bridge_msgs/*/msg/*.msg"), *ROOT.glob("wheels/ackermann_msgs/msg/*")]:
    TYPES.register(get_types_from_msg(file.read_text(), "/".join([*file.parts[-3:-1], file.stem])))
EPOCH_S, SAME, LIDAR = 1_790_000_000, Pose(0, 0, 0), Pose(1.5, 0.1, 0.2)


def message(kind, **given):
    """Dotted fields, with `__` for the dot; the rest are zero."""
    fields = {}
    for name, (node, detail) in TYPES.fielddefs[kind][1]:
        inner = {
            key.partition("__")[2]: v for key, v in given.items() if key.startswith(f"{name}__")
        }
        if name in given:
            fields[name] = given[name]
        elif node.name == "NAME":
            fields[name] = message(detail, **inner)
        elif node.name == "BASE":
            fields[name] = "" if detail[0] == "string" else 0
        elif node.name == "ARRAY":
            fields[name] = np.zeros(detail[1])
        else:
            is_numbers = detail[0][0].name == "BASE" and detail[0][1][0] != "string"
            fields[name] = np.zeros(0, detail[0][1][0]) if is_numbers else []
    return TYPES.types[kind](**fields)


def header(t, frame):
    sec, nanosec = divmod(EPOCH_S * 10**9 + round(t * 1e9), 10**9)
    return message("std_msgs/msg/Header", frame_id=frame, stamp__sec=sec, stamp__nanosec=nanosec)


def pose_message(x, y, yaw=0.0, z=0.0):
    turn = {"orientation__z": math.sin(yaw / 2), "orientation__w": math.cos(yaw / 2)}
    return message("geometry_msgs/msg/Pose", position__x=x, position__y=y, position__z=z, **turn)


def twist_message(vx, vy, yaw_rate):
    return message("geometry_msgs/msg/Twist", linear__x=vx, linear__y=vy, angular__z=yaw_rate)


def odometry_message(t, pose, velocity, child="base_link"):
    parts = {"pose__pose": pose_message(*pose), "twist__twist": twist_message(*velocity)}
    return message("nav_msgs/msg/Odometry", header=header(t, "odom"), child_frame_id=child, **parts)


def poses_message(t, frame, points):
    poses = [pose_message(x, y) for x, y in points]
    return message("geometry_msgs/msg/PoseArray", header=header(t, frame), poses=poses)


def tf_message(parent, child, pose, t=0.0):
    """`pose` is a geometry_msgs/Pose."""
    shift = message("geometry_msgs/msg/Vector3", **{a: getattr(pose.position, a) for a in "xyz"})
    link = message(
        "geometry_msgs/msg/TransformStamped",
        header=header(t, parent),
        child_frame_id=child,
        transform__translation=shift,
        transform__rotation=pose.orientation,
    )
    return message("tf2_msgs/msg/TFMessage", transforms=[link])


def simulated_drive(seconds, **settings):
    """The observations of a race's first seconds, from Go. `settings` are as for `race_of`."""
    sim = Simulation(race_of(**settings))
    driver, drive = Driver(sim.race.config.controller), []
    driver.reset(sim.briefing)
    while not sim.is_over and (not drive or drive[-1].time_s - drive[0].time_s < seconds):
        drive.append(own_copy(sim.observation))
        sim.step(driver.step(sim.observation))
    return drive


def team_records(drive, lidar=LIDAR, start=SAME):
    """Each message's topic, time of recording and content, with no colours, IMU or wheels."""
    mount = tf_message("base_link", "lidar", pose_message(*lidar))
    records, tick = [("/tf_static", drive[0].time_s, mount)], None
    for now in drive:
        pose, *velocity = now.odometry
        odometry = odometry_message(now.time_s, start.compose(pose), velocity)
        records.append(("/car/odom", now.time_s, odometry))
        if now.cones.tick != tick:
            tick, points = now.cones.tick, lidar.to_local(now.cones.positions)
            records.append(("/lidar/cones", now.time_s, poses_message(tick / 100, "lidar", points)))
    return records


def write_bag(path, records):
    """In MCAP, or as ROS 1's if the name ends in .bag."""
    if is_ros1 := path.suffix == ".bag":
        writer, types = rosbag1.Writer(path), _ros1_types()
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
        types = TYPES
    with writer as out:
        kinds = {topic: each.__msgtype__ for topic, _, each in records}
        links = {topic: out.add_connection(topic, kinds[topic], typestore=types) for topic in kinds}
        for topic, t, each in records:
            data = TYPES.serialize_cdr(each, kinds[topic])
            data = TYPES.cdr_to_ros1(data, kinds[topic]) if is_ros1 else data
            out.write(links[topic], EPOCH_S * 10**9 + round(t * 1e9), data)
    return path


@cache
def _ros1_types():
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(
        {name: each for name, each in TYPES.fielddefs.items() if name.startswith(("tf2", "eufs"))}
    )
    return types
