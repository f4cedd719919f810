"""Events act in the graph as they do in one process."""

import json
import re

import pytest
import yaml
from sensor_msgs.msg import Imu
from test_lockstep import assert_same_as_in_process

from browser import chromium, needs_chromium, visiting
from fsai_sim.analysis.bags.decoding import time_of
from fsai_sim.nodes.interfaces import topics
from helpers import ROOT

EVENTS = [
    {"start": {"left_m": 0.1, "yaw_deg": 2}},
    {"at": {"time_s": 1}, "for_s": 0.3, "drop": "perception"},
    {"at": {"along_m": 4}, "for_s": 0.3, "delay": {"cones": 0.15, "imu": 0.05, "command": 0.03}},
    {"at": {"along_m": 8}, "for_s": 0.1, "drop": "odometry"},
    {"at": {"along_m": 10}, "for_s": 0.1, "drop": "wheels"},
    {"at": {"along_m": 12}, "for_s": 0.2, "freeze": "gnss"},
    {"at": {"along_m": 14}, "for_s": 0.3, "drop": "gnss"},
    {"at": {"along_m": 15}, "for_s": 1, "set": {"grip": 0.9, "actual.steering.delay_s": 0.08}},
    {"at": {"along_m": 16}, "for_s": 1, "set": {"sensors.cones.miss_rate": 0.3}},
    {"at": {"along_m": 20}, "obstacle": {"along_m": 22, "size_m": 0.1}},
    {"neighbour": {"gap_m": 8}},
]


def scenario_of(ros, events):
    (file := ros.folder / "ours.yaml").write_text(yaml.safe_dump({"events": events}))
    return file


@pytest.mark.parametrize("record", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_lockstep_gives_the_digits_of_one_process(ros, oval, record):
    scenario = scenario_of(ros, EVENTS)
    told = ros.watch(topics.EVENTS)
    graph = ros.launch(
        track=oval,
        scenario=scenario,
        controller="drivers:UsesEverySensor",
        sensors__gnss__enabled=True,
        speed="max",
        record=record,
        vcu__ready_s=0.2,
        rules__timeout_s=5,
    )
    ros.until(lambda: told and len(json.loads(told[-1].data)) == len(EVENTS))
    graph.wait()
    scenario.unlink()
    assert "Traceback" not in graph.output
    assert (len(graph.result.events), graph.result.cones_hit) == (len(EVENTS), 1)
    assert_same_as_in_process(graph)
    if record:
        replay = ros.start("replay", "-m", "fsai_sim", "replay", str(graph.folder / "bag"))
        assert replay.wait() == 0
        assert "lacks" not in replay.output


@pytest.mark.slow
def test_after_a_reset_the_events_happen_anew(ros, oval):
    states, scenario = ros.watch(topics.STATE), scenario_of(ros, EVENTS)
    brief = {"sensors__gnss__enabled": True, "vcu__ready_s": 0.2, "rules__timeout_s": 5}
    graph = ros.launch(
        track=oval, scenario=scenario, controller="drivers:UsesEverySensor", speed=1, **brief
    )
    ros.until(lambda: states and states[-1].tick > 250)
    assert ros.call("sim/reset").success
    graph.wait()
    assert (graph.folder / "telemetry.before_reset_1.csv").exists()
    assert len(graph.result.events) == len(EVENTS)
    assert_same_as_in_process(graph)


@pytest.mark.slow
def test_a_bridged_stack_loses_what_is_dropped(ros, oval):
    eufs = pytest.importorskip("eufs_msgs.msg")
    events = [{"at": {"time_s": 3}, "for_s": 0.3, "drop": n} for n in ("cones", "imu", "wheels")]
    imus = ros.watch(topics.Topic("imu/data", Imu))
    frames = ros.watch(topics.Topic("cones", eufs.ConeArrayWithCovariance))
    truths = ros.watch(topics.Topic("ground_truth/state", eufs.CarState))
    states = ros.watch(topics.STATE, "/fsai/")
    paced = {"lockstep": True, "speed": "max", "rules__timeout_s": 4}
    run = ros.launch(interface="eufs", track=oval, scenario=scenario_of(ros, events), **paced)
    ros.until(lambda: states or run.popen.poll())
    ros.start("stack", ROOT / "examples/eufs_node.py")
    ros.until(lambda: imus and frames and min(time_of(imus[-1]), time_of(frames[-1])) > 450)
    run.wait()
    assert run.result.reason == "timeout"
    for messages in imus, frames:
        ticks = {time_of(message) - 100 for message in messages}
        assert ticks & set(range(290, 331, 10)) == {290, 330}
    assert {time_of(message) - 100 for message in truths} >= set(range(290, 331, 10))


@pytest.mark.slow
@needs_chromium
def test_the_live_view_names_the_events_that_act(ros, oval):
    events = [{"missing_cone": {"along_m": 9, "side": "left"}}, {"for_s": 0.1, "drop": "imu"}]
    graph = ros.launch(track=oval, scenario=scenario_of(ros, events), laps=5, lockstep=False)
    address = ros.until(lambda: re.search(r"live view: (\S+)\s", graph.output))[1]
    with chromium() as browser, visiting(browser, address) as page:
        page.wait_for_function("() => view.car?.vx > 1 && live.moved?.includes(null)")
        assert page.evaluate("live.events") == ["missing_cone: along_m 9.0, side left"]
