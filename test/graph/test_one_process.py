"""The simulator's nodes in one process, as seen from outside it."""

from collections import Counter, defaultdict

import numpy as np
import psutil
import pytest
from geometry_msgs.msg import TransformStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool
from test_lockstep import assert_same_as_in_process

from fsai_sim import srv
from fsai_sim.analysis.bags.bag import Bag
from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.nodes.interfaces import topics
from fsai_sim.nodes.launching.race import LAUNCH
from fsai_sim.report.run import load_run

NODES = {"track_generator", "vehicle_dynamics", "perception", "referee", "visualizer"}


@pytest.mark.parametrize(
    ("arguments", "processes"),
    [
        ("", {*NODES, "lookahead_controller"}),
        ("speed=max record=true", {"simulator"}),
        ("speed=max one_process=false", {*NODES, "lookahead_controller"}),
        ("one_process=true controller=fuzzy", {"simulator"}),
        ("speed=max planner=none", {"simulator", "lookahead_controller"}),
        ("speed=max planner=graph.exiting_stages:Exits", {"simulator", "lookahead_controller"}),
        ("speed=max controller=drivers:Hangs", {"simulator", "controller"}),
    ],
)
def test_the_layout_follows_the_speed_and_a_teams_code_stays_apart(tmp_path, arguments, processes):
    given = dict(pair.split("=") for pair in arguments.split())
    graph = LAUNCH.plan({"track": "acceleration", "out": str(tmp_path / "run"), **given})
    assert {process.executable for process in graph.processes} - {"rviz2"} == processes
    assert graph.leader in processes


def test_late_listeners_other_publishers_services_and_a_reset(ros):
    statuses = ros.watch(topics.RACE_STATUS, "red/")
    graph = ros.launch(
        track="acceleration", one_process=True, speed=0.3, record=True, namespace="red"
    )
    ros.until(lambda: statuses)
    assert ros.call("red/sim/pause", SetBool, data=True).success
    nodes = {(name, "/red") for name in (*NODES, "lookahead_controller", "recorder")}
    # Names travel on a topic of their own, and may come after messages and services.
    ros.until(lambda: set(ros.node.get_node_names_and_namespaces()) == {*nodes, ("test", "/")})
    faster = [Parameter("speed", value=3.0).to_parameter_msg()]
    ros.call("red/vehicle_dynamics/set_parameters", SetParameters, parameters=faster)
    (folder,) = ros.call("red/referee/get_parameters", GetParameters, names=["run_folder"]).values
    assert folder.string_value == str(graph.folder)

    periods = {topics.STATE.name: 1, topics.ODOMETRY.name: 2, topics.COMMAND.name: 2, "tf": 2}
    heard = {t.name: ros.watch(t, "red/") for t in topics.ALL if t.name in (*periods, "track")}
    own_tf = ros.node.create_publisher(topics.TF.type, "red/tf", 10)
    ros.until(lambda: own_tf.get_subscription_count() == 2)  # this node and the recorder
    own_tf.publish(topics.TF.type(transforms=[TransformStamped(child_frame_id="ours")]))
    ros.until(lambda: ros.call("red/sim/step", srv.Step, ticks=2) and all(heard.values()))
    last = ros.call("red/sim/step", srv.Step, ticks=40).tick
    ros.until(lambda: statuses[-1].tick >= last - 1)
    for name, period in periods.items():

        def stamps(received=heard[name]):
            return [time_of(getattr(each, "transforms", [each])[0]) for each in received]

        ros.until(lambda: stamps()[-1] >= time_of(statuses[-1]))
        assert set(np.diff(stamps()[-15:])) == {period}

    assert ros.call("red/sim/reset").success
    ros.call("red/sim/pause", SetBool, data=False)
    assert graph.wait() == 0
    assert_same_as_in_process(graph)
    links = Counter(
        (message.transforms[-1].child_frame_id, time)
        for _, time, message in Bag(graph.folder).messages(["tf"])
    )
    odometry = {time for _, time, _ in Bag(graph.folder).messages(["odom"])}
    assert {time for child, time in links if child == "base_link"} == odometry
    assert ({child for child, _ in links}, set(links.values())) == ({"base_link", "ours"}, {1})


@pytest.mark.slow
@pytest.mark.parametrize(
    "stages", [{}, {"controller": "mpc"}, {"controller": "drivers:UsesEverySensor"}], ids=str
)
def test_both_layouts_record_the_same_bag(ros, oval, stages):
    bags = []
    for one_process in True, False:
        arguments = {"speed": "max", "record": True, "one_process": one_process, **stages}
        graph = ros.launch(str(one_process), track=oval, **arguments)
        assert graph.wait() == 0
        bags.append(defaultdict(list))
        for name, time, message in Bag(graph.folder).messages():
            bags[-1][name].append((time, repr(message)))
    together, apart = bags
    assert together.keys() == apart.keys()
    # These hold the launch's arguments or timings, or follow the wall clock.
    differing = (
        "race/config",
        "stack/status",
        "viz/",
        "clock",
        "vehicle/status",
        "track",
        "tf_static",
    )
    for name in (name for name in apart if not name.startswith(differing)):
        assert sorted(together[name]) == sorted(apart[name]), name


@pytest.mark.slow
def test_a_full_disk_ends_it_with_an_error_and_a_result(ros, oval):
    states = ros.watch(topics.STATE)
    graph = ros.launch(track=oval, record=True, one_process=True, speed=5, laps=20)
    ros.until(lambda: states)
    graph.children()["simulator"].rlimit(psutil.RLIMIT_FSIZE, (900_000, 900_000))
    assert (graph.wait(), graph.result.reason) == (1, "interrupted")
    assert "File too large; the recording ends here" in graph.output
    assert "Traceback" not in graph.output
    assert len(load_run(graph.folder / "bag").telemetry["t"]) > 50
