"""Events act in the graph as they do in one process."""

import json

import yaml
from test_lockstep import assert_same_as_in_process

from fsai_sim.nodes.interfaces import topics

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


def test_lockstep_gives_the_digits_of_one_process(ros, oval, tmp_path):
    (scenario := tmp_path / "ours.yaml").write_text(yaml.safe_dump({"events": EVENTS}))
    told = ros.watch(topics.EVENTS)
    graph = ros.launch(
        track=oval,
        scenario=scenario,
        controller="drivers:UsesEverySensor",
        sensors__gnss__enabled=True,
        speed="max",
        record=True,
    )
    ros.until(lambda: told and len(json.loads(told[-1].data)) == len(EVENTS))
    graph.wait()
    scenario.unlink()
    assert "Traceback" not in graph.output
    assert (len(graph.result.events), graph.result.cones_hit) == (len(EVENTS), 1)
    assert_same_as_in_process(graph)
    replay = ros.start("replay", "-m", "fsai_sim", "replay", str(graph.folder / "bag"))
    assert replay.wait() == 0
    assert "lacks" not in replay.output
