"""The graph against the in-process loop, and the bag that it leaves."""

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from std_srvs.srv import SetBool

from fsai_sim import srv
from fsai_sim.nodes.interfaces import topics
from fsai_sim.race.config import load_config
from fsai_sim.race.entry import prepare_race
from fsai_sim.race.run_folder import RunFolder
from fsai_sim.race.runner import run_race
from fsai_sim.report.run import load_run
from fsai_sim.track.sources import load_track


def assert_same_as_in_process(graph):
    race = prepare_race(load_config(graph.folder / "config.yaml"))
    folder = RunFolder.create(race, graph.folder / "in_process")
    result = run_race(race, folder)
    assert result.lap_times_s == graph.result.lap_times_s
    assert (
        folder.telemetry.read_text().splitlines()
        == (graph.folder / "telemetry.csv").read_text().splitlines()
    )
    ours, theirs = result.scores.by_name(), graph.result.scores.by_name()
    assert ours.keys() == theirs.keys()
    assert theirs == ours | {name: theirs[name] for name in theirs if name.endswith("step_ms")}


def test_the_graph_and_the_loop_give_the_same_telemetry_and_a_bag_that_stands_alone(ros, oval):
    graph = ros.launch(
        track=oval,
        controller="drivers:UsesEverySensor",
        speed="max",
        one_process=False,
        record=True,
        seed=3,
        sensors__cones__delay_s=0.07,
    )
    assert graph.wait() == 0
    assert "FINISHED" in graph.output
    assert "Traceback" not in graph.output
    assert_same_as_in_process(graph)

    with AnyReader([graph.folder / "bag"]) as bag:  # which knows no types but the bag's own
        assert set(bag.topics) >= {
            f"/{topic.name}" for topic in topics.ALL if topic.type.__module__.startswith("fsai_sim")
        } - {
            "/explanation",
            "/perception/simulated_cones",
            "/vehicle/model_state",
            "/mission_request",
            "/vehicle/shutdown",
            "/wheel_command",
        }
        decoded = {name: [] for name in bag.topics}
        for connection, time, data in bag.messages():
            decoded[connection.topic].append((time, bag.deserialize(data, connection.msgtype)))
    ticks = round(graph.result.sim_s * 100)
    assert np.array_equal(
        np.unique([state.tick for _, state in decoded["/vehicle/state"]])[: ticks + 1],
        np.arange(ticks + 1),
    )
    assert all(time == (100 + state.tick) * 10**7 for time, state in decoded["/vehicle/state"])
    assert len(decoded["/track"]) > 1  # repeated, for playing from an offset
    metadata = yaml.safe_load((graph.folder / "bag/metadata.yaml").read_text())[
        "rosbag2_bagfile_information"
    ]
    offered = {
        t["topic_metadata"]["name"]: t["topic_metadata"]["offered_qos_profiles"]
        for t in metadata["topics_with_message_count"]
    }
    assert (metadata["storage_identifier"], yaml.safe_load(offered["/track"])[0]["durability"]) == (
        "mcap",
        1,
    )


@pytest.mark.parametrize(
    "failing",
    [
        {"controller": "drivers:Raises"},
        pytest.param({"controller": "drivers:Forgetful"}, marks=pytest.mark.slow),
        pytest.param({"detector": "stages:detector_raise"}, marks=pytest.mark.slow),
        pytest.param(
            {"detector": "stages:ZeroCovariance", "slam": "stages:slam_raise"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_race_that_a_failure_ends_is_scored_as_in_one_process(ros, oval, failing):
    graph = ros.launch(track=oval, speed="max", sensors__cones__rate_hz=50, **failing)
    assert (graph.wait(), graph.result.reason.endswith("_error")) == (1, True)
    assert_same_as_in_process(graph)


@pytest.mark.parametrize(
    "stages",
    [
        {"detector": "stages:DetectorFallsSilent", "slam": "stages:SlowSlam"},
        pytest.param({"planner": "stages:PlannerFallsSilent"}, marks=pytest.mark.slow),
    ],
)
def test_silence_is_scored_alike_in_the_graph_its_bag_and_one_process(ros, oval, stages):
    graph = ros.launch(track=oval, speed="max", record=True, tuning__give_up_s=2, **stages)
    assert (graph.wait(), graph.result.reason) == (1, "no_lane")
    assert_same_as_in_process(graph)
    scores = graph.result.scores.by_name()
    assert scores["detector.recall"] < 0.5 or scores["planner.off_lane_share"] > 0.2
    timeless = {name: value for name, value in scores.items() if not name.endswith("step_ms")}
    assert load_run(graph.folder / "bag").scores.by_name() == pytest.approx(timeless, abs=0.005)


def test_mpc_maps_and_races_as_it_does_in_one_process(ros, oval):
    links, lines = ros.watch(topics.TF), ros.watch(topics.LINE)
    graph = ros.launch(track=oval, controller="mpc", mission="trackdrive", laps=2, speed="max")
    assert graph.wait() == 0
    assert_same_as_in_process(graph)
    assert lines[-1].header.frame_id == "map"
    pairs = {tuple(link.child_frame_id for link in message.transforms) for message in links}
    assert pairs == {("odom",), ("base_link",)}  # map -> odom is the controller's alone
    assert len(load_track(graph.folder / "map.csv").cones) == len(load_track(oval).cones)


def test_the_shipped_policy_drives_the_graph(ros, oval):
    graph = ros.launch(track=oval, controller="policy", speed="max")
    assert graph.wait() == 0
    assert graph.result.command_sources == ["rl_policy"]
    assert_same_as_in_process(graph)


@pytest.mark.slow
def test_pause_step_and_a_reset_after_which_the_run_equals_a_fresh_one(ros, oval):
    states = ros.watch(topics.STATE)
    graph = ros.launch(track=oval, controller="drivers:UsesEverySensor", speed=4)
    ros.until(lambda: states and abs(states[-1].steer) > 0.1)
    assert ros.call("sim/pause", SetBool, data=True).success
    paused_at = ros.call("sim/step", srv.Step, ticks=0).tick
    assert ros.call("sim/step", srv.Step, ticks=25).tick == paused_at + 25
    ros.until(lambda: states[-1].tick == paused_at + 25)
    assert ros.call("sim/reset").success
    ros.until(lambda: states[-1].tick == 0)
    assert max(state.tick for state in states) == paused_at + 25
    ros.call("sim/pause", SetBool, data=False)
    assert graph.wait() == 0
    assert_same_as_in_process(graph)
    assert (graph.folder / "telemetry.before_reset_1.csv").stat().st_size > 10_000


@pytest.mark.slow
def test_two_namespaces_share_nothing(ros, oval):
    clocks = [ros.watch(topics.CLOCK, prefix) for prefix in ("red/", "green/")]
    graphs = [
        ros.launch("red", namespace="red", track=oval, speed="max"),
        ros.launch("green", namespace="green", track="acceleration", speed="max"),
    ]
    ros.until(lambda: all(clocks))
    ros.until(lambda: all(ros.node.count_publishers(f"/{n}/tf_static") for n in ("red", "green")))
    names = {name for name, _ in ros.node.get_topic_names_and_types()}
    assert {name for name in names if not name.startswith(("/red/", "/green/"))} == {
        "/rosout",
        "/parameter_events",
    }
    assert {"/red/tf_static", "/green/tf_static", "/red/clock", "/green/clock"} <= names
    for graph in graphs:
        assert graph.wait() == 0
        assert_same_as_in_process(graph)
