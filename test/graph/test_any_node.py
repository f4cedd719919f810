"""What a team's node meets: slow commands, odd rates, restarts, RViz's tool, bags and Humble."""

import math
from collections import Counter

import pytest
import yaml
from geometry_msgs.msg import TransformStamped
from rclpy.qos import qos_profile_sensor_data
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Image
from std_msgs.msg import Empty, String
from test_lockstep import assert_same_as_in_process
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.recorded_race import read_recorded_race
from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.race.config import config_from
from fsai_sim.report.run import load_run
from fsai_sim.scoring.scorer import StageScorer
from fsai_sim.sim.results.result import read_result
from helpers import ROOT, fsai, race_of


def test_a_node_at_ten_hertz_drives(ros):
    command = topics.ACKERMANN.type()
    command.drive.speed = 5.0
    states, publisher = ros.watch(topics.STATE), ros.node.create_publisher(type(command), "cmd", 1)
    speed = 0.4  # so that a stall of this process is not the silence
    ros.node.create_timer(0.1 / speed, lambda: publisher.publish(command))
    ros.launch(track="acceleration", controller="none", speed=speed)
    ros.until(lambda: states and (states[-1].vx > 4.5 or states[-1].fault))
    assert not states[-1].fault


@pytest.mark.parametrize(
    ("control", "cones", "distribution"),
    [
        (30, 15, "humble"),  # its executor and its bag, though on this rclpy
        pytest.param(15, 40, None, marks=pytest.mark.slow),
        pytest.param(40, 30, None, marks=pytest.mark.slow),
    ],
)
def test_odd_rates_race_as_in_process_and_replay(
    ros, oval, monkeypatch, control, cones, distribution
):
    if distribution:
        monkeypatch.setenv("ROS_DISTRO", distribution)
    rates = {"control__rate_hz": control, "sensors__cones__rate_hz": cones}
    graph = ros.launch(track=oval, speed="max", record=True, **rates)
    assert graph.wait() == 0
    noted, note_path = [], StageScorer.note_path

    def note_and_list(scorer, tick, *path):
        noted.append(tick)
        note_path(scorer, tick, *path)

    with monkeypatch.context() as patch:
        patch.setattr(StageScorer, "note_path", note_and_list)
        assert_same_as_in_process(graph)
    # Rounded scores can hide a path that only one of the two has.
    paths = topics.TRAJECTORY.name
    recorded = read_recorded_race(
        Bag(graph.folder / "bag"), [topics.STATE.name, paths], config_from
    )
    assert noted == list(recorded.by_tick[paths])
    from_bag, own = load_run(graph.folder / "bag").scores.detector, graph.result.scores.detector
    assert from_bag.recall == own.recall
    replay = fsai("replay", graph.folder, cwd=graph.folder)
    assert (replay.returncode, ": 0 of " in replay.stdout, replay.stderr) == (0, True, "")
    with AnyReader([graph.folder / "bag"]) as bag:
        counts = [bag.topics[name].msgcount for name in ("/odom", "/perception/cones")]
    assert [n / graph.result.sim_s for n in counts] == pytest.approx([control, cones], rel=0.02)
    if distribution:
        (about,) = yaml.safe_load((graph.folder / "bag/metadata.yaml").read_text()).values()
        assert (about["version"], about["storage_identifier"]) == (5, "sqlite3")
        offered = about["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"]
        assert isinstance(offered, str)


@pytest.mark.parametrize("lockstep", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_killed_node_races_again_when_it_is_started_again(ros, oval, lockstep):
    states = ros.watch(topics.STATE)
    pace = {"speed": 4, "one_process": True, "graph__controller_timeout_s": 2} if lockstep else {}
    graph = ros.launch(track=oval, controller="none", keep_alive=True, lockstep=lockstep, **pace)
    first = ros.start("first", ROOT / "examples/ackermann_node.py")
    ros.until_moving(states)
    first.popen.kill()
    ros.until(lambda: "To race again: start your node again, or" in graph.output)
    reason = "controller_timeout" if lockstep else "controller_silent"
    assert f"DNF ({reason.replace('_', ' ')})" in graph.output
    ros.until(lambda: states[-1].vx == 0)
    ros.start("second", ROOT / "examples/ackermann_node.py")
    ros.until_moving(states)
    assert read_result(graph.folder / "result.before_reset_1.json").reason == reason


@pytest.mark.slow
def test_a_placed_car_drives_to_the_flag_and_gets_no_time(ros, oval):
    states, track = ros.watch(topics.STATE), race_of(track=str(oval)).track
    publisher = ros.node.create_publisher(topics.INITIAL_POSE.type, "initialpose", 1)
    graph = ros.launch(track=oval, speed=5)
    ros.until_moving(states)

    def place(x, y, yaw, frame="map"):
        message = topics.INITIAL_POSE.type(header=messages.header(0, frame))
        message.pose.pose = messages.pose_message(x, y, yaw=yaw)
        publisher.publish(message)

    for pose in (math.nan, 0, 0), (1e300, 0, 0), (*track.start, "odom"):
        place(*pose)
    ros.until(lambda: graph.output.count("initialpose is ignored") == 3)
    pose = track.lane.pose_at(track.start_station + 0.6 * track.lane.length_m)
    place(*pose)
    assert graph.wait() == 1
    first = [state for state in states if state.tick == 0][-1]
    assert (first.x, first.y, first.vx) == pytest.approx((pose.x, pose.y, 0))
    result = graph.result
    assert (result.reason, result.lap_times_s, result.total_s) == ("placed", [], None)
    assert (result.cones_hit, result.off_course) == (0, 0)


def test_a_bag_holds_the_teams_topics_and_no_resent_tick(ros, oval):
    states = ros.watch(topics.STATE)
    route = JointTrajectory(points=[JointTrajectoryPoint(positions=[1.5])])
    ros.node.create_publisher(String, "team/name", topics.LATCHED).publish(String(data="ours"))
    sent = [
        ("team/route", route, 10),
        ("team/beat", Empty(), qos_profile_sensor_data),
        ("camera/left", Image(), 10),
        ("tf", topics.TF.type(), 10),
        ("tf", topics.TF.type(transforms=[TransformStamped()]), 10),
    ]
    graph = ros.launch(
        track=oval, controller="none", lockstep=True, record=True, graph__record_except="[camera/*]"
    )
    ros.until(lambda: states)
    publishers = [(ros.node.create_publisher(type(m), name, qos), m) for name, m, qos in sent]
    ros.node.create_timer(0.05, lambda: [out.publish(message) for out, message in publishers])
    ros.until(lambda: all(out.get_subscription_count() for out, _ in publishers[:2]))
    resent = len(states) + 3
    ros.until(lambda: len(states) > resent)
    ros.start("example", ROOT / "examples/ackermann_node.py")
    ros.until_moving(states, 0.5)
    graph.interrupt()
    assert "Traceback" not in graph.output

    heard = list(Bag(graph.folder).messages())  # by the bag's own definitions
    newest = {name: message for name, _, message in heard}
    assert (newest["team/name"].data, *newest["team/route"].points[0].positions) == ("ours", 1.5)
    assert newest.keys() & {"team/beat", "camera/left", "rosout"} == {"team/beat"}
    assert any(name == "tf" and not message.transforms for name, _, message in heard)
    counts = Counter((name, time) for name, time, _ in heard)
    once = "vehicle/state", "race/status", "odom", "imu", "ground_truth/odom", "clock"
    assert {count for (name, _), count in counts.items() if name in once} == {1}
    assert min(newest["odom"].pose.covariance[::7]) > 0
